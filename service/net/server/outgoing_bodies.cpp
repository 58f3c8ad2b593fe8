#include "net/server/outgoing_bodies.hpp"

#include <algorithm>

namespace order_proxy {

// Each load from the ledger makes a copy of its own, so equal bodies need not have one address.
OutgoingBodies::Entry* OutgoingBodies::add_reader(Connection* reader, const Body& bytes, Instant now) {
  auto entry = std::ranges::find_if(
      entries_, [&](const Entry& other) { return other.bytes == bytes || *other.bytes == *bytes; });
  if (entry == entries_.end())
    entry = entries_.insert(entry, {memory_.charge(MemoryAccount::Use::answer, bytes->size()), bytes});
  entry->last_read = now;
  entry->readers.insert(reader);
  return &*entry;
}

void OutgoingBodies::remove_reader(Connection* reader, Entry* entry) {
  entry->readers.erase(reader);
  if (entry->readers.empty()) entries_.remove_if([entry](const Entry& other) { return &other == entry; });
}

const OutgoingBodies::Entry* OutgoingBodies::stalest() const {
  return entries_.empty() ? nullptr : &*std::ranges::min_element(entries_, {}, &Entry::last_read);
}

}  // namespace order_proxy

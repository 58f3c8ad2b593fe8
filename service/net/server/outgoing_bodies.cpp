#include "net/server/outgoing_bodies.hpp"

#include <algorithm>

namespace order_proxy {

// Each load from the ledger makes a copy of its own, so equal bodies need not have one address.
OutgoingBodies::Entry* OutgoingBodies::add_reader(const Body& bytes, Instant now) {
  auto entry = std::ranges::find_if(
      entries_, [&](const Entry& other) { return other.bytes == bytes || *other.bytes == *bytes; });
  if (entry == entries_.end()) {
    entry = entries_.insert(entry, {.bytes = bytes});
    bytes_ += bytes->size();
  }
  entry->last_read = now;
  ++entry->readers;
  return &*entry;
}

void OutgoingBodies::remove_reader(Entry* entry) {
  if (--entry->readers > 0) return;
  bytes_ -= entry->bytes->size();
  entries_.remove_if([entry](const Entry& other) { return &other == entry; });
}

const OutgoingBodies::Entry* OutgoingBodies::stalest(const Entry* spared) const {
  const Entry* stalest = nullptr;
  for (const Entry& entry : entries_) {
    if (&entry != spared && (stalest == nullptr || entry.last_read < stalest->last_read)) stalest = &entry;
  }
  return stalest;
}

}  // namespace order_proxy

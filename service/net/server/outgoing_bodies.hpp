#pragma once

#include <list>
#include <memory>
#include <set>

#include "order_proxy/message.hpp"
#include "util/memory/account.hpp"

namespace order_proxy {

class Connection;

/// The large bodies that clients have yet to read. Equal ones are kept once, however many read them.
class OutgoingBodies {
 public:
  struct Entry {
    MemoryAccount::Claim claim;
    Body bytes;
    Instant last_read;  ///< By any of its readers.
    std::set<Connection*> readers;
  };

  explicit OutgoingBodies(const MemoryAccount& memory) : memory_(memory) {}

  Entry* add_reader(Connection* reader, const Body& bytes, Instant now);
  void remove_reader(Connection* reader, Entry* entry);
  /// The body that has gone unread for longest. Null if there is none.
  [[nodiscard]] const Entry* stalest() const;

 private:
  const MemoryAccount& memory_;
  std::list<Entry> entries_;
};

}  // namespace order_proxy

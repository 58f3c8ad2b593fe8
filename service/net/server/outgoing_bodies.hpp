#pragma once

#include <list>
#include <memory>

#include "order_proxy/message.hpp"

namespace order_proxy {

/// The large bodies that clients have yet to read. Equal ones are kept once, however many read them.
class OutgoingBodies {
 public:
  struct Entry {
    Body bytes;
    Instant last_read;  ///< By any of its readers.
    int readers = 0;
  };

  Entry* add_reader(const Body& bytes, Instant now);
  void remove_reader(Entry* entry);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// The body that has gone unread for longest, other than `spared`. Null if there is none.
  [[nodiscard]] const Entry* stalest(const Entry* spared) const;

 private:
  std::list<Entry> entries_;
  std::size_t bytes_ = 0;
};

}  // namespace order_proxy

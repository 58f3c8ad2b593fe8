#pragma once

#include <string>

#include "db/drivers/sql.hpp"
#include "db/ledger/sealing.hpp"
#include "order_proxy/ledger.hpp"

namespace order_proxy::db {

/// Reads the orders of one fence, within a transaction that reads many. It must stay where it is meanwhile.
class FenceReader {
 public:
  /// `room` is what all readers of the transaction may still take in requests.
  FenceReader(const Load& load, const Keys& keys, std::size_t& room)
      : fence{.name = load.fence}, load_(load), keys_(keys), room_(room) {}

  void send_for_orders(sql::Connection& connection);
  /// Call it once those have come. If the fence has proved crowded, this sends for the excerpt instead.
  void send_for_excerpt(sql::Connection& connection);
  /// Call it once that has come too.
  void sort();

  Fence fence;
  std::string damage;       ///< If not empty, `fence` is of no use.
  bool lacks_room = false;  ///< The same.

 private:
  void take(const sql::Row& row);
  void take_answer(OrderId id, const sql::Row& row);

  const Load& load_;
  const Keys& keys_;
  std::size_t& room_;
  std::size_t rows_ = 0;
  std::vector<Order> answers_;  ///< The id and the answer of each order in `Load::with_answers`.
};

}  // namespace order_proxy::db

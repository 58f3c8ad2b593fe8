#pragma once

#include <map>
#include <span>

#include "db/drivers/sql.hpp"
#include "order_proxy/order.hpp"

// The table `requests` has the requests that the table `orders` does not tell of: a request that was refused,
// a batch's repeat of another batch's order, and a batch's attempt that a later batch has followed up.
// A batch has each reference in one of the two tables and never in both, so a report adds them up.

namespace order_proxy::db {

/// A row of `requests`. Repeats of a request share a row, which tells of the latest.
struct RecordedRequest {
  std::string batch;  ///< Empty if the row counts for no batch.
  ConsumerId consumer;
  Reference reference;  ///< May be malformed, cut short or empty.
  std::string body;     ///< If the reference does not tell this order from others: a text that does.
  FenceName fence;
  OrderId order = 0;           ///< The consumer's order that the request was for, or 0.
  std::optional<State> state;  ///< How it ended. None if it fares as `order` does.
  bool replayed = false;
  int status = 0;      ///< Of the answer, or 0 if that is not known.
  std::string cause;   ///< The proxy's own code for a refusal, such as `not-sent`. Else it is empty.
  std::string detail;  ///< Of that refusal.
  int times = 1;       ///< 0 for what held up orders without a request, such as a breaker that opened.
  WallTime first_at{};
  WallTime last_at{};
  ResourceName resource = kDefaultResource;
  std::string digest;  ///< Of a refused request's bytes. It is written only where `body` needs it.
};

/// The condition of the refusals that show an order to be held up on its way to the legacy.
inline constexpr std::string_view kIsTurnedAway = "cause IN ('not-sent', 'queue-full')";
/// Such a refusal is reported for this long, unless an order gets through meanwhile.
inline constexpr Duration kHoldupLasts = std::chrono::minutes{5};

/// What one transaction changes in `requests`.
class RequestChanges {
 public:
  void add(RecordedRequest request);
  /// From now on the order's own row tells its batch how it fares.
  void remove(const Order& order);
  void write(sql::Connection& connection) const;

 private:
  /// In the order of the table's key, so that writers cannot deadlock. No value removes the row.
  std::map<std::tuple<std::string, ConsumerId, Reference, std::string, ResourceName>,
           std::optional<RecordedRequest>>
      rows_;
};

class Store;

/// Records requests that have been answered, in a transaction of its own. That is not synced, so that a
/// replay never waits for the disk; the next commit of an order makes it durable.
void record_requests(Store& store, std::vector<RecordedRequest> requests);

/// Removes some of the requests and outages from before this time, and of the batches that have no order
/// left. True means that more may be left.
bool forget_requests(sql::Connection& connection, WallTime before);

}  // namespace order_proxy::db

#pragma once

#include <functional>
#include <vector>

#include "db/drivers/sql.hpp"
#include "db/reports/filter.hpp"

// Batches as their senders saw them end. An order that failed in one batch stays a failure of that batch,
// although a later one has placed it.

namespace order_proxy::reports {

/// What one consumer has sent to one resource under one `Batch-Id`.
struct Batch {
  std::string name;
  ConsumerId consumer;
  ByState orders{};
  std::int64_t replayed = 0;  ///< Orders for which it got the outcome of an attempt that was not its own.
  WallTime started_at{};
  WallTime ended_at{};  ///< So far.
  ResourceName resource;

  [[nodiscard]] std::int64_t failed() const;
  /// Orders that the proxy is still to settle by itself.
  [[nodiscard]] std::int64_t under_way() const;
};

/// An order of a batch that was not placed, or is stuck.
struct BatchFailure {
  Reference reference;
  ConsumerId consumer;
  State state = State::not_sent;   ///< For the batch.
  std::optional<State> state_now;  ///< None if the batch met no order under this reference.
  ResourceName resource;
};

/// The batches that started latest, after the first `skip`. The filter may name a batch, a consumer, a
/// resource, and times that their start lies between. Any other criterion throws `std::invalid_argument`.
std::vector<Batch> batches(sql::Connection& connection, const Filter& filter, std::int64_t limit,
                           std::int64_t skip = 0);

/// Up to `limit` failures of the filter's batch and consumer, in the order of their references.
void for_each_failure(sql::Connection& connection, const Filter& filter, std::int64_t limit,
                      std::int64_t skip, const std::function<void(const BatchFailure&)>& visit);

}  // namespace order_proxy::reports

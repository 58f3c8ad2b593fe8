#pragma once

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
  int status = 0;               ///< Of the proxy's refusal, or else of `result`. 0 if there was no answer.
  std::string cause;            ///< The code of the proxy's refusal, or else what `result` meant.
  std::string refusal;          ///< The detail of the proxy's refusal.
  std::optional<Event> result;  ///< Of the last call that tried to place the order.
  std::optional<Event> ending;  ///< What ended the order after that call, if anything else did.
};

struct BatchPage {
  std::vector<Batch> batches;
  std::int64_t total = 0;  ///< On all pages.
};

/// The batches that started latest, after the first `skip`. The filter may name a batch or a `part` of its
/// name, a consumer, a resource, and times that their start lies between. Any other criterion throws
/// `std::invalid_argument`.
BatchPage batches(sql::Connection& connection, const Filter& filter, std::int64_t limit,
                  std::int64_t skip = 0);

/// Up to `limit` failures of the filter's batch and consumer, in the order of their references. There is one
/// for each order that `Batch::failed` counts.
std::vector<BatchFailure> failures(sql::Connection& connection, const Filter& filter, std::int64_t limit,
                                   std::int64_t skip = 0);

}  // namespace order_proxy::reports

#pragma once

#include <functional>
#include <span>
#include <string>

#include "db/reports/batches.hpp"
#include "db/reports/gauges.hpp"
#include "db/reports/history.hpp"
#include "db/reports/stats.hpp"
#include "ops/reports/criteria.hpp"
#include "util/json/writer.hpp"

// The one form in which each answer leaves the program, through the CLI and the admin API alike. Times are
// RFC 3339 and durations milliseconds. Order ids are strings, since they do not fit a double.

namespace order_proxy::reports {

/// The fields are valid during the call only. Their names do not depend on the value.
using OnFields = std::function<void(std::span<const Field>)>;
void describe(const Order& order, const OnFields& take);
void describe(const Event& event, const OnFields& take);
void describe(const Batch& batch, const OnFields& take);
void describe(const BatchFailure& failure, const OnFields& take);
void describe(const Webhook& webhook, const OnFields& take);
void describe(const OrderGauges& gauges, const OnFields& take);

/// An object with the fields that `describe` gives, and `more`.
template <class Thing>
std::string to_json(const Thing& thing, std::initializer_list<Field> more = {}) {
  std::string text;
  describe(thing, [&](std::span<const Field> fields) {
    std::vector<Field> all(fields.begin(), fields.end());
    all.insert(all.end(), more);
    text = json_object(all);
  });
  return text;
}
/// With `states`, which a table has no room for.
std::string to_json(const Batch& batch);
std::string to_json(const db::RecordedRequest& refusal);
std::string to_json(const WebhookCounts& counts);
/// An object with a member for each state.
std::string to_json(const ByState& orders);
/// The order's members, with its summary, events, webhooks and all else that only its history tells.
std::string to_json(const History& history);
std::string to_json(const Stats& stats);
std::string to_json(const Gauges& gauges);

template <class Items>
std::string array_of(const Items& items) {
  return json_array(items, [](const auto& item) { return to_json(item); });
}

}  // namespace order_proxy::reports

#include "ops/maintenance/resolve.hpp"

#include "core/protocol/reference.hpp"
#include "db/ledger/resources.hpp"
#include "db/reports/orders.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::maintenance {
namespace {

using Verdict = protocol::Resolve::Verdict;

Order without_secrets(Order order) {
  order.envelope.reset();
  order.body.reset();
  order.answer.reset();
  return order;
}

/// Checks verdicts against the legacy, one order after another. A check that cannot be made gives its cause.
class Checker {
 public:
  Checker(sql::Connection& reader, db::Writer& writer, Inspector* inspector)
      : reader_(reader), writer_(writer), inspector_(inspector) {}

  CallResult check(const Order& listed) {
    if (inspector_ == nullptr)
      return {.cause = "the ledger is served with a lookup, so give the --config of serve"};
    if (db::read_resource(reader_, listed.resource).pause) return {.cause = "calls to the legacy are paused"};
    if (has_given_up()) return {.cause = "the lookup keeps failing"};

    // The lookup needs the order's own headers, which only a load unseals.
    const Load load{.fence = protocol::fence_of_order(listed), .controls = {listed.consumer}};
    std::string damage;
    const std::optional<Loaded> loaded =
        writer_.run([&](db::Store& store) { return store.load({&load, 1}, &damage); }).front();
    const Order* order = loaded ? loaded->fence.find(listed.id) : nullptr;
    if (order == nullptr) return {.cause = "the order cannot be read"};
    CallResult result = inspector_->look_for(*order, loaded->latest_confirmed.at(listed.consumer));
    has_asked_ = true;
    failures_in_a_row_ = is_inconclusive(result.meaning) ? failures_in_a_row_ + 1 : 0;
    return result;
  }

  [[nodiscard]] bool has_given_up() const { return failures_in_a_row_ == kMostFailuresOfChecks; }
  /// Never amid failures, or a later call would begin to count them anew.
  [[nodiscard]] bool is_time_to_stop() const {
    return has_asked_ && failures_in_a_row_ == 0 && std::chrono::steady_clock::now() > stop_at_;
  }

 private:
  /// After so many, a legacy that is down or busy is not asked about the remaining orders.
  static constexpr int kMostFailuresOfChecks = 3;

  sql::Connection& reader_;
  db::Writer& writer_;
  Inspector* inspector_;
  int failures_in_a_row_ = 0;
  bool has_asked_ = false;
  Instant stop_at_ = std::chrono::steady_clock::now() + std::chrono::seconds{2};
};

}  // namespace

reports::Filter stuck_among(reports::Filter filter, const Resolution& resolution) {
  if (filter.is_open()) {
    throw std::invalid_argument(
        "name a reference, or give a filter; the state stuck takes in every stuck order");
  }
  if (!filter.states.empty() && !filter.states.contains(State::stuck)) {
    throw std::invalid_argument("only stuck orders can be resolved, and the filter's state leaves them out");
  }
  if (resolution.said.verdict == Verdict::exists) {
    throw std::invalid_argument("a legacy id belongs to one order, so that verdict needs a reference");
  }
  filter.states = {State::stuck};
  return filter;
}

ResolvedPart resolve(sql::Connection& reader, db::Writer& writer, std::span<const Order> orders,
                     const Resolution& resolution, Inspector* inspector) {
  protocol::Resolve said = resolution.said;
  check_reason(said.reason);
  if (!is_utf8(said.legacy_id) || said.legacy_id.find('\0') != std::string::npos)
    throw std::invalid_argument("the legacy's id must be UTF-8 text");
  if (orders.empty()) return {};
  const ResourceName& resource = orders.front().resource;
  if (said.verdict == Verdict::exists)
    said.orders_with_id =
        reports::list(reader, {.legacy_id = said.legacy_id, .resource = resource}, 1000).orders;
  const bool has_lookup = inspector != nullptr || db::read_resource(reader, resource).serving.has_lookup;
  const bool is_checked = has_lookup && said.verdict != Verdict::retry && !resolution.is_unchecked;
  if (inspector != nullptr) said.settle = inspector->settle();
  Checker checker(reader, writer, inspector);
  std::vector<Change> changes;
  for (const Order& order : orders) {
    if (checker.is_time_to_stop()) break;
    protocol::Resolve one = said;
    one.order = order.id;
    one.seen_version = said.seen_version.value_or(protocol::version_of(order));
    if (is_checked) one.lookup = checker.check(order);
    changes.push_back({protocol::fence_of_order(order), std::move(one), resolution.by});
  }

  std::vector<Resolved> resolved;
  for (const Amended& result : amend(writer, changes)) {
    const Order& listed = orders[resolved.size()];
    const auto after = std::ranges::find(result.orders, listed.id, &Order::id);
    resolved.push_back({after != result.orders.end() ? without_secrets(*after) : listed, result.refusal});
  }
  return {std::move(resolved), checker.has_given_up()};
}

}  // namespace order_proxy::maintenance

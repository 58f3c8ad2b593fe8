#include "ops/maintenance/live_reconcile.hpp"

#include "core/protocol/reference.hpp"
#include "db/ledger/resources.hpp"
#include "db/reports/orders.hpp"

namespace order_proxy::maintenance {
namespace {

using Finding = reports::Discrepancy::Kind;

constexpr int kTriesOfALookup = 3;
constexpr int kMostFailuresInARow = 3;
constexpr Duration kLongestRest = std::chrono::minutes{1};

/// A legacy shows a client its own orders only, so those of any other would all look missing.
void require_one_consumer(sql::Connection& ledger, const reports::Filter& filter) {
  std::set<ConsumerId> consumers;
  reports::for_each_page(ledger, filter, [&](std::span<const Order> orders) {
    for (const Order& order : orders) {
      if (order.state == State::confirmed && !order.is_import()) consumers.insert(order.consumer);
    }
    if (consumers.size() > 1)
      throw std::invalid_argument(
          "these orders are of several consumers: name the one whose key is in --header with --consumer");
  });
}

std::string account_of(const CallResult& result) {
  if (!result.cause.empty()) return result.cause;
  return result.meaning == Meaning::other ? "the lookup shows other references only"
                                          : "the legacy answered " + std::to_string(result.status());
}

class LiveComparison {
 public:
  LiveComparison(sql::Connection& ledger, Inspector& inspector, std::chrono::microseconds interval)
      : ledger_(ledger), inspector_(inspector), interval_(interval) {}

  void check(const Order& order, const reports::OnDiscrepancy& report) {
    const auto tell = [&](Finding finding, std::string_view detail) {
      report({finding, order.reference, order.legacy_id, &order, detail});
    };
    if (!is_settled(order.state)) return tell(Finding::unsettled, "not looked up");
    if (order.state != State::confirmed) return;

    const CallResult result = look_up(order);
    const auto may_be_it = [&](const Record& record) {
      return !protocol::ids_differ(record.id, order.legacy_id);
    };
    if (result.meaning != Meaning::found && result.meaning != Meaning::absent)
      return tell(Finding::unchecked, account_of(result));
    if (std::ranges::any_of(result.records, may_be_it) || !is_still_confirmed(order)) return;
    tell(Finding::missing, result.records.empty() ? "the lookup does not find it with this key"
                                                  : "the lookup finds its reference, but under the id " +
                                                        result.records.front().id);
  }

 private:
  CallResult look_up(const Order& order) {
    CallResult result;
    for (int tries = 0; tries < kTriesOfALookup && is_inconclusive(result.meaning); ++tries) {
      std::this_thread::sleep_until(next_at_);
      if (db::read_resource(ledger_, order.resource).pause)
        throw std::runtime_error("calls to the legacy are paused");
      next_at_ = std::chrono::steady_clock::now() + interval_;
      result = inspector_.look_for(order);
      next_at_ =
          std::max(next_at_, std::chrono::steady_clock::now() + std::min(result.retry_after, kLongestRest));
    }
    if (is_refusal_of_credential(result.meaning))
      throw std::runtime_error("the lookup refused the key in --header: " + account_of(result));
    failures_in_a_row_ = is_inconclusive(result.meaning) ? failures_in_a_row_ + 1 : 0;
    if (failures_in_a_row_ == kMostFailuresInARow)
      throw std::runtime_error("the lookup keeps failing: " + account_of(result));
    return result;
  }

  /// It may have been cancelled since its page was read.
  bool is_still_confirmed(const Order& order) {
    const std::optional<Order> now = reports::find_order(ledger_, order.id);
    return now && now->state == State::confirmed && now->legacy_id == order.legacy_id;
  }

  sql::Connection& ledger_;
  Inspector& inspector_;
  std::chrono::microseconds interval_;
  Instant next_at_{};
  int failures_in_a_row_ = 0;
};

}  // namespace

std::int64_t reconcile_live(sql::Connection& ledger, Inspector& inspector, const reports::Filter& filter,
                            std::chrono::microseconds interval, const reports::OnDiscrepancy& report) {
  if (!filter.consumer && !inspector.sees_all_consumers()) require_one_consumer(ledger, filter);
  LiveComparison comparison(ledger, inspector, interval);
  std::int64_t compared = 0;
  reports::for_each_page(ledger, filter, [&](std::span<const Order> orders) {
    for (const Order& order : orders) {
      if (order.is_import()) continue;
      comparison.check(order, report);
      ++compared;
    }
  });
  return compared;
}

}  // namespace order_proxy::maintenance

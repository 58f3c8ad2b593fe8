#pragma once

#include <map>
#include <string_view>

#include "db/drivers/sql.hpp"
#include "order_proxy/order.hpp"

namespace order_proxy::db {

/// What is counted besides orders, whose measure is the name of their state.
namespace measure {
inline constexpr std::string_view kPosts = "posts";
inline constexpr std::string_view kUnsentPosts = "unsent_posts";  ///< Those of `kPosts` that never left.
inline constexpr std::string_view kOverdue = "overdue";           ///< POSTs that outlasted the deadline.
inline constexpr std::string_view kUnanswered = "unanswered";     ///< Calls whose end nobody heard.
inline constexpr std::string_view kRecovered =
    "recovered";  ///< Orders that a lookup found after their answer was lost.
inline constexpr std::string_view kPurged = "purged";  ///< Attempts that a DELETE removed.
inline constexpr std::string_view kPostAnswers = "post_answers";
inline constexpr std::string_view kDeleteAnswers = "delete_answers";
/// Requests that got `not-sent` or `queue-full`, by the minute of the answer. They need have no order.
inline constexpr std::string_view kTurnedAway = "turned_away";
}  // namespace measure

/// Counts of the orders that have a history, and of their calls, by the minute in which the order was
/// created. Each commit adds its share to the table `counters`, so statistics need not read every order.
class Counters {
 public:
  struct Key {
    WallTime minute;
    std::string_view measure;
    Duration within{};  ///< For answers: the upper bound of their step in the latency histogram.

    ResourceName resource;
    auto operator<=>(const Key&) const = default;
  };

  void count(const Order& order, std::int64_t sign = 1);
  void count(const ResourceName& resource, const Event& event, std::int64_t sign = 1);
  void count(const Key& key) { ++counts_[key]; }
  /// Adds the counts to the table, within the caller's transaction. Each writer has rows of its own, so
  /// that replicas do not queue for one row.
  void write(sql::Connection& connection, std::int64_t writer) const;

  [[nodiscard]] const std::map<Key, std::int64_t>& counts() const { return counts_; }

 private:
  std::map<Key, std::int64_t> counts_;
};

/// The step of the latency histogram that comes before this one, or 0.
Duration step_before(Duration step);

/// The number under which a new connection writes its counters.
std::int64_t draw_writer(const sql::Connection& connection);

/// Removes the rows before this time that have been counted down to nothing.
void drop_spent_counters(sql::Connection& connection, WallTime before);

}  // namespace order_proxy::db

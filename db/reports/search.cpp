#include "db/reports/search.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "db/ledger/late_indexes.hpp"
#include "db/ledger/resources.hpp"
#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"

namespace order_proxy::reports {
namespace {

/// Up to so many references that match a text, it is quicker to start from them than to test every order.
constexpr std::int64_t kFewReferences = 50'000;

using States = std::set<State>;

bool has_own_index(State state) {
  return state != State::pending && state != State::confirmed;
}

}  // namespace

Search::Search(sql::Connection& connection, const Filter& filter) : connection_(connection), filter_(filter) {
  if (filter.fence) fence_ = db::fence_meant(connection, *filter.fence, filter.resource);
  if (filter.key || filter.legacy_id) tail_ = db::start_of_tail(connection);
  if (filter.prefix || filter.part) few_fences_ = find_few_fences();
}

std::vector<Order> Search::select(Range range, std::size_t limit, bool oldest_first) const {
  std::vector<Order> orders;
  const auto read = [&](Conditions from, std::string_view id) {
    from.parameters.emplace_back(static_cast<std::int64_t>(limit));
    connection_.run(fmt::format("SELECT {} FROM {} ORDER BY {} {} LIMIT ${}", db::kOrderColumns, from.text,
                                id, oldest_first ? "ASC" : "DESC", from.parameters.size()),
                    from.parameters, [&](const sql::Row& row) { orders.push_back(db::read_order(row)); });
  };
  // One statement per state, since only then does an index give the orders in the order of their ids.
  const States states =
      filter_.states.empty() && filter_.stuck_reason ? States{State::stuck} : filter_.states;
  if (states.empty()) read(from_orders(range, std::nullopt), "o.id");
  for (const State state : states) read(from_orders(range, state), "o.id");
  if (filter_.batch) read(from_requests(range), "b.order_id");
  connection_.finish();
  std::ranges::sort(orders,
                    [&](const Order& a, const Order& b) { return oldest_first ? a.id < b.id : a.id > b.id; });
  return orders;
}

Page Search::page(std::size_t limit, std::optional<OrderId> before) const {
  Page page{select({.end = before.value_or(Range{}.end)}, limit + 1)};
  if (page.orders.size() > limit) {
    page.next = page.orders[limit].id + 1;
    page.orders.resize(limit);
  }
  return page;
}

ByState Search::count() const {
  ByState counts{};
  const auto add_groups = [&](const Conditions& from) {
    connection_.run("SELECT o.state, count(*) FROM " + from.text + " GROUP BY o.state", from.parameters,
                    [&](const sql::Row& row) { counts[db::read_enum<State>({row, 0})] += row.integer(1); });
  };
  if (few_fences_ || filter_.fence || filter_.key || filter_.legacy_id) {
    add_groups(from_orders({}, std::nullopt));
  } else {
    counts = count_in_indexes();
  }
  if (filter_.batch) add_groups(from_requests({}));
  connection_.finish();
  for (const State state : all_states()) {
    if (!filter_.states.empty() && !filter_.states.contains(state)) counts[state] = 0;
  }
  return counts;
}

// The ids of the fences whose names match, as a list for `IN`, or nothing if there are too many. It may
// include fences that have the filter's `part` only in their resource's prefix.
std::optional<std::string> Search::find_few_fences() const {
  Conditions select{fmt::format("SELECT f.id FROM {}fences f WHERE 1 = 1",
                                filter_.prefix ? "resources r CROSS JOIN " : "")};
  add_tests_of_name(select, "f.name");
  const auto ids_within = [&](std::int64_t limit, std::int64_t offset) {
    std::vector<std::int64_t> ids;
    connection_.run(fmt::format("{} LIMIT {} OFFSET {}", select.text, limit, offset), select.parameters,
                    [&](const sql::Row& row) { ids.push_back(row.integer(0)); });
    connection_.finish();
    return ids;
  };
  // Skipping is quicker than reading. But a search by part visits every reference, and so runs only once.
  if (!filter_.part && !ids_within(1, kFewReferences).empty()) return std::nullopt;
  const std::vector<std::int64_t> ids = ids_within(kFewReferences + 1, 0);
  if (std::ssize(ids) > kFewReferences) return std::nullopt;
  return ids.empty() ? "(NULL)" : fmt::format("({})", fmt::join(ids, ","));
}

// Confirmed orders have no index of their own, so they are what the other states leave of the total.
ByState Search::count_in_indexes() const {
  ByState counts{};
  for (const State state : filter_.stuck_reason ? States{State::stuck} : all_states()) {
    const Conditions from = state == State::confirmed ? from_any_state() : from_orders({}, state);
    connection_.run("SELECT count(*) FROM " + from.text, from.parameters,
                    [&counts, state](const sql::Row& row) { counts[state] = row.integer(0); });
  }
  connection_.finish();
  if (!filter_.stuck_reason) counts[State::confirmed] -= counts.total() - counts[State::confirmed];
  return counts;
}

// Without a condition, the database is free to count in its smallest index rather than in the table.
Conditions Search::from_any_state() const {
  return filter_ == Filter{.states = filter_.states} ? Conditions{"orders"} : from_orders({}, std::nullopt);
}

// The index that leaves the fewest rows to look at. The empty name stands for the primary key.
std::string_view Search::index_for(std::optional<State> state) const {
  if (filter_.fence) return "orders_by_fence";
  if (filter_.key || filter_.legacy_id) return "";
  if (state == State::pending) return "orders_active";
  if (state && has_own_index(*state)) return "orders_by_state";
  if (few_fences_) return "";
  if (filter_.batch) return "orders_by_batch";
  return filter_.consumer ? "orders_by_consumer" : "";
}

// What follows FROM, for the orders that match by their own row.
Conditions Search::from_orders(Range range, std::optional<State> state) const {
  Conditions from{fmt::format("orders o {} WHERE 1 = 1", engine_.using_index(index_for(state)))};
  // A partial index is used only by a statement that spells out its condition.
  if (state) from.text += fmt::format(" AND o.state = '{}'", name_of(*state));
  if (state && has_own_index(*state)) from.text += fmt::format(" AND {}", db::kInIndexOfStates);
  if (state == State::pending) from.text += " AND o.active = 1";
  if (filter_.batch) from.add("o.batch = {0}", *filter_.batch);
  if (few_fences_ && (!state || state == State::confirmed))
    from.text += " AND o.id IN (SELECT id FROM orders WHERE fence_id IN " + *few_fences_ + ")";
  add_criteria(from, "o.id", range);
  return from;
}

// The same, for the orders that the filter's batch has sent, but whose latest attempt is not that batch's.
Conditions Search::from_requests(Range range) const {
  Conditions from{fmt::format("requests b {} CROSS JOIN orders o {} WHERE o.id = b.order_id",
                              engine_.using_index("requests_by_order"), engine_.using_index(""))};
  from.add("b.batch = {0} AND coalesce(o.batch, '') <> {0}", *filter_.batch);
  if (!filter_.states.empty()) from.text += " AND o.state IN " + sql_list(filter_.states);
  add_criteria(from, "b.order_id", range);
  return from;
}

void Search::add_criteria(Conditions& where, const std::string& id, Range range) const {
  where.add(id + " >= {0}", std::max(range.first, first_order_id(filter_.since.value_or(WallTime{}))));
  where.add(id + " < {0}", filter_.until ? std::min(range.end, first_order_id(*filter_.until)) : range.end);
  if (filter_.stuck_reason) where.add("o.trouble = {0}", name_of(*filter_.stuck_reason));
  if (filter_.consumer) where.add("o.consumer = {0}", filter_.consumer->text);
  if (filter_.resource) where.add("o.resource = {0}", filter_.resource->text);
  if (filter_.fence) where.add("o.fence_id IN " + kFencesOfReference, fence_.text);
  if (filter_.key) {
    where.add("o.id IN (SELECT order_id FROM filed_keys WHERE key = {0}", sql::Blob{bytes_of(*filter_.key)});
    add_tail(where, "SELECT order_id FROM bindings WHERE key = {} AND order_id >= {}");
  }
  if (filter_.legacy_id) {
    where.add(
        "o.id IN (SELECT order_id FROM filed_legacy_ids WHERE legacy_id = {0} UNION ALL "
        "SELECT order_id FROM events WHERE state = 'compensating' AND legacy_id = {0}",
        *filter_.legacy_id);
    add_tail(where, "SELECT id FROM orders WHERE legacy_id = {} AND id >= {}");
  }
  if (!filter_.prefix && !filter_.part) return;
  where.text +=
      " AND EXISTS (SELECT 1 FROM fences f CROSS JOIN resources r "
      "WHERE f.id = o.fence_id AND r.name = o.resource";
  add_tests_of_name(where, "substr(f.name, length(r.prefix) + 1)");
  where.text += ")";
}

// Ends a list of ids with those that are not filed yet. `select` has a place for the parameter that was
// added last, and one for the start of the tail.
void Search::add_tail(Conditions& where, std::string_view select) const {
  if (tail_ != Range{}.end) {
    const std::string value = fmt::format("${}", where.parameters.size());
    where.parameters.emplace_back(tail_);
    where.text +=
        " UNION ALL " + fmt::format(fmt::runtime(select), value, fmt::format("${}", where.parameters.size()));
  }
  where.text += ")";
}

void Search::add_tests_of_name(Conditions& where, std::string_view holds_part) const {
  // U+10FFFF sorts after every character.
  if (filter_.prefix)
    where.add("f.name >= (r.prefix || {0}) AND f.name < (r.prefix || {0} || '\U0010FFFF')", *filter_.prefix);
  if (filter_.part)
    where.add(fmt::format("{}({}, {{0}}) > 0", engine_.position_function(), holds_part), *filter_.part);
}

}  // namespace order_proxy::reports

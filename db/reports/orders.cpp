#include "db/reports/orders.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>

#include "core/protocol/amend.hpp"
#include "core/protocol/reference.hpp"
#include "db/drivers/engine.hpp"
#include "db/ledger/late_indexes.hpp"
#include "db/ledger/resources.hpp"
#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"
#include "db/reports/conditions.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::reports {
namespace {

constexpr std::size_t kPageOfAWalk = 1000;

/// Up to so many references that match a text, it is quicker to start from them than to test every order.
constexpr std::int64_t kFewReferences = 50'000;

using States = std::set<State>;

/// The ids from `first` up to, but not including, `end`.
struct Range {
  OrderId first = 0;
  OrderId end = std::numeric_limits<OrderId>::max();
};

bool has_own_index(State state) {
  return state != State::pending && state != State::confirmed;
}

/// The statements that read the orders of a filter. It borrows the filter.
class Search {
 public:
  Search(sql::Connection& connection, const Filter& filter) : connection_(connection), filter_(filter) {
    if (filter.fence) fence_ = db::fence_meant(connection, *filter.fence, filter.resource);
    if (filter.key || filter.legacy_id) tail_ = db::start_of_tail(connection);
    if (filter.prefix || filter.part) few_fences_ = find_few_fences();
  }

  /// At least the first `limit` in the range: from its end, or from its start if `oldest_first`.
  std::vector<Order> select(Range range, std::size_t limit, bool oldest_first = false) const {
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
    std::ranges::sort(
        orders, [&](const Order& a, const Order& b) { return oldest_first ? a.id < b.id : a.id > b.id; });
    return orders;
  }

  Page page(std::size_t limit, std::optional<OrderId> before) const {
    Page page{select({.end = before.value_or(Range{}.end)}, limit + 1)};
    if (page.orders.size() > limit) {
      page.next = page.orders[limit].id + 1;
      page.orders.resize(limit);
    }
    return page;
  }

  ByState count() const {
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

 private:
  /// The ids of the fences whose names match, as a list for `IN`, or nothing if there are too many. It may
  /// include fences that have the filter's `part` only in their resource's prefix.
  [[nodiscard]] std::optional<std::string> find_few_fences() const {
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

  /// Confirmed orders have no index of their own, so they are what the other states leave of the total.
  [[nodiscard]] ByState count_in_indexes() const {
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

  /// Without a condition, the database is free to count in its smallest index rather than in the table.
  [[nodiscard]] Conditions from_any_state() const {
    return filter_ == Filter{.states = filter_.states} ? Conditions{"orders"} : from_orders({}, std::nullopt);
  }

  /// The index that leaves the fewest rows to look at. The empty name stands for the primary key.
  [[nodiscard]] std::string_view index_for(std::optional<State> state) const {
    if (filter_.fence) return "orders_by_fence";
    if (filter_.key || filter_.legacy_id) return "";
    if (state == State::pending) return "orders_active";
    if (state && has_own_index(*state)) return "orders_by_state";
    if (few_fences_) return "";
    if (filter_.batch) return "orders_by_batch";
    return filter_.consumer ? "orders_by_consumer" : "";
  }

  /// What follows FROM, for the orders that match by their own row.
  [[nodiscard]] Conditions from_orders(Range range, std::optional<State> state) const {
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

  /// The same, for the orders that the filter's batch has sent, but whose latest attempt is not that batch's.
  [[nodiscard]] Conditions from_requests(Range range) const {
    Conditions from{fmt::format("requests b {} CROSS JOIN orders o {} WHERE o.id = b.order_id",
                                engine_.using_index("requests_by_order"), engine_.using_index(""))};
    from.add("b.batch = {0} AND coalesce(o.batch, '') <> {0}", *filter_.batch);
    if (!filter_.states.empty()) from.text += " AND o.state IN " + sql_list(filter_.states);
    add_criteria(from, "b.order_id", range);
    return from;
  }

  void add_criteria(Conditions& where, const std::string& id, Range range) const {
    where.add(id + " >= {0}", std::max(range.first, first_order_id(filter_.since.value_or(WallTime{}))));
    where.add(id + " < {0}", filter_.until ? std::min(range.end, first_order_id(*filter_.until)) : range.end);
    if (filter_.stuck_reason) where.add("o.trouble = {0}", name_of(*filter_.stuck_reason));
    if (filter_.consumer) where.add("o.consumer = {0}", filter_.consumer->text);
    if (filter_.resource) where.add("o.resource = {0}", filter_.resource->text);
    if (filter_.fence) where.add("o.fence_id IN " + kFencesOfReference, fence_.text);
    if (filter_.key) {
      where.add("o.id IN (SELECT order_id FROM filed_keys WHERE key = {0}",
                sql::Blob{bytes_of(*filter_.key)});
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

  /// Ends a list of ids with those that are not filed yet. `select` has a place for the parameter that was
  /// added last, and one for the start of the tail.
  void add_tail(Conditions& where, std::string_view select) const {
    if (tail_ != Range{}.end) {
      const std::string value = fmt::format("${}", where.parameters.size());
      where.parameters.emplace_back(tail_);
      where.text += " UNION ALL " +
                    fmt::format(fmt::runtime(select), value, fmt::format("${}", where.parameters.size()));
    }
    where.text += ")";
  }

  void add_tests_of_name(Conditions& where, std::string_view holds_part) const {
    // U+10FFFF sorts after every character.
    if (filter_.prefix)
      where.add("f.name >= (r.prefix || {0}) AND f.name < (r.prefix || {0} || '\U0010FFFF')",
                *filter_.prefix);
    if (filter_.part)
      where.add(fmt::format("{}({}, {{0}}) > 0", engine_.position_function(), holds_part), *filter_.part);
  }

  sql::Connection& connection_;
  const sql::Engine& engine_ = connection_.engine();
  const Filter& filter_;
  FenceName fence_;
  std::optional<std::string> few_fences_;
  OrderId tail_ = Range{}.end;
};

}  // namespace

Page list(sql::Connection& connection, const Filter& filter, std::size_t limit,
          std::optional<OrderId> before) {
  sql::Transaction transaction(connection, sql::Access::read);
  Page page = Search(connection, filter).page(limit, before);
  transaction.commit();
  return page;
}

std::optional<Order> find_order(sql::Connection& connection, OrderId id) {
  static const std::string kSelect =
      fmt::format("SELECT {} FROM orders o WHERE o.id = $1", db::kOrderColumns);
  std::optional<Order> order;
  connection.query(kSelect, {id}, [&](const sql::Row& row) { order = db::read_order(row); });
  return order;
}

std::optional<OrderId> page_before(sql::Connection& connection, const Filter& filter, std::size_t limit,
                                   OrderId before) {
  sql::Transaction transaction(connection, sql::Access::read);
  const std::vector<Order> newer = Search(connection, filter).select({.first = before}, limit + 1, true);
  transaction.commit();
  if (newer.empty()) return std::nullopt;
  return newer.size() > limit ? newer[limit].id : Range{}.end;
}

ByState count(sql::Connection& connection, const Filter& filter) {
  sql::Transaction transaction(connection, sql::Access::read);
  const ByState counts = Search(connection, filter).count();
  transaction.commit();
  return counts;
}

void for_each_page(sql::Connection& connection, const Filter& filter,
                   const std::function<void(std::span<const Order>)>& visit) {
  // One search serves every page, since the connection keeps each statement and a search's may be long.
  // The walk goes back in time, so it needs no reference that is newer than the search.
  const Search search(connection, filter);
  std::optional<OrderId> before;
  do {
    sql::Transaction transaction(connection, sql::Access::read);
    const Page page = search.page(kPageOfAWalk, before);
    transaction.commit();
    visit(page.orders);
    before = page.next;
  } while (before);
}

std::vector<std::vector<Order>> fences_of(sql::Connection& connection, std::span<const Order> orders) {
  static const std::string kSelect = fmt::format(
      "SELECT {} FROM orders o WHERE o.fence_id = (SELECT fence_id FROM orders WHERE id = $1) ORDER BY o.id",
      db::kOrderColumns);
  std::vector<std::vector<Order>> fences(orders.size());
  sql::Transaction transaction(connection, sql::Access::read);
  for (std::size_t n = 0; n < orders.size(); ++n) {
    connection.send(kSelect, {orders[n].id},
                    [&, n](const sql::Row& row) { fences[n].push_back(db::read_order(row)); });
  }
  transaction.commit();
  return fences;
}

std::vector<std::pair<OrderId, FenceName>> expired_after(sql::Connection& connection, WallTime before,
                                                         OrderId last, std::size_t limit) {
  // The walk is over events, which tombstones no longer have, so it does not get slower as they pile up.
  static const std::string kSelect = fmt::format(
      "SELECT o.id, (SELECT name FROM fences WHERE id = o.fence_id) FROM events e CROSS JOIN orders o "
      "WHERE e.order_id > $1 AND e.order_id < $2 AND e.number = 1 AND o.id = e.order_id "
      "AND o.updated_at < $3 AND o.state IN {} ORDER BY e.order_id LIMIT $4",
      db::kSettledStates);
  std::vector<std::pair<OrderId, FenceName>> orders;
  connection.query(kSelect,
                   {last, first_order_id(before), db::millis(before), static_cast<std::int64_t>(limit)},
                   [&](const sql::Row& row) { orders.emplace_back(row.integer(0), FenceName{row.text(1)}); });
  return orders;
}

void History::unseal(const db::Keys& keys) {
  for (Event& event : events) {
    const auto sealed = sealed_error_texts.find(event.number);
    if (sealed == sealed_error_texts.end()) continue;
    const auto text = keys.open(sealed->second, db::place_of("error_text", order.id));
    if (!text) throw sql::Error(sql::Error::Kind::corrupt, "a sealed error text of the order is damaged");
    event.error_text = *text;
  }
}

std::vector<std::string> History::purged_ids() const {
  std::vector<std::string> ids;
  for (const Event& event : events) {
    if (event.what == EventType::purged && !event.legacy_id.empty()) ids.push_back(event.legacy_id);
  }
  return ids;
}

std::vector<History> show(sql::Connection& connection, const Reference& reference,
                          const std::optional<ResourceName>& resource) {
  sql::Transaction transaction(connection, sql::Access::read);
  const Filter filter{.fence = protocol::fence_of(reference), .resource = resource};
  const std::vector<Order> orders =
      Search(connection, filter).select({}, std::numeric_limits<int>::max(), true);
  std::map<ResourceName, Fence> fences;
  for (const Order& order : orders) fences[order.resource].orders.push_back(order);
  std::map<ResourceName, db::ResourceRow> resources;
  for (const db::ResourceRow& row : db::read_resources(connection)) resources[row.name] = row;

  std::vector<History> histories;
  for (const Order& order : orders) {
    History& history = histories.emplace_back(History{order});
    history.is_paused = resources[order.resource].pause.has_value();
    for (const std::string_view name : kNames<protocol::Resolve::Verdict>)
      history.objections.emplace_back(
          name, protocol::objection_to(*named<protocol::Resolve::Verdict>(name), fences[order.resource],
                                       order, resources[order.resource].awaits_import));
  }
  for (History& history : histories) {
    send_for_events(connection, history.order.id,
                    [&history](Event event) { history.events.push_back(std::move(event)); });
    send_for_webhooks(connection, history.order.id, history.webhooks);
    connection.send("SELECT number, body FROM error_texts WHERE order_id = $1", {history.order.id},
                    [&history](const sql::Row& row) {
                      history.sealed_error_texts[static_cast<int>(row.integer(0))] = row.text(1);
                    });
  }
  connection.finish();
  transaction.commit();
  return histories;
}

bool has_error_texts(sql::Connection& connection, OrderId order) {
  return connection.number("SELECT count(*) FROM error_texts WHERE order_id = $1", {order}) > 0;
}

// It steps from one consumer to the next in the index, and so reads no order.
std::vector<ConsumerId> consumers_with(sql::Connection& connection, std::string_view part) {
  std::vector<ConsumerId> found;
  connection.query(
      "WITH RECURSIVE c (name) AS (SELECT min(consumer) FROM orders WHERE consumer > '' UNION ALL "
      "SELECT (SELECT min(consumer) FROM orders WHERE consumer > c.name) FROM c WHERE name IS NOT NULL) "
      "SELECT name FROM c WHERE name IS NOT NULL",
      {}, [&](const sql::Row& row) {
        if (folded(row.bytes(0)).find(part) != std::string::npos) found.push_back({row.text(0)});
      });
  return found;
}

bool is_fresh_start(State before, const Event& event) {
  return is_settled(before) &&
         (event.what == EventType::accepted || (event.what == EventType::sent && event.call == Verb::post));
}

void send_for_events(sql::Connection& connection, OrderId order, std::function<void(Event)> visit) {
  static const std::string kSelect =
      fmt::format("SELECT {} FROM events WHERE order_id = $1 ORDER BY number", db::kEventColumns);
  connection.send(kSelect, {order},
                  [visit = std::move(visit)](const sql::Row& row) { visit(db::read_event(row)); });
}

}  // namespace order_proxy::reports

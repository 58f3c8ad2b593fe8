#include "db/reports/history.hpp"

#include <fmt/format.h>

#include "core/protocol/amend.hpp"
#include "core/protocol/reference.hpp"
#include "db/ledger/resources.hpp"
#include "db/ledger/rows.hpp"
#include "db/reports/search.hpp"

namespace order_proxy::reports {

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

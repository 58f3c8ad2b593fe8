#include "db/ledger/fence_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "db/ledger/rows.hpp"

namespace order_proxy::db {
namespace {

/// A fence with this many orders is read as an excerpt, where one will do.
constexpr std::size_t kCrowded = 4;

std::string select_orders(std::string_view rest) {
  return fmt::format(
      "SELECT {}, o.request, CASE WHEN length(o.answer) <= {} THEN o.answer END AS answer, "
      "length(o.answer) AS answer_bytes, f.version FROM fences f JOIN orders o ON o.fence_id = f.id "
      "WHERE f.name = $1 {}",
      kOrderColumns, kLargestKeptAnswer, rest);
}

const std::string kSelectAll = select_orders("");
const std::string kSelectFew = select_orders(fmt::format("LIMIT {}", kCrowded));
// Each of these has an index of its own.
const std::string kSelectOfConsumer = select_orders("AND o.consumer = $2");
const std::string kSelectActive = select_orders("AND o.active = 1");
const std::string kSelectWaiting =
    select_orders("AND o.scope = $2 AND (o.state = 'queued' OR o.state = 'stuck')");

}  // namespace

void FenceReader::send_for_orders(sql::Connection& connection) {
  connection.send(load_.excerpt ? kSelectFew : kSelectAll, {fence.name.text},
                  [this](const sql::Row& row) { take(row); });
  for (const OrderId id : load_.with_answers) {
    connection.send("SELECT NULL AS request, answer FROM orders WHERE id = $1", {id},
                    [this, id](const sql::Row& row) { take_answer(id, row); });
  }
}

void FenceReader::send_for_excerpt(sql::Connection& connection) {
  if (!load_.excerpt || rows_ < kCrowded || lacks_room) return;
  fence.orders.clear();
  fence.excerpt = load_.excerpt;
  const auto take_row = [this](const sql::Row& row) { take(row); };
  for (const ConsumerId& consumer : fence.excerpt->consumers)
    connection.send(kSelectOfConsumer, {fence.name.text, consumer.text}, take_row);
  connection.send(kSelectActive, {fence.name.text}, take_row);
  connection.send(kSelectWaiting, {fence.name.text, name_of(Scope::global)}, take_row);
  if (fence.excerpt->scope == Scope::global)
    connection.send(kSelectWaiting, {fence.name.text, name_of(Scope::consumer)}, take_row);
}

void FenceReader::sort() {
  std::ranges::sort(fence.orders, {}, &Order::id);
  fence.orders.erase(std::ranges::unique(fence.orders, {}, &Order::id).begin(), fence.orders.end());
  for (const Order& answered : answers_) {
    if (Order* order = fence.find(answered.id)) order->answer = answered.answer;
  }
}

void FenceReader::take_answer(OrderId id, const sql::Row& row) {
  try {
    if (!lacks_room) open_secrets(answers_.emplace_back(Order{.id = id}), row, keys_);
  } catch (const sql::Error& error) {
    damage = error.what();
  }
}

void FenceReader::take(const sql::Row& row) {
  ++rows_;
  const std::size_t size = row["request"].bytes().size();
  lacks_room = lacks_room || size > room_;
  if (lacks_room) return;
  room_ -= size;
  try {
    Order& order = fence.orders.emplace_back(read_order(row));
    open_secrets(order, row, keys_);
    if (!order.answer && !row["answer_bytes"].is_null())
      order.answer = Response::stand_in(static_cast<std::size_t>(row["answer_bytes"].integer()));
    fence.version = row["version"].integer();
  } catch (const sql::Error& error) {
    damage = error.what();
  }
}

}  // namespace order_proxy::db

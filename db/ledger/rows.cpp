#include "db/ledger/rows.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cassert>

#include "db/ledger/codec.hpp"
#include "db/ledger/columns.hpp"
#include "util/crypto/digest.hpp"

namespace order_proxy::db {
namespace {

/// An UPDATE leaves these out, which spares their indexes. The id must be first.
constexpr std::array kFixedOrderColumns = {
    column<&Order::id>("id"),
    column<&Order::consumer>("consumer"),
    column<&Order::reference>("reference"),
    column<&Order::created_at>("created_at"),
    column<&Order::resource>("resource"),
};

constexpr std::array kChangingOrderColumns = {
    column<&Order::scope>("scope"),           column<&Order::state>("state"),
    column<&Order::stuck_reason>("trouble"),  column<&Order::tombstone>("tombstone"),
    column<&Order::attempts>("attempts"),     nullable<&Order::legacy_id>("legacy_id"),
    nullable<&Order::batch>("batch"),         nullable<&Order::request_id>("request_id"),
    column<&Order::updated_at>("updated_at"),
};

/// What the columns hold that are worked out from an order, and are not members of it.
struct Derived {
  bool active = false;
  std::optional<WallTime> due_at;
  std::optional<WallTime> awaits_credential;
  std::string awaited_grant;
  std::string notes;
  std::string request;
  std::string answer;
};

template <auto kMember>
constexpr Column<Derived> blob(std::string_view name) {
  return {name, [](const Derived& derived) { return sql::blob_or_null(derived.*kMember); }, nullptr};
}

constexpr std::array kDerivedOrderColumns = {
    nullable<&Derived::active>("active"),
    column<&Derived::due_at>("due_at"),
    column<&Derived::awaits_credential>("awaits_credential"),
    blob<&Derived::awaited_grant>("awaited_grant"),
    blob<&Derived::notes>("protocol_notes"),
    blob<&Derived::request>("request"),
    blob<&Derived::answer>("answer"),
};

constexpr std::array kColumnsOfEvents = {
    column<&Event::order>("order_id"),
    column<&Event::number>("number"),
    column<&Event::at>("at"),
    column<&Event::what>("what"),
    column<&Event::state>("state"),
    column<&Event::attempt>("attempt"),
    column<&Event::call>("call"),
    nullable<&Event::serial>("call_serial"),
    nullable<&Event::status>("status"),
    column<&Event::meaning>("meaning"),
    column<&Event::took>("took_ms"),
    nullable<&Event::legacy_id>("legacy_id"),
    nullable<&Event::request_id>("request_id"),
    nullable<&Event::detail>("detail"),
    nullable<&Event::operator_name>("operator"),
};

// An order's parameters are those that change, then the fixed ones, then its fence's name. An UPDATE takes
// them as far as the id.
constexpr std::size_t kIdParameter = kChangingOrderColumns.size() + kDerivedOrderColumns.size() + 1;
constexpr std::size_t kFenceParameter = kIdParameter + kFixedOrderColumns.size();

/// "$1, $2, $3" for 3.
std::string placeholders(std::size_t count) {
  std::string marks = "$1";
  for (std::size_t n = 2; n <= count; ++n) marks += fmt::format(", ${}", n);
  return marks;
}

const std::string kUpdatedColumns = names_of(kChangingOrderColumns) + ", " + names_of(kDerivedOrderColumns);
const std::string kInsertOrder = fmt::format(
    "INSERT INTO orders ({}, {}, fence_id) VALUES ({}, (SELECT id FROM fences WHERE name = ${}))",
    kUpdatedColumns, names_of(kFixedOrderColumns), placeholders(kFenceParameter - 1), kFenceParameter);
const std::string kUpdateOrder = fmt::format("UPDATE orders SET ({}) = ({}) WHERE id = ${}", kUpdatedColumns,
                                             placeholders(kIdParameter - 1), kIdParameter);
// The answer is the last column before the id. Its parameter is null here.
const std::string kUpdateOrderButAnswer =
    fmt::format("UPDATE orders SET ({0}) = ({1}, coalesce(${2}, answer)) WHERE id = ${3}", kUpdatedColumns,
                placeholders(kIdParameter - 2), kIdParameter - 1, kIdParameter);
static_assert(kDerivedOrderColumns.back().name == "answer");
const std::string kInsertEvent = fmt::format(
    "INSERT INTO events ({}) VALUES ({})", names_of(kColumnsOfEvents), placeholders(kColumnsOfEvents.size()));

sql::Value* put_values(const auto& columns, const auto& record, sql::Value* next) {
  for (const auto& one : columns) *next++ = one.value_of(record);
  return next;
}

Derived derive(const Order& order, const Keys& keys) {
  Derived derived{.active = order.is_active(), .notes = encode_progress(order)};
  if (order.state == State::queued) derived.due_at = order.due_at();
  if (order.awaits_credential()) derived.awaits_credential = order.progress.borrowing.refused;
  if (order.awaits_credential() && order.grant().digest)
    derived.awaited_grant = bytes_of(*order.progress.borrowing.grant);
  if (order.envelope) derived.request = keys.seal(encode_request(order), place_of("request", order.id));
  if (order.answer && !order.answer->is_stand_in())
    derived.answer = keys.seal(encode_answer(order), place_of("answer", order.id));
  return derived;
}

}  // namespace

std::string states_in(Phase phase) {
  std::vector<std::string_view> names;
  for (const std::string_view name : kNames<State>) {
    if (phase_of(*named<State>(name)) == phase) names.push_back(name);
  }
  return fmt::format("('{}')", fmt::join(names, "', '"));
}

std::string list_order_columns() {
  return fmt::format("{}, {}, o.protocol_notes", names_of(kFixedOrderColumns, "o."),
                     names_of(kChangingOrderColumns, "o."));
}

Order read_order(const sql::Row& row) {
  Order order;
  const int changing = read_columns(kFixedOrderColumns, row, order);
  const int notes = read_columns(kChangingOrderColumns, row, order, changing);
  decode_progress(row.bytes(notes), order);
  return order;
}

void open_secrets(Order& order, const sql::Row& row, const Keys& keys) {
  const auto open = [&](const char* name, void (*decode)(std::string_view, Order&)) {
    const std::string_view sealed = row[name].bytes();
    if (sealed.empty()) return;
    if (const auto plain = keys.open(sealed, place_of(name, order.id))) return decode(*plain, order);
    throw sql::Error(sql::Error::Kind::corrupt,
                     fmt::format("the sealed {} of order {} is damaged", name, order.id));
  };
  open("request", decode_request);
  open("answer", decode_answer);
}

void write_order(sql::Connection& connection, const Order& order, const FenceName& fence, bool is_new,
                 const Keys& keys) {
  const Derived derived = derive(order, keys);
  std::array<sql::Value, kFenceParameter> values;
  sql::Value* next = put_values(kChangingOrderColumns, order, values.data());
  next = put_values(kDerivedOrderColumns, derived, next);
  next = put_values(kFixedOrderColumns, order, next);
  *next = to_sql(fence);
  const bool keeps_answer = order.answer && order.answer->is_stand_in();
  assert(!(is_new && keeps_answer));
  connection.run(is_new         ? kInsertOrder
                 : keeps_answer ? kUpdateOrderButAnswer
                                : kUpdateOrder,
                 std::span(values).first(is_new ? kFenceParameter : kIdParameter), nullptr);
}

std::string list_event_columns() {
  return names_of(kColumnsOfEvents);
}

Event read_event(const sql::Row& row) {
  Event event;
  read_columns(kColumnsOfEvents, row, event);
  return event;
}

void write_event(sql::Connection& connection, const Event& event, const Keys& keys) {
  std::array<sql::Value, kColumnsOfEvents.size()> values;
  put_values(kColumnsOfEvents, event, values.data());
  connection.run(kInsertEvent, values, nullptr);
  if (event.error_text.empty()) return;
  connection.send("INSERT INTO error_texts VALUES ($1, $2, $3)",
                  {event.order, std::int64_t{event.number},
                   sql::Blob{keys.seal(event.error_text, place_of("error_text", event.order))}});
}

void erase_error_texts(sql::Connection& connection, OrderId order) {
  connection.send("DELETE FROM error_texts WHERE order_id = $1", {order});
}

}  // namespace order_proxy::db

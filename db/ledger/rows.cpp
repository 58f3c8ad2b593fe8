#include "db/ledger/rows.hpp"

#include <fmt/format.h>

#include "db/ledger/codec.hpp"

namespace order_proxy::db {
namespace {

using sql::Blob;
using sql::text_or_null;
using sql::Value;

template <class Enum>
std::optional<Enum> read_optional_enum(const sql::Row& row, int column) {
  return row.is_null(column) ? std::nullopt : std::optional(read_enum<Enum>(row, column));
}

template <class Enum>
Value name_or_null(std::optional<Enum> value) {
  return value ? Value{name_of(*value)} : Value{nullptr};
}

Value number_if(bool present, std::int64_t number) {
  return present ? Value{number} : Value{nullptr};
}

Value blob_or_null(std::string_view bytes) {
  return bytes.empty() ? Value{nullptr} : Value{Blob{bytes}};
}

std::string place_of(std::string_view column, const Order& order) {
  return fmt::format("{} {}", column, order.id);
}

std::string open_column(std::string_view sealed, std::string_view column, const Order& order,
                        const Keys& keys) {
  if (auto plain = keys.open(sealed, place_of(column, order))) return std::move(*plain);
  throw sql::Error(sql::Error::Kind::corrupt,
                   fmt::format("the sealed {} of order {} is damaged", column, order.id));
}

}  // namespace

Order read_order(const sql::Row& row) {
  Order order{.id = row.integer(0),
              .consumer = {row.text(1)},
              .reference = {row.text(2)},
              .scope = read_enum<Scope>(row, 3),
              .state = read_enum<State>(row, 4),
              .stuck_reason = read_optional_enum<StuckReason>(row, 5),
              .tombstone = row.integer(6) != 0,
              .attempts = static_cast<int>(row.integer(7)),
              .legacy_id = row.text(8),
              .batch = row.text(9),
              .request_id = row.text(10),
              .created_at = wall_time(row.integer(11)),
              .updated_at = wall_time(row.integer(12))};
  decode_progress(row.bytes(13), order);
  return order;
}

void open_secrets(Order& order, std::string_view request, std::string_view answer, const Keys& keys) {
  if (!request.empty()) decode_request(open_column(request, "request", order, keys), order);
  if (!answer.empty()) decode_answer(open_column(answer, "answer", order, keys), order);
}

void write_order(sql::Connection& connection, const Order& order, const FenceName& fence, bool is_new,
                 const Keys& keys) {
  const std::string progress = encode_progress(order);
  const std::string request =
      order.envelope ? keys.seal(encode_request(order), place_of("request", order)) : "";
  const std::string answer = order.answer ? keys.seal(encode_answer(order), place_of("answer", order)) : "";
  const bool is_queued = order.state == State::queued;
  const std::array<Value, 19> values = {
      order.id,
      name_of(order.scope),
      name_of(order.state),
      name_or_null(order.stuck_reason),
      std::int64_t{order.tombstone},
      order.attempts,
      text_or_null(order.legacy_id),
      text_or_null(order.batch),
      text_or_null(order.request_id),
      millis(order.updated_at),
      number_if(order.is_active(), 1),
      number_if(is_queued, is_queued ? millis(order.progress.queue_entry->due_at) : 0),
      Blob{progress},
      blob_or_null(request),
      blob_or_null(answer),
      // These never change.
      fence.text,
      order.consumer.text,
      order.reference.text,
      millis(order.created_at),
  };
  if (is_new) {
    connection.run(
        "INSERT INTO orders (id, scope, state, trouble, tombstone, attempts, legacy_id, batch, request_id, "
        "updated_at, active, due_at, progress, request, answer, fence_id, consumer, reference, created_at) "
        "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, "
        "(SELECT id FROM fences WHERE name = $16), $17, $18, $19)",
        values, nullptr);
  } else {
    connection.run(
        "UPDATE orders SET scope = $2, state = $3, trouble = $4, tombstone = $5, attempts = $6, "
        "legacy_id = $7, batch = $8, request_id = $9, updated_at = $10, active = $11, due_at = $12, "
        "progress = $13, request = $14, answer = $15 WHERE id = $1",
        std::span(values).first(15), nullptr);
  }
}

Event read_event(const sql::Row& row) {
  return {.what = read_enum<EventType>(row, 3),
          .call = read_optional_enum<Verb>(row, 6),
          .status = static_cast<int>(row.integer(7)),
          .took = row.is_null(8) ? std::nullopt : std::optional(Duration{row.integer(8)}),
          .detail = row.text(11),
          .order = row.integer(0),
          .number = static_cast<int>(row.integer(1)),
          .at = wall_time(row.integer(2)),
          .state = read_enum<State>(row, 4),
          .attempt = static_cast<int>(row.integer(5)),
          .legacy_id = row.text(9),
          .request_id = row.text(10)};
}

void write_event(sql::Connection& connection, const Event& event) {
  connection.send(
      "INSERT INTO events VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
      {event.order, event.number, millis(event.at), name_of(event.what), name_of(event.state), event.attempt,
       name_or_null(event.call), number_if(event.status != 0, event.status),
       number_if(event.took.has_value(), event.took.value_or(Duration{}).count()),
       text_or_null(event.legacy_id), text_or_null(event.request_id), text_or_null(event.detail)});
}

}  // namespace order_proxy::db

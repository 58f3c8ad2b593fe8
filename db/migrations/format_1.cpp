#include "db/migrations/format_1.hpp"

#include <fmt/format.h>

#include <limits>

#include "core/protocol/reference.hpp"
#include "db/ledger/codec.hpp"
#include "db/ledger/rows.hpp"
#include "db/migrations/format_1_records.hpp"

// Tables are read a page at a time, so that memory does not grow with the ledger.

namespace order_proxy::db {
namespace {

constexpr std::int64_t kRowsInPage = 1000;
constexpr std::int64_t kOrdersPerReport = 100'000;
constexpr std::int64_t kBytesInPage = 4 << 20;
constexpr std::int64_t kBeforeAnyId = std::numeric_limits<std::int64_t>::min();

/// Format 1 replayed these refusals under their key. Today's protocol drops the key instead.
constexpr std::array kStatusesNotReplayed = {401, 403, 404, 405, 407, 408, 425, 429};

/// A damaged record must not stop the upgrade of all other orders. It is kept behind a tag that no record
/// has, so that it still reads as damaged and `ledger verify` names it.
constexpr std::string_view kMarkOfDamage = "\x7f";

struct OldFence {
  std::int64_t id = 0;
  std::string name;
  Version version = 0;
};

/// The statement selects the id first, and takes the last id and the size of a page.
void for_each_fence(sql::Connection& connection, std::string_view statement,
                    const std::function<std::optional<OldFence>(const sql::Row&)>& read,
                    const std::function<void(const OldFence&)>& write) {
  std::int64_t last = kBeforeAnyId;
  for (std::optional<std::int64_t> after; after != last;) {
    after = last;
    std::vector<OldFence> page;
    connection.query(statement, {last, kRowsInPage}, [&](const sql::Row& row) {
      last = row.integer(0);
      if (auto fence = read(row)) page.push_back(std::move(*fence));
    });
    std::ranges::for_each(page, write);
  }
}

/// Moves each fence whose name changes to the table `refolded`. All leave before any comes back, so that a
/// new name is never mistaken for an old one.
void take_out_refolded_fences(sql::Connection& connection) {
  for_each_fence(
      connection,
      "SELECT id, name, version, (SELECT reference FROM orders WHERE fence_id = f.id LIMIT 1) AS reference "
      "FROM fences f WHERE id > $1 ORDER BY id LIMIT $2",
      [](const sql::Row& row) -> std::optional<OldFence> {
        FenceName name = protocol::fence_of({row["reference"].text()});
        if (row["reference"].is_null() || name.text == row["name"].bytes()) return std::nullopt;
        return OldFence{row["id"].integer(), std::move(name.text), row["version"].integer()};
      },
      [&](const OldFence& fence) {
        connection.send("INSERT INTO refolded VALUES ($1, $2, $3)", {fence.id, fence.name, fence.version});
        connection.send("DELETE FROM fences WHERE id = $1", {fence.id});
      });
}

/// Gives each its new name, or merges it into the fence that has that name. If both had an order that exists
/// or may yet exist, the merged fence goes into the table `contested`.
void put_back_refolded_fences(sql::Connection& connection) {
  const std::string note_contest = fmt::format(
      "INSERT INTO contested SELECT f.id FROM fences f WHERE f.name = $2 "
      "AND EXISTS (SELECT 1 FROM orders WHERE fence_id = f.id AND {0}) "
      "AND EXISTS (SELECT 1 FROM orders WHERE fence_id = $1 AND {0}) ON CONFLICT DO NOTHING",
      fmt::format("(state = 'confirmed' OR state NOT IN {})", kSettledStates));
  for_each_fence(
      connection, "SELECT id, name, version FROM refolded WHERE id > $1 ORDER BY id LIMIT $2",
      [](const sql::Row& row) { return OldFence{row.integer(0), row.text(1), row.integer(2)}; },
      [&](const OldFence& fence) {
        connection.send(note_contest, {fence.id, fence.name});
        connection.send("INSERT INTO fences VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                        {fence.id, fence.name, fence.version});
        connection.send(
            "UPDATE orders SET fence_id = (SELECT id FROM fences WHERE name = $2) WHERE fence_id = $1",
            {fence.id, fence.name});
      });
}

struct ConvertedOrder {
  OrderId id = 0;
  std::string notes;
  std::string request;
  std::string answer;
};

/// A value that the keys do not open stays as it is, and so stays unreadable.
std::string reseal(const sql::Row& row, const char* column, const std::optional<Keys>& keys, Order& order,
                   void (*read_old)(std::string_view, Order&), std::string (*encode_new)(const Order&)) {
  const std::string_view sealed = row[column].bytes();
  const std::string place = place_of(column, order.id);
  const auto plain = keys ? keys->open(sealed, place) : std::nullopt;
  if (!plain) return std::string(sealed);
  read_old(*plain, order);
  return keys->seal(encode_new(order), place);
}

ConvertedOrder convert_order(const sql::Row& row, const std::optional<Keys>& keys) {
  Order order{.id = row["id"].integer()};
  ConvertedOrder converted{
      .id = order.id,
      .request = reseal(row, "request", keys, order, format_1::read_request, encode_request),
      .answer = reseal(row, "answer", keys, order, format_1::read_answer, encode_answer)};
  try {
    order.state = read_enum<State>(row["state"]);
    format_1::read_progress(row["notes"].bytes(), order);
  } catch (const sql::Error&) {
    converted.notes = std::string(kMarkOfDamage) + row["notes"].text();
    return converted;
  }

  if (!row["purged_id"].is_null()) {
    order.progress.past.purged_id = row["purged_id"].text();
  } else if (order.state == State::compensated) {
    order.progress.past.purged_id = row["legacy_id"].text();
  }
  if (order.state == State::rejected && order.answer &&
      std::ranges::count(kStatusesNotReplayed, order.answer->status) > 0) {
    order.key.reset();
  }
  // Its DELETE could hit the other order, which it was never fenced from.
  if (!is_settled(order.state) && row["is_contested"].integer() != 0) order.progress.epoch = kNoEpoch;
  converted.notes = encode_progress(order);
  return converted;
}

/// The id of the last order of the page that follows `after`, unless there is no such page.
std::optional<OrderId> end_of_page(sql::Connection& connection, OrderId after) {
  std::optional<OrderId> last;
  std::int64_t bytes = 0;
  connection.query(
      "SELECT id, length(request), length(answer) FROM orders WHERE id > $1 ORDER BY id LIMIT $2",
      {after, kRowsInPage}, [&](const sql::Row& row) {
        if (bytes < kBytesInPage) last = row.integer(0);
        bytes += row.integer(1) + row.integer(2);
      });
  return last;
}

void convert_orders(sql::Connection& connection, const std::optional<Keys>& keys,
                    const OnProgress& on_progress) {
  // `purged_id` is that of the last purge which names one, or else empty if there was a purge at all.
  constexpr std::string_view kSelectPage =
      "SELECT id, state, legacy_id, notes, request, answer, "
      "EXISTS (SELECT 1 FROM contested WHERE id = o.fence_id) AS is_contested, "
      "(SELECT coalesce(legacy_id, '') FROM events WHERE order_id = o.id AND what = 'purged' "
      " ORDER BY legacy_id IS NULL, number DESC LIMIT 1) AS purged_id "
      "FROM orders o WHERE id > $1 AND id <= $2";
  const std::int64_t total = connection.number("SELECT count(*) FROM orders");
  std::int64_t done = 0;
  std::int64_t next_report = 0;
  OrderId after = kBeforeAnyId;
  while (const auto last = end_of_page(connection, after)) {
    if (done >= next_report) {
      on_progress(fmt::format("converting the orders: {} of {} are done", done, total));
      next_report += kOrdersPerReport;
    }
    std::vector<ConvertedOrder> page;
    connection.query(kSelectPage, {after, *last},
                     [&](const sql::Row& row) { page.push_back(convert_order(row, keys)); });
    for (const ConvertedOrder& order : page) {
      connection.send("UPDATE orders SET notes = $2, request = $3, answer = $4 WHERE id = $1",
                      {order.id, sql::Blob{order.notes}, sql::blob_or_null(order.request),
                       sql::blob_or_null(order.answer)});
    }
    after = *last;
    done += std::ssize(page);
  }
}

}  // namespace

void convert_format_1(sql::Connection& connection, const KeySource& keys, const OnProgress& on_progress) {
  connection.run_script(
      "CREATE TABLE refolded (id BIGINT PRIMARY KEY, name TEXT NOT NULL, version BIGINT NOT NULL);"
      "CREATE TABLE contested (id BIGINT PRIMARY KEY)");
  on_progress("folding the references anew");
  take_out_refolded_fences(connection);
  put_back_refolded_fences(connection);
  convert_orders(connection, keys ? keys() : std::nullopt, on_progress);
  connection.run_script("DROP TABLE refolded; DROP TABLE contested");
  if (read_fact(connection, "awaits_import"))
    write_fact(connection, "unchecked_restore", read_fact(connection, fact::kRestoredAt));
}

}  // namespace order_proxy::db

#include "db/ledger/late_indexes.hpp"

#include <limits>

#include "db/drivers/engine.hpp"
#include "db/ledger/rows.hpp"
#include "db/ledger/sealing.hpp"
#include "db/migrations/schema.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy::db {
namespace {

constexpr char kOfKey = 'k';
constexpr char kOfLegacyId = 'l';
constexpr OrderId kAboveEveryId = std::numeric_limits<OrderId>::max();

/// A tail begins only at an order this young, or else it would take in every order since.
constexpr Duration kOldestStartOfTail = std::chrono::minutes{1};

/// Sorts as the key does, and is short enough to need no allocation. The consumer's hash keeps the entries
/// apart when many consumers use one key.
std::string hint_of(std::string_view key, std::string_view consumer) {
  constexpr std::size_t kBytesOfEach = 7;
  std::string hint(1, kOfKey);
  hint += key.substr(0, kBytesOfEach);
  for (std::size_t hash = std::hash<std::string_view>()(consumer), n = 0; n < kBytesOfEach; ++n, hash >>= 8U)
    hint += static_cast<char>(hash);
  return hint;
}

void file_keys(sql::Connection& connection, OrderId first, OrderId last) {
  connection.send(
      "INSERT INTO filed_keys SELECT key, consumer, resource, order_id FROM bindings "
      "WHERE order_id BETWEEN $1 AND $2 ON CONFLICT DO NOTHING",
      {first, last});
}

void file_legacy_ids(sql::Connection& connection, OrderId first, OrderId last) {
  connection.send(
      "INSERT INTO filed_legacy_ids SELECT legacy_id, id FROM orders "
      "WHERE id BETWEEN $1 AND $2 AND legacy_id IS NOT NULL ON CONFLICT DO NOTHING",
      {first, last});
}

void write_start_of_tail(sql::Connection& connection, OrderId order) {
  const std::string text = std::to_string(order);
  write_fact(connection, fact::kUnfiledFrom,
             order != kAboveEveryId ? std::optional<std::string_view>(text) : std::nullopt);
}

}  // namespace

void LateIndexes::start(sql::Connection& connection) {
  files_late_ = !connection.engine().is_shared();
  const OrderId first = start_of_tail(connection);
  if (first == kAboveEveryId) return;
  // A shared ledger has a tail if it was copied from a file.
  if (!files_late_) {
    sql::Transaction transaction(connection, sql::Access::write);
    file_tail(connection);
    return transaction.commit();
  }
  unfiled_ = read_entries(connection, first, kAboveEveryId);
}

std::set<LateIndexes::Entry> LateIndexes::read_entries(sql::Connection& connection, OrderId first,
                                                       OrderId last) {
  std::set<Entry> entries;
  connection.query(
      "SELECT key, consumer, order_id FROM bindings WHERE order_id BETWEEN $1 AND $2", {first, last},
      [&](const sql::Row& row) { entries.emplace(hint_of(row.bytes(0), row.bytes(1)), row.integer(2)); });
  connection.query(
      "SELECT legacy_id, id FROM orders WHERE id BETWEEN $1 AND $2 AND legacy_id IS NOT NULL AND consumer <> "
      "''",
      {first, last},
      [&](const sql::Row& row) { entries.emplace(kOfLegacyId + row.text(0), row.integer(1)); });
  return entries;
}

void LateIndexes::send_for_binding(sql::Connection& connection, const ResourceName& resource,
                                   const ConsumerId& consumer, const Digest& key,
                                   const sql::OnRow& on_row) const {
  const sql::Blob bytes{bytes_of(key)};
  bool is_in_tail = false;
  const std::string hint = hint_of(bytes.bytes, consumer.text);
  for (auto entry = unfiled_.lower_bound({hint, 0}); entry != unfiled_.end() && entry->first == hint;
       ++entry) {
    connection.query(
        "SELECT payload, order_id FROM bindings WHERE order_id = $1 AND key = $2 AND consumer = $3 AND "
        "resource = $4",
        {entry->second, bytes, consumer.text, resource.text}, [&](const sql::Row& row) {
          is_in_tail = true;
          on_row(row);
        });
  }
  if (is_in_tail) return;
  connection.send(
      "SELECT b.payload, b.order_id FROM filed_keys k CROSS JOIN bindings b "
      "WHERE k.key = $1 AND k.consumer = $2 AND k.resource = $3 "
      "AND b.order_id = k.order_id AND b.key = k.key AND b.consumer = k.consumer",
      {bytes, consumer.text, resource.text}, on_row);
}

void LateIndexes::begin(sql::Connection& connection) {
  if (!files_late_) return;
  // A transaction that reported a failure may have landed all the same, so its rows decide.
  for (const Entry& entry : uncommitted_) {
    if (!read_entries(connection, entry.second, entry.second).contains(entry)) unfiled_.erase(entry);
  }
  uncommitted_.clear();
  unfiled_from_ = read_number(connection, fact::kUnfiledFrom);
}

void LateIndexes::bind(sql::Connection& connection, const ResourceName& resource, const KeyBinding& binding) {
  const sql::Blob key{bytes_of(binding.key)};
  connection.send(
      "INSERT INTO bindings VALUES ($1, $2, $3, $4, $5)",
      {binding.order, key, binding.consumer.text, resource.text, sql::Blob{bytes_of(binding.payload)}});
  if (defers(connection, binding.order)) {
    unfiled_.insert(uncommitted_.emplace_back(hint_of(key.bytes, binding.consumer.text), binding.order));
  } else {
    connection.send("INSERT INTO filed_keys VALUES ($1, $2, $3, $4)",
                    {key, binding.consumer.text, resource.text, binding.order});
  }
}

void LateIndexes::unbind_all(sql::Connection& connection, OrderId order) {
  connection.send(
      "DELETE FROM filed_keys WHERE order_id = $1 AND key IN (SELECT key FROM bindings WHERE order_id = $1) "
      "AND consumer IN (SELECT consumer FROM bindings WHERE order_id = $1)",
      {order});
  connection.send("DELETE FROM bindings WHERE order_id = $1", {order});
}

void LateIndexes::follow_legacy_id(sql::Connection& connection, const Order* before, const Order* after) {
  const std::string_view old_id = before != nullptr ? std::string_view(before->legacy_id) : "";
  const std::string_view new_id = after != nullptr ? std::string_view(after->legacy_id) : "";
  if (old_id == new_id) return;
  if (before != nullptr && !old_id.empty())
    connection.send("DELETE FROM filed_legacy_ids WHERE legacy_id = $1 AND order_id = $2",
                    {old_id, before->id});
  if (after == nullptr || new_id.empty()) return;
  if (!after->is_import() && defers(connection, after->id)) {
    unfiled_.insert(uncommitted_.emplace_back(kOfLegacyId + after->legacy_id, after->id));
  } else {
    connection.send("INSERT INTO filed_legacy_ids VALUES ($1, $2) ON CONFLICT DO NOTHING",
                    {new_id, after->id});
  }
}

bool LateIndexes::defers(sql::Connection& connection, OrderId order) {
  if (!files_late_) return false;
  if (!unfiled_from_ && order >= first_order_id(wall_clock() - kOldestStartOfTail)) {
    write_start_of_tail(connection, order);
    unfiled_from_ = order;
  }
  return unfiled_from_ && order >= *unfiled_from_;
}

void LateIndexes::file_slice(sql::Connection& connection) {
  const auto first = unfiled_.size() <= kSlice ? unfiled_.begin() : unfiled_.lower_bound(next_);
  auto end = first;
  sql::Transaction transaction(connection, sql::Access::write);
  for (std::size_t n = 0; n < kSlice && end != unfiled_.end(); ++n, ++end)
    (end->first.front() == kOfKey ? file_keys : file_legacy_ids)(connection, end->second, end->second);

  // At the end of a sweep, the entries that are left came after the sweep had passed their place.
  const bool ends_sweep = end == unfiled_.end();
  if (ends_sweep) {
    OrderId oldest = kAboveEveryId;
    for (auto entry = unfiled_.begin(); entry != first; ++entry) oldest = std::min(oldest, entry->second);
    write_start_of_tail(connection, oldest);
  }
  transaction.commit();
  next_ = ends_sweep ? Entry{} : *end;
  unfiled_.erase(first, end);
}

OrderId start_of_tail(sql::Connection& connection) {
  return read_number(connection, fact::kUnfiledFrom).value_or(kAboveEveryId);
}

void file_tail(sql::Connection& connection) {
  const OrderId first = start_of_tail(connection);
  file_keys(connection, first, kAboveEveryId);
  file_legacy_ids(connection, first, kAboveEveryId);
  write_start_of_tail(connection, kAboveEveryId);
}

}  // namespace order_proxy::db

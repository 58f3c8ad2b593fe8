#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/drivers/sql.hpp"
#include "order_proxy/order.hpp"

namespace order_proxy::db {

/// Keeps the tables `filed_keys` and `filed_legacy_ids`, which find an order by its idempotency key and by
/// the legacy's id.
///
/// Both values are random, so each order would change a page of each table that no other order of its batch
/// shares. The one service of a ledger that is not shared therefore files them late: it collects entries in
/// memory, and writes them in sorted slices, several to a page. Every other writer files them at once.
///
/// Invariant: every entry of an order whose id is below the fact `unfiled_from` is filed, and without that
/// fact every entry is. The later orders are the *tail*. A search reads the tail too, and a service that
/// starts reads the tail into memory, so a crash loses no entry.
class LateIndexes {
 public:
  /// For a service, before it looks up a key.
  void start(sql::Connection& connection);

  /// Sends for the `payload` and `order_id` of the key's binding, if it has one.
  void send_for_binding(sql::Connection& connection, const ResourceName& resource, const ConsumerId& consumer,
                        const Digest& key, const sql::OnRow& on_row) const;

  // These work within the caller's write transaction, which must call `begin` first and `committed` last.

  void begin(sql::Connection& connection);
  void bind(sql::Connection& connection, const ResourceName& resource, const KeyBinding& binding);
  static void unbind_all(sql::Connection& connection, OrderId order);
  /// `before` is null for a new order, and `after` for one that is removed.
  void follow_legacy_id(sql::Connection& connection, const Order* before, const Order* after);
  void committed() { uncommitted_.clear(); }

  /// How many entries make a slice, and how many may wait in memory. A longer wait puts more on each page.
  static constexpr std::size_t kSlice = 2048;
  static constexpr std::size_t kMostUnfiled = 100'000;

  [[nodiscard]] std::size_t unfiled() const { return unfiled_.size(); }
  /// Files the next slice, in a transaction of its own.
  void file_slice(sql::Connection& connection);

 private:
  /// A letter for the table and then the value, with the order. An entry is only a hint, which is checked
  /// against the order's rows when it is used.
  using Entry = std::pair<std::string, OrderId>;

  static std::set<Entry> read_entries(sql::Connection& connection, OrderId first, OrderId last);
  bool defers(sql::Connection& connection, OrderId order);

  bool files_late_ = false;
  std::optional<OrderId> unfiled_from_;  ///< The fact, as the open transaction has it.
  std::set<Entry> unfiled_;
  /// The entries of the open transaction, or of one that failed. On a full disk those would pile up.
  std::vector<Entry> uncommitted_;
  Entry next_;  ///< Where the next slice begins.
};

/// The id at which the tail begins. Without a tail, it is above every order's.
OrderId start_of_tail(sql::Connection& connection);

/// Files the whole tail, within the caller's transaction. No service may be filing late.
void file_tail(sql::Connection& connection);

}  // namespace order_proxy::db

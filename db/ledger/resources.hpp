#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/drivers/sql.hpp"
#include "order_proxy/order.hpp"
#include "util/document/shape.hpp"

// The table `resources` has a row for `order`, and for every other resource that has been served or imported.
// No row is ever removed. Each function works within the caller's transaction.

namespace order_proxy::db {

/// The settings with which a resource was last served.
struct Serving {
  std::string route;    ///< `Policy::route`. Empty if the resource has never been served.
  std::string reading;  ///< The settings that find the reference in an order's body. Empty if not known.
  bool has_lookup = false;
  Scope scope = Scope::global;

  /// `Reference::joints` of the resource's orders, by `reading`.
  [[nodiscard]] std::size_t joints() const;
};

/// For `Serving::reading`: the settings as flags.
std::string reading_of(const OrderShape& shape);

struct ResourceRow {
  ResourceName name;
  bool is_served = false;  ///< The service that started last has it in its settings.
  Serving serving;
  std::optional<std::string> pause;    ///< While no new call may go out: who paused, when and why, as JSON.
  bool is_never_imported = false;      ///< It is new, and its first import may be empty.
  bool awaits_import = false;          ///< `Loaded::awaits_import`.
  bool has_unchecked_restore = false;  ///< No import has yet held its restored orders against the legacy's.
};

/// A consumer as one resource knows it. Each has a queue of its own, and may be a stranger.
using Customer = std::pair<ResourceName, ConsumerId>;

/// In the order of their names.
std::vector<ResourceRow> read_resources(sql::Connection& connection);
/// A resource without a row comes back as one that has never been served.
ResourceRow read_resource(sql::Connection& connection, const ResourceName& name);
/// The resources that are served. If the ledger has never been served, there are none.
std::vector<ResourceName> served_resources(sql::Connection& connection);

/// The fence, without a prefix, of a reference that an operator has typed and that was folded as one text.
/// It is another if the ledger has that reference in parts, each of which has lost its surrounding spaces.
FenceName fence_meant(sql::Connection& connection, const FenceName& typed,
                      const std::optional<ResourceName>& resource);

/// A transaction that may change several rows calls this first, so that no two of them deadlock.
void lock_resources(sql::Connection& connection);
/// Gives the resource a row, unless it has one.
void add_resource(sql::Connection& connection, const ResourceName& name);
/// No value records that the resource is served no more.
void note_serving(sql::Connection& connection, const ResourceName& name,
                  const std::optional<Serving>& serving);

/// What a ledger has lost, and so which of its resources must await an import that has rows.
enum class Loss {
  latest_orders,  ///< Those without a lookup.
  whole_ledger,   ///< All.
  since_backup,   ///< All, and the import checks the restored orders.
};
void hold_until_import(sql::Connection& connection, Loss loss);
/// For one resource, whose first import may still be empty if it is new.
void await_import(sql::Connection& connection, const ResourceName& name);
void note_import(sql::Connection& connection, const ResourceName& name);

/// The orders of the resource that a service still has to work on, or that await a verdict.
std::int64_t count_unfinished_orders(sql::Connection& connection, const ResourceName& name);
/// Whether one of the resource's imports lacks the parts that its references have, or may be under another
/// fence than those parts give it.
bool has_misread_imports(sql::Connection& connection, const ResourceName& name, std::size_t joints);
/// Whether a consumer has placed an order of the resource that exists, or may yet.
bool has_live_orders(sql::Connection& connection, const ResourceName& name);

}  // namespace order_proxy::db

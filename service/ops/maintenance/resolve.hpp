#pragma once

#include "db/reports/filter.hpp"
#include "ops/maintenance/amending.hpp"
#include "ops/maintenance/inspector.hpp"

namespace order_proxy::maintenance {

/// What an operator says of one or more orders.
struct Resolution {
  /// Without a `seen_version`, it is held to each order as `resolve` is given it.
  protocol::Resolve said;
  std::string by;
  bool is_unchecked = false;  ///< The operator overrules the lookup.
};

struct Resolved {
  Order order;  ///< As it is afterwards, without its secrets.
  std::optional<std::string> refusal;
};

struct ResolvedPart {
  std::vector<Resolved> resolved;  ///< For the first of the orders, and for one at least.
  bool gave_up = false;            ///< The lookup kept failing, so the last orders were refused unasked.
};

/// How long a verdict waits for the lookup.
inline constexpr Duration kTimeToCheck = std::chrono::seconds{5};

/// The filter for one verdict on many orders: the stuck ones among those that match. Throws
/// `std::invalid_argument` for what cannot be meant.
reports::Filter stuck_among(reports::Filter filter, const Resolution& resolution);

/// Gives the verdict on these orders of one resource, as `list` or `show` found them. The service
/// acts on it by itself. If the ledger is served with a lookup, a verdict that `inspector` cannot check is
/// refused.
/// It stops after a few seconds of lookups, so that no check grows old and the caller can show its progress.
ResolvedPart resolve(sql::Connection& reader, db::Writer& writer, std::span<const Order> orders,
                     const Resolution& resolution, Inspector* inspector);

}  // namespace order_proxy::maintenance

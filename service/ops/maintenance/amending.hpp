#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/protocol/amend.hpp"
#include "db/ledger/store.hpp"
#include "ops/reports/filter.hpp"

// The one way in which anything but the coordinator changes an order: load the fence, ask the protocol,
// commit against the version, and start over if somebody else was first.

namespace order_proxy::maintenance {

struct Change {
  FenceName fence;
  protocol::Amendment amendment;
};

struct Amended {
  bool changed = false;
  std::optional<std::string> refusal;  ///< The protocol's reason, or the damage to the fence's record.
  std::vector<Order> orders;           ///< The fence afterwards.
};

/// `yielding` writes a few fences at a time and pauses in between, so that a service never waits long.
enum class Pace { yielding, alone };

/// One result per change. If the ledger fails this throws `sql::Error`, and earlier changes stand.
std::vector<Amended> amend(db::Store& store, std::span<const Change> changes, Pace pace = Pace::yielding);
/// The same, but throws if one is refused. Returns how many changed anything.
std::int64_t amend_all(db::Store& store, std::span<const Change> changes, Pace pace);

/// What an operator says of stuck orders.
struct Resolution {
  protocol::Resolve::Verdict verdict = protocol::Resolve::Verdict::retry;
  std::string legacy_id;  ///< For `exists`.
  std::string reason;
};

struct Resolved {
  Order order;  ///< As it is afterwards, without its secrets.
  std::optional<std::string> refusal;
};

/// The filter for one verdict on many orders: the stuck ones among those that match. Throws
/// `std::invalid_argument` for what cannot be meant.
reports::Filter stuck_among(reports::Filter filter, const Resolution& resolution);

/// Gives the verdict on each of these orders, as `list` or `show` found them. The service acts on it by
/// itself.
std::vector<Resolved> resolve(db::Store& store, std::span<const Order> orders, const Resolution& resolution);

}  // namespace order_proxy::maintenance

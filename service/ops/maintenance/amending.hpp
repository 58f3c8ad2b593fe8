#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/protocol/amend.hpp"
#include "db/ledger/writer.hpp"

// The one way in which anything but the coordinator changes an order: load the fence, ask the protocol,
// commit against the version, and start over if somebody else was first.

namespace order_proxy::maintenance {

struct Change {
  FenceName fence;
  protocol::Amendment amendment;
  std::string by;  ///< The operator, for the audit trail. Empty for the service's own housekeeping.
};

struct Amended {
  bool changed = false;
  std::optional<std::string> refusal;  ///< The protocol's reason, or the damage to the fence's record.
  std::vector<Order> orders;           ///< The fence afterwards.
};

/// One result per change. If the ledger fails this throws `sql::Error`, and earlier changes stand.
std::vector<Amended> amend(db::Writer& writer, std::span<const Change> changes);
/// The same, but throws if one is refused. Returns how many changed anything.
std::int64_t amend_all(db::Writer& writer, std::span<const Change> changes);

/// Throws `std::invalid_argument` unless the reason is fit for the audit trail.
void check_reason(std::string_view reason);

}  // namespace order_proxy::maintenance

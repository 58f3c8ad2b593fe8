#pragma once

#include <string>
#include <variant>

#include "order_proxy/legacy.hpp"

// The changes that an operator or housekeeping may ask for. amend.hpp makes them.

namespace order_proxy::protocol {

/// An operator's word on a stuck order, or that a confirmed order is gone, or that an earlier verdict was
/// wrong.
struct Resolve {
  enum class Verdict { retry, gone, exists };

  OrderId order = 0;
  Verdict verdict = Verdict::retry;
  std::string legacy_id;  ///< For `exists`.
  std::string reason;

  // What the operator had seen. The verdict is refused if the order has changed since.
  std::optional<std::string> seen_version;
  std::optional<WallTime> seen_at;

  /// The orders under any fence that have or had `legacy_id`.
  std::vector<Order> orders_with_id;
  /// What the legacy has just said of the reference. It is set if the verdict is to be checked, which is
  /// wherever there is a lookup, unless the operator waives that. Any meaning but `found` and `absent` comes
  /// with a cause, and refuses the verdict.
  std::optional<CallResult> lookup;
  Duration settle{};  ///< `--settle`, where there is such a result.
};

/// An operator removes the stored answer of a settled order.
struct Erase {
  OrderId order = 0;
  std::string reason;
  bool has_error_texts = false;  ///< The caller removes those, and the order records it.
};

/// A reference that exists at the legacy, whoever made it.
struct Import {
  Reference reference;
  std::string legacy_id;
};

/// The ledger has been put back to an earlier time.
struct Restore {};

/// After a restore, a dump of the legacy lacks this confirmed order, or lists it under another id.
struct Missing {
  OrderId order = 0;
};

/// Retention: forget what has been settled since before this time.
struct Expire {
  WallTime before;
};

using Amendment = std::variant<Resolve, Erase, Import, Restore, Missing, Expire>;

}  // namespace order_proxy::protocol

template <>
inline constexpr auto order_proxy::kNames<order_proxy::protocol::Resolve::Verdict> =
    std::to_array<std::string_view>({"retry", "gone", "exists"});

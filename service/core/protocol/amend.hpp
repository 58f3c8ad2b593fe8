#pragma once

#include <string>
#include <variant>

#include "core/protocol/step.hpp"

// Changes that come from an operator or from housekeeping. They call nobody and answer nobody: the caller
// commits the step, and the running service finds what is left to do.

namespace order_proxy::protocol {

/// An operator's word on a stuck order.
struct Resolve {
  enum class Verdict { retry, gone, exists };

  OrderId order = 0;
  Verdict verdict = Verdict::retry;
  std::string legacy_id;  ///< For `exists`.
  std::string reason;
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

using Amendment = std::variant<Resolve, Import, Restore, Missing, Expire>;

struct Refusal {
  std::string reason;
};

/// The step may change nothing, as when a reference is imported twice. `fresh_id` is for an import.
std::variant<Step, Refusal> amend(Loaded loaded, const Amendment& amendment, WallTime wall, OrderId fresh_id);

}  // namespace order_proxy::protocol

template <>
inline constexpr auto order_proxy::kNames<order_proxy::protocol::Resolve::Verdict> =
    std::to_array<std::string_view>({"retry", "gone", "exists"});

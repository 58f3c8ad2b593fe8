#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "config/settings.hpp"

namespace order_proxy {

/// One setting: a flag `--name`, a variable `ORDER_PROXY_NAME` and a TOML entry `name`.
struct Declaration {
  /// The shape of the value, and how to store it. `store` throws with what it expected.
  struct Value {
    std::string_view shape;  ///< Empty for a switch.
    std::function<void(Settings&, const std::string&)> store;
    bool repeats = false;
  };
  enum class Change { on_restart, on_reload };

  std::string_view group;
  std::string_view name;
  std::string_view fallback;  ///< The default, as a user would write it.
  Change change;
  Value value;
  std::string_view help;
};

std::span<const Declaration> declarations();

}  // namespace order_proxy

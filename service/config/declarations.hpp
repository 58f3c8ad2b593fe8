#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "config/config.hpp"

namespace order_proxy {

/// One setting: a flag `--name`, a variable `ORDER_PROXY_NAME` and a TOML entry `name`.
struct Declaration {
  /// Parses what was written into its member of the target. Throws with what it expected.
  template <class Target>
  using Store = std::function<void(Target&, const std::vector<std::string>&)>;

  /// What follows from the member that holds the setting.
  struct Value {
    std::string_view shape;  ///< Empty for a switch.
    /// The alternative is the setting's level: one value for the process, or one for each resource.
    std::variant<Store<Config>, Store<Resource>> store;
    std::string fallback;  ///< The default, as `--help` shows it.
    bool repeats = false;
  };
  enum class Change { on_restart, on_reload };

  std::string_view group;
  std::string_view name;
  Change change;
  Value value;
  std::string_view help;

  [[nodiscard]] bool is_of_resource() const { return std::holds_alternative<Store<Resource>>(value.store); }
};

std::span<const Declaration> declarations();
/// Null if no setting has this name.
const Declaration* find_declaration(std::string_view name);

}  // namespace order_proxy

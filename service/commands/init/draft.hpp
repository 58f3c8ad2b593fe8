#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/config.hpp"

namespace order_proxy::probing {

/// A setting that a probe has found.
struct Setting {
  std::string name;  ///< Such as `lookup-url`, or `lookup.total` for an entry of a table.
  /// As flags would give them. For an entry of a table there is one, in TOML: the value, or one more element
  /// of `answers` or `skip`.
  std::vector<std::string> values;
  std::string why;  ///< Whole sentences. They become a comment, or the reason in a report.

  /// Tells the operator how to write this setting.
  [[nodiscard]] std::string instruction() const;
};

/// The settings of one resource: what the operator gave, which is never changed, and what probes have found.
class Draft {
 public:
  /// If `may_be_new`, the settings need not know the resource yet.
  Draft(const Written& flags, const std::optional<std::string>& resource, bool may_be_new);

  [[nodiscard]] bool is_given(std::string_view name) const;
  /// Whether this flag was given or has been found.
  [[nodiscard]] bool has(std::string_view name) const { return sources_.written.contains(name); }
  /// Does nothing if the operator gave this setting. An element of a list goes after those that were given,
  /// and before those that were found earlier.
  Draft& set(const Setting& setting);
  [[nodiscard]] Draft with(const Setting& setting) const { return Draft(*this).set(setting); }

  /// As `serve` would have them. Until a lookup is known, a guess stands in for it.
  [[nodiscard]] Config config() const;
  [[nodiscard]] Resource resource() const { return config().only_resource(); }
  /// The text of a settings file, with `questions` as comments after the flags.
  [[nodiscard]] std::string toml(const std::vector<std::string>& warnings,
                                 const std::vector<Setting>& questions) const;

 private:
  /// The value of an entry in [create], [lookup], [delete] or [credential], or one element of its list.
  struct Element {
    std::string toml;
    std::string why;  ///< Empty if the operator gave it.
  };

  [[nodiscard]] std::string flags_toml(bool is_of_resource) const;
  [[nodiscard]] std::string tables_toml(std::string_view prefix) const;

  Sources sources_;
  bool is_named_ = false;                                     ///< The settings stand under [resource.NAME].
  std::map<std::string, std::string, std::less<>> comments_;  ///< Of each flag that was found.
  std::map<std::string, std::vector<Element>, std::less<>> entries_;  ///< By `table.name`.
};

}  // namespace order_proxy::probing

#pragma once

#include <map>
#include <string>
#include <vector>

#include "commands/init/trial.hpp"
#include "config/config.hpp"

namespace order_proxy::probing {

/// The settings that `init` is writing. What the operator gave is never changed.
class Draft {
 public:
  explicit Draft(Sources given) : sources_(std::move(given)) {}

  [[nodiscard]] bool is_given(std::string_view name) const;
  /// Does nothing if the operator gave this setting. `why` becomes a comment.
  Draft& set(const std::string& name, std::string value, std::string why = "");
  void describe_create(AnswerRule rule) { sources_.dialect.create_answers.push_back(std::move(rule)); }

  /// As `serve` would have them. Until a lookup is known, there is none.
  [[nodiscard]] Config config() const;
  [[nodiscard]] std::string toml(const Findings& findings, const std::vector<std::string>& warnings) const;

 private:
  Sources sources_;
  std::map<std::string, std::string, std::less<>> comments_;  ///< Of each setting that was found.
};

}  // namespace order_proxy::probing

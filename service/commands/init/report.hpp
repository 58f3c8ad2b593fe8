#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "order_proxy/legacy.hpp"

namespace order_proxy::probing {

/// Tells the operator how each step went, as it happens.
class Report {
 public:
  explicit Report(std::FILE* stream) : stream_(stream) {}

  void ok(std::string_view step, std::string_view what);
  /// The settings are safe, but some orders will need an operator or be refused.
  void warn(std::string_view step, const std::string& what);
  /// The settings must not be served with. `advice` names the next thing to try. Returns false.
  bool wrong(std::string_view step, std::string_view advice);
  /// The same, with the answer that shows it.
  bool wrong(std::string_view step, const CallResult& result, std::string_view advice);
  /// `ok` or `wrong`. Returns `is_good`.
  bool expect(std::string_view step, const CallResult& result, bool is_good, std::string_view advice);
  void say(std::string_view text);

  [[nodiscard]] bool is_well() const { return is_well_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void line(std::string_view mark, std::string_view step, std::string_view text);

  std::FILE* stream_;
  bool is_well_ = true;
  std::vector<std::string> warnings_;
};

/// Such as "201 in 12 ms, which means created".
std::string outcome_of(const CallResult& result);
/// The start of the answer's body, on one line.
std::string excerpt_of(const CallResult& result);

}  // namespace order_proxy::probing

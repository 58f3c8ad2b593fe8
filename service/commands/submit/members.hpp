#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace order_proxy::submit {

/// The members of a JSON object, each with its bytes unchanged. Any other text has none. It borrows the text.
class Members {
 public:
  explicit Members(std::string_view json);

  /// As it is written; empty if it is missing or null.
  [[nodiscard]] std::string_view raw(std::string_view name) const;
  /// Empty, or 0, if it is anything else.
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] std::int64_t count(std::string_view name) const;

 private:
  std::map<std::string, std::string_view, std::less<>> values_;
};

}  // namespace order_proxy::submit

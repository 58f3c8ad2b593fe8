#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "util/json/reader.hpp"

namespace order_proxy {

/// Follows several pointers down a body, one step at a time. The pointers must outlive it.
class Trail {
 public:
  Trail() = default;
  explicit Trail(std::span<const JsonPointer> pointers) {
    for (const JsonPointer& pointer : pointers) take(pointer.steps);
  }

  /// Whether a pointer names this value, or a value that holds it.
  [[nodiscard]] bool has_arrived() const { return has_arrived_; }

  [[nodiscard]] Trail into(std::string_view name) const {
    Trail inner;
    inner.has_arrived_ = has_arrived_;
    for (const auto rest : rests_) {
      if (rest.front() == name) inner.take(rest.subspan(1));
    }
    return inner;
  }

 private:
  void take(std::span<const std::string> rest) {
    has_arrived_ = has_arrived_ || rest.empty();
    if (!rest.empty()) rests_.push_back(rest);
  }

  std::vector<std::span<const std::string>> rests_;
  bool has_arrived_ = false;
};

}  // namespace order_proxy

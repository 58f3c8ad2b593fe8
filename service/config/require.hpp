#pragma once

#include <fmt/format.h>

#include <functional>
#include <stdexcept>
#include <string>

namespace order_proxy {

/// Throws this message, unless the condition holds.
inline void require(bool holds, const std::string& message) {
  if (!holds) throw std::runtime_error(message);
}

/// Runs `action`, and puts `place`, such as a setting's name, before whatever it throws.
inline void naming(std::string_view place, const std::function<void()>& action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{} {}", place, error.what()));
  }
}

}  // namespace order_proxy

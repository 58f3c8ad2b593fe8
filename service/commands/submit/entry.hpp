#pragma once

#include <cstdint>
#include <string>

#include "util/document/shape.hpp"

namespace order_proxy::submit {

inline constexpr std::size_t kLargestOrder = 64U << 20U;
inline constexpr std::string_view kBlanks = " \t\r\n";

/// What stands in the input where an order should.
struct Entry {
  std::int64_t number = 0;  ///< From 1. Blank lines do not count.
  std::int64_t line = 0;    ///< Where it begins.
  std::string file;         ///< Its name, if the input is a folder.
  BodyFormat format = BodyFormat::json;
  std::string bytes;
  std::string flaw;  ///< Why it could not be cut out whole.
};

}  // namespace order_proxy::submit

#pragma once

#include <string>
#include <vector>

#include "util/json/reader.hpp"

namespace order_proxy {

enum class BodyFormat { json, xml, form };
template <>
inline constexpr auto kNames<BodyFormat> = std::to_array<std::string_view>({"json", "xml", "form"});

/// For a body that comes without a Content-Type.
inline const char* usual_content_type(BodyFormat format) {
  constexpr std::array kTypes{"application/json", "application/xml", "application/x-www-form-urlencoded"};
  return kTypes.at(static_cast<std::size_t>(format));
}

/// A value that a body must have at a pointer.
struct PointedValue {
  JsonPointer pointer;
  std::string json;  ///< The value, written as JSON whatever the format of the body is.

  bool operator==(const PointedValue&) const = default;
};

/// What the body of an order looks like. Each member holds the setting of the same name.
struct OrderShape {
  BodyFormat format = BodyFormat::json;
  std::vector<JsonPointer> reference;  ///< One pointer for each part of the reference.
  std::vector<PointedValue> only;
  std::vector<JsonPointer> ignore;
  std::size_t reference_length = 255;  ///< Of one part, in characters.
};

}  // namespace order_proxy

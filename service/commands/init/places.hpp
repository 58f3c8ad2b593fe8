#pragma once

#include <optional>
#include <string>
#include <vector>

#include "order_proxy/legacy.hpp"
#include "util/document/shape.hpp"

// Where values stand in a body whose shape is not known yet.

namespace order_proxy::probing {

/// A value that holds no other values, and where it stands.
struct Place {
  std::string pointer;
  std::string column;  ///< The pointer without the indexes of arrays, which the records of a list share.
  std::string name;    ///< The last step of `column`.
  std::string value;   ///< What a string says, or else the JSON text.
  std::string json;    ///< The value as JSON, whatever the format of the body is.
  /// The outermost JSON array that the value is in, if any, and the pointer to the value from its element.
  std::optional<std::string> list;
  std::string in_element;
};
using Places = std::vector<Place>;

/// All places in a body, those nearest the top first. There are none if the body is not of this format.
Places places_in(std::string_view body, BodyFormat format);
Places places_in(const CallResult& result);
/// With pointers that start at the record's members, as `--lookup-id` does.
Places places_in(const Record& record);

/// Whether one of the places has this value at this pointer.
bool has_place(const Places& places, const Place& wanted);

/// The status and the form of a body, without the values that differ from one answer to the next.
std::string shape_of(const CallResult& result);

}  // namespace order_proxy::probing

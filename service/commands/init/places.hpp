#pragma once

#include <optional>
#include <string>
#include <vector>

#include "order_proxy/legacy.hpp"

// Where values stand in an answer whose shape is not known yet.

namespace order_proxy::probing {

/// A string, an integer, true or false, and where it stands. Pointers are JSON Pointers.
struct Place {
  std::string pointer;
  std::string name;   ///< The pointer's last step.
  std::string value;  ///< What a string says, or else the JSON text.
  bool is_boolean = false;
  /// The outermost array that it is in, if any, and the pointer to it from its element of that array.
  std::optional<std::string> list;
  std::string in_element;
};

/// All places in a JSON text, those nearest the top first. None if it is not JSON.
std::vector<Place> places_in(std::string_view json);
std::vector<Place> places_in(const CallResult& result);

/// Whether the answer is a 2xx that shows the order with this reference, and no other order beside it.
bool shows_only(const CallResult& result, const Reference& reference);

}  // namespace order_proxy::probing

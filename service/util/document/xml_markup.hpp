#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "util/document/xml.hpp"

namespace order_proxy {

/// Why pugixml must not be given this text, if it must not. pugixml has no limits, and forgives what other
/// parsers refuse or read differently: an unknown entity stays text, `&#0;` cuts a value short, and a `<` may
/// stand in an attribute.
std::optional<std::string> flaw_of_markup(std::string_view text, XmlNode::Doctype doctype);

}  // namespace order_proxy

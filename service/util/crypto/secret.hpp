#pragma once

#include <optional>
#include <string>

#include "order_proxy/values.hpp"

namespace order_proxy {

struct GivenSecret {
  Secret text;         ///< Without the white space around it.
  std::string source;  ///< The variable or the file, for a message about the text.
};

/// The value of `variable`, or the content of the file that `variable` + `_FILE` names. Throws if both are
/// set, or if the file cannot be read.
std::optional<GivenSecret> secret_from_environment(const std::string& variable);

/// Such a URL may not stand in a flag, where `ps` would show it.
bool holds_password(std::string_view value);

}  // namespace order_proxy

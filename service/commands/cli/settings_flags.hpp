#pragma once

#include <functional>

#include "commands/cli/command.hpp"
#include "config/config.hpp"

namespace order_proxy {

/// Gives a command a flag for every setting. Once it is parsed, the result tells which were given.
std::function<Written()> add_settings_flags(Command& command);

}  // namespace order_proxy

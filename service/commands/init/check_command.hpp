#pragma once

#include "commands/cli/command.hpp"

namespace order_proxy {

/// `order-proxy check`, which takes the settings of `serve` and calls the legacy just as that would.
void add_check_command(Command& program);

}  // namespace order_proxy

#pragma once

#include "commands/cli/command.hpp"

namespace order_proxy {

/// `order-proxy init`, which studies a legacy and writes its settings, and `order-proxy check`, which tries
/// given settings. Both call the legacy just as `serve` would.
void add_init_commands(Command& program);

}  // namespace order_proxy

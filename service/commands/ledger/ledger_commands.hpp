#pragma once

#include "commands/cli/command.hpp"

namespace order_proxy {

/// `order-proxy ledger ...`
void add_ledger_commands(Command& program);

}  // namespace order_proxy

#pragma once

#include "commands/cli/command.hpp"

namespace order_proxy {

void add_submit_command(Command& program);

}  // namespace order_proxy

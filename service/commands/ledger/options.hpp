#pragma once

#include <functional>

#include "commands/cli/command.hpp"
#include "commands/ledger/output.hpp"
#include "db/ledger/open.hpp"
#include "ops/reports/filter.hpp"

// Options that several commands share. Each function returns what reads its options once they are parsed.

namespace order_proxy::ledger_commands {

using Config = std::function<std::optional<std::string>()>;

Config add_config_option(Command& command);
/// With `--config`, unless the command has that already.
std::function<db::Location()> add_ledger_option(Command& command);
std::function<db::Location()> add_ledger_option(Command& command, const Config& config);
std::function<Format()> add_format_option(Command& command);
/// Every criterion but those named.
std::function<reports::Filter()> add_filter_options(Command& command,
                                                    std::initializer_list<std::string_view> except = {});

}  // namespace order_proxy::ledger_commands

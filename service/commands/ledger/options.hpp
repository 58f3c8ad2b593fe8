#pragma once

#include <functional>

#include "commands/cli/command.hpp"
#include "commands/ledger/output.hpp"
#include "config/config.hpp"
#include "db/ledger/open.hpp"
#include "ops/reports/criteria.hpp"

// Options that several commands share. Each function returns what reads its options once they are parsed.

namespace order_proxy::ledger_commands {

using ConfigPath = std::function<std::optional<std::string>()>;

ConfigPath add_config_option(Command& command);
/// With `--config`, unless the command has that already.
std::function<db::Location()> add_ledger_option(Command& command);
std::function<db::Location()> add_ledger_option(Command& command, const ConfigPath& config);
std::function<Format()> add_format_option(Command& command);
/// Who runs the command, for the audit trail: `--operator`, or else the login name.
std::function<std::string()> add_operator_option(Command& command);
std::function<std::string()> add_reason_option(Command& command);
/// For a command that has no filter. `help` says what the resource selects.
std::function<std::optional<ResourceName>()> add_resource_option(Command& command, const std::string& help);
/// The settings of `serve` for one resource, from its file and the environment. Throws if they are not whole.
Config settings_of_serve(const ConfigPath& config, const ResourceName& resource);
/// At most so many rows. A table has a default, and the other formats have none.
std::function<std::int64_t(Format)> add_limit_option(Command& command);
/// Every criterion but those named.
std::function<reports::Filter()> add_filter_options(Command& command,
                                                    std::initializer_list<std::string_view> except = {});

}  // namespace order_proxy::ledger_commands

#include "commands/ledger/options.hpp"

#include <fmt/format.h>

#include <map>

#include "config/sources.hpp"
#include "util/crypto/secret.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::ledger_commands {

Config add_config_option(Command& command) {
  return add_option(command, {"--config", "FILE", "The TOML file of serve, for what is not given here"});
}

std::function<db::Location()> add_ledger_option(Command& command) {
  return add_ledger_option(command, add_config_option(command));
}

std::function<db::Location()> add_ledger_option(Command& command, const Config& config) {
  const auto given = add_option(
      command, {"--ledger", "WHERE", "A SQLite file or a postgresql:// URL. Default: as for serve"});
  return [given, config] {
    if (holds_password(given().value_or(""))) {
      throw std::invalid_argument(
          "--ledger holds a password, which every user of this machine could read: set ORDER_PROXY_LEDGER "
          "instead");
    }
    const std::string where = given() ? *given() : find_setting("ledger", config()).front();
    if (where.empty()) throw std::invalid_argument("--ledger is empty");
    return db::locate(where);
  };
}

std::function<Format()> add_format_option(Command& command) {
  return [given = add_option(command, {"--format", "FORMAT", "table, jsonl or csv. Default: table"})] {
    const std::string name = given().value_or("table");
    if (const auto format = named<Format>(name)) return *format;
    throw std::invalid_argument(fmt::format("--format needs table, jsonl or csv, not '{}'", printable(name)));
  };
}

std::function<reports::Filter()> add_filter_options(Command& command,
                                                    std::initializer_list<std::string_view> except) {
  const auto given = std::make_shared<std::map<std::string_view, std::vector<std::string>>>();
  for (const reports::Criterion& criterion : reports::criteria()) {
    if (std::ranges::count(except, criterion.name) > 0) continue;
    command.option({fmt::format("--{}", criterion.name), std::string(criterion.shape),
                    std::string(criterion.help), "Which orders"},
                   (*given)[criterion.name], criterion.name == "state");
  }
  return [given] {
    reports::Filter filter;
    try {
      for (const auto& [name, values] : *given) {
        for (const std::string& value : values) reports::narrow(filter, name, value);
      }
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("--{}", error.what()));
    }
    return filter;
  };
}

}  // namespace order_proxy::ledger_commands

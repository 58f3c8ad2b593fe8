#include "commands/ledger/options.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <csignal>
#include <limits>
#include <map>

#include "config/sources.hpp"
#include "util/crypto/secret.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy::ledger_commands {

ConfigPath add_config_option(Command& command) {
  return add_option(command, {"--config", "FILE", "The TOML file of serve, for what is not given here"});
}

std::function<db::Location()> add_ledger_option(Command& command) {
  return add_ledger_option(command, add_config_option(command));
}

std::function<db::Location()> add_ledger_option(Command& command, const ConfigPath& config) {
  const auto given = add_option(
      command, {"--ledger", "WHERE", "A SQLite file or a postgresql:// URL. Default: as for serve"});
  const auto vouched = add_flag(
      command, {"--durable-storage", "", "Accept a PostgreSQL without fsync. Default: as for serve"});
  return [given, vouched, config] {
    if (holds_password(given().value_or(""))) {
      throw std::invalid_argument(
          "--ledger holds a password, which every user of this machine could read: set ORDER_PROXY_LEDGER "
          "instead");
    }
    const std::string where = given() ? *given() : find_setting("ledger", config()).front();
    if (where.empty()) throw std::invalid_argument("--ledger is empty");
    const std::string setting = find_setting("durable-storage", config()).front();
    return db::locate(where, {.has_durable_storage = vouched() || setting == "true" || setting == "1"});
  };
}

std::function<Format()> add_format_option(Command& command) {
  return [given = add_option(command,
                             {"--format", "FORMAT", "table, jsonl, csv or spreadsheet. Default: table"})] {
    const std::string name = given().value_or("table");
    if (const auto format = named<Format>(name)) return *format;
    throw std::invalid_argument(
        fmt::format("--format needs table, jsonl, csv or spreadsheet, not '{}'", printable(name)));
  };
}

std::function<std::string()> add_operator_option(Command& command) {
  return [given = add_option(command, {"--operator", "NAME",
                                       "Who does this, for the audit trail. Default: the login name"})] {
    std::string name = given().value_or(read_variable("SUDO_USER"));
    if (!given() && name.empty()) {
      const passwd* user = getpwuid(getuid());  // NOLINT(concurrency-mt-unsafe)
      name = user != nullptr ? user->pw_name : fmt::format("uid {}", getuid());
    }
    if (trimmed(name).empty() || name.size() > 255 || !is_utf8(name))
      throw std::invalid_argument("--operator needs a name of at most 255 bytes of UTF-8");
    return name;
  };
}

std::function<std::string()> add_reason_option(Command& command) {
  return [given = add_option(
              command,
              {.name = "--reason", .shape = "TEXT", .help = "Why, for the audit trail", .required = true})] {
    if (trimmed(*given()).empty())
      throw std::invalid_argument("--reason needs some words, for the audit trail");
    return *given();
  };
}

std::function<std::optional<ResourceName>()> add_resource_option(Command& command, const std::string& help) {
  return [given = add_option(command, {"--resource", "NAME", help})] {
    return given() ? std::optional(parse_resource_name(*given())) : std::nullopt;
  };
}

Config settings_of_serve(const ConfigPath& config, const ResourceName& resource) {
  // They are read in order to call the legacy, which may hang up.
  std::signal(SIGPIPE, SIG_IGN);
  if (find_resources(config()).empty())
    throw std::invalid_argument(
        "this calls the legacy, so it needs the settings of serve: name their file with --config");
  const Sources sources = read_sources(config() ? Written{{"config", {*config()}}} : Written{});
  return parse_config(select_resource(sources, resource.text));
}

std::function<std::int64_t(Format)> add_limit_option(Command& command) {
  return [given = add_option(command, {"--limit", "N|all",
                                       "At most so many. Default: 50 in a table, else all"})](Format format) {
    constexpr std::int64_t kRowsOfATable = 50;
    constexpr std::int64_t kAll = std::numeric_limits<std::int64_t>::max() - 1;
    if (!given()) return format == Format::table ? kRowsOfATable : kAll;
    if (given() == "all") return kAll;
    if (const auto limit = parse_count(*given()); limit > 0) return std::min(*limit, kAll);
    throw std::invalid_argument(
        fmt::format("--limit needs a number above 0, or all, not '{}'", printable(*given())));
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

#include "commands/cli/settings_flags.hpp"

#include <fmt/format.h>

#include "config/declarations.hpp"

namespace order_proxy {

std::function<Written()> add_settings_flags(Command& command) {
  const auto values = std::make_shared<Written>();
  const auto switches = std::make_shared<std::map<std::string, bool>>();
  command.option({"--config", "FILE", "A TOML file of settings"}, (*values)["config"], false);
  for (const Declaration& declaration : declarations()) {
    const std::string name(declaration.name);
    Command::Option option{"--" + name, std::string(declaration.value.shape), std::string(declaration.help),
                           std::string(declaration.group)};
    if (!declaration.value.fallback.empty())
      option.help += fmt::format(". Default: {}", declaration.value.fallback);
    if (option.shape.empty()) {
      command.flag(option, (*switches)[name]);
    } else {
      command.option(option, (*values)[name], declaration.value.repeats);
    }
  }
  command.footer(
      "Each flag is also a variable (--legacy-url is ORDER_PROXY_LEGACY_URL) and an entry in the --config "
      "file.\n"
      "A flag beats a variable, and a variable the file. ORDER_PROXY_SEAL_KEY holds the ledger's key.");

  return [values, switches] {
    Written given = *values;
    std::erase_if(given, [](const auto& entry) { return entry.second.empty(); });
    for (const auto& [name, is_on] : *switches) {
      if (is_on) given[name] = {"true"};
    }
    return given;
  };
}

}  // namespace order_proxy

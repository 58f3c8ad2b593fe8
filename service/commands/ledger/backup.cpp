#include <fmt/format.h>

#include "commands/ledger/commands.hpp"
#include "commands/ledger/options.hpp"
#include "commands/ledger/verify.hpp"
#include "db/ledger/sqlite_files.hpp"

namespace order_proxy::ledger_commands {
namespace {

int backup(const db::Location& location, const std::string& path) {
  const auto ledger = db::open_any_format(location);
  db::write_backup(*ledger, path);
  say(fmt::format("Backed up {} to {}.", location.name(), path));

  const auto key = db::find_key(location);
  if (key && !db::read_keys(*ledger, *key)) {
    fmt::print(stderr, "The key in {} does not open it. Without the right one it cannot be restored.\n",
               place_of_key(location));
    return kNo;
  }
  say(fmt::format(
      "It does not hold the key, and cannot be restored without it. Keep a copy of {} in another place.",
      key ? place_of_key(location) : "the proxy's ORDER_PROXY_SEAL_KEY"));
  return 0;
}

}  // namespace

void add_backup(Command& ledger) {
  Command command = ledger.add("backup", "Copy the ledger to a new file, while the proxy runs");
  command.runs([path = add_option(command, {"FILE", "", "It must not exist yet"}),
                location = add_ledger_option(command)] { return backup(location(), *path()); });
}

}  // namespace order_proxy::ledger_commands

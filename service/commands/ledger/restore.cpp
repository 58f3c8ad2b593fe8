#include <fmt/format.h>

#include "commands/ledger/commands.hpp"
#include "commands/ledger/options.hpp"
#include "commands/ledger/verify.hpp"
#include "db/ledger/sqlite_files.hpp"
#include "db/migrations/schema.hpp"
#include "ops/maintenance/restoring.hpp"
#include "util/text/file.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::ledger_commands {
namespace {

db::Keys keys_of_backup(const db::Location& backup, const db::Location& ledger, const std::string& source) {
  const auto connection = db::open_any_format(backup);
  if (!backup.seal_key && !ledger.is_file())
    throw std::runtime_error("the backup needs its key: set ORDER_PROXY_SEAL_KEY");
  if (!backup.seal_key) {
    throw std::runtime_error(
        fmt::format("the backup needs its key: set ORDER_PROXY_SEAL_KEY, put the key file back as {}, or "
                    "name it with --backup-key",
                    ledger.key_file()));
  }
  if (auto keys = db::read_keys(*connection, *backup.seal_key)) return std::move(*keys);
  throw std::runtime_error(
      fmt::format("the key in {} does not open {}. If the backup was made before a rekey, name the "
                  "key of that time with --backup-key",
                  source, backup.name()));
}

void advise_after_restore(std::int64_t stuck) {
  say("It has forgotten every later order. Next:");
  say("  Start the proxy, and run `order-proxy ledger import` on a fresh dump of the legacy.");
  say("  It takes no new order until one --settle from now, since a forgotten DELETE may still land.");
  if (stuck > 0) {
    say(fmt::format("  Resolve the {} that it had unsettled: `order-proxy ledger list --trouble restored`.",
                    counted(stuck, "order")));
  }
}

int restore_in_place(const db::Location& location) {
  db::open_any_format(location);  // Locking would create a missing file.
  const db::ServiceLock lock(location);
  db::upgrade(location, lock);
  db::Store store = db::open_store(location, db::IfMissing::refuse);
  const std::int64_t stuck = maintenance::mark_restored(store);
  say(fmt::format("Marked {} as put back to an earlier time.", location.name()));
  advise_after_restore(stuck);
  return 0;
}

int restore(const db::Location& location, const std::string& path,
            const std::optional<std::string>& backup_key_file) {
  if (!db::Location{path}.is_file())
    throw std::invalid_argument("FILE must be a file that `ledger backup` made");
  // The restored ledger is wrapped by today's key, so that a restore does not undo a rekey.
  const std::optional<Secret> todays_key = db::find_key(location);
  const db::Location backup{.where = path,
                            .seal_key = backup_key_file
                                            ? db::key_from(read_text_file(*backup_key_file), *backup_key_file)
                                            : todays_key};
  const db::Keys keys = keys_of_backup(backup, location, backup_key_file.value_or(place_of_key(location)));
  const Secret key = todays_key.value_or(*backup.seal_key);

  std::int64_t stuck = 0;
  const auto kept = db::replace_ledger(location, backup, [&](const std::string& copy) {
    db::Store store = db::open_store({.where = copy, .seal_key = backup.seal_key}, db::IfMissing::refuse);
    find_flaws(store.connection(), keys, [&](const std::string& flaw) {
      throw std::runtime_error(
          fmt::format("{} has a flaw, so nothing was restored: {}", path, printable(flaw)));
    });
    stuck = maintenance::mark_restored(store);
    db::write_fact(store.connection(), db::fact::kKeys, keys.wrap(key));
    if (!todays_key && location.is_file()) db::write_key_file(location.key_file(), key);
  });

  say(fmt::format("Restored {} from {}.", location.name(), path));
  if (kept) say(fmt::format("The ledger that it replaces is kept as {}.", *kept));
  advise_after_restore(stuck);
  return 0;
}

}  // namespace

void add_restore(Command& ledger) {
  Command command = ledger.add("restore", "Put a backup in the ledger's place, while the proxy is stopped");
  command.runs(
      [path = add_option(command, {"[FILE]", "", "The backup. It is only read"}),
       in_place = add_flag(
           command, {"--in-place", "",
                     "Without FILE: a failover, a snapshot or pg_restore has put the ledger back already"}),
       location = add_ledger_option(command),
       key = add_option(command,
                        {"--backup-key", "FILE", "The key of the backup, if it is not the ledger's"})] {
        if (path().has_value() == in_place())
          throw std::invalid_argument("give either a backup FILE or --in-place");
        return in_place() ? restore_in_place(location()) : restore(location(), *path(), key());
      });
}

}  // namespace order_proxy::ledger_commands

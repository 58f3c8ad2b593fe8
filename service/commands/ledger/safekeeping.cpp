#include <fmt/format.h>

#include "commands/ledger/commands.hpp"
#include "commands/ledger/options.hpp"
#include "commands/ledger/sqlite_files.hpp"
#include "db/drivers/postgresql.hpp"
#include "db/drivers/sqlite.hpp"
#include "db/ledger/transfer.hpp"
#include "db/migrations/schema.hpp"
#include "ops/maintenance/upkeep.hpp"
#include "ops/reports/verify.hpp"
#include "util/text/file.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::ledger_commands {
namespace {

using Report = std::function<void(const std::string&)>;

std::string place_of_key(const db::Location& location) {
  return location.seal_key || location.is_postgresql() ? "ORDER_PROXY_SEAL_KEY" : location.key_file();
}

int backup(const db::Location& location, const std::string& path) {
  const auto ledger = db::open_reader(location);
  write_backup(*ledger, path);
  say(fmt::format("Backed up {} to {}.", location.name(), path));

  const auto key = db::find_key(location);
  if (key && !db::read_keys(*ledger, *key)) {
    fmt::print(stderr, "The key in {} does not open it. Without the right one it cannot be restored.\n",
               place_of_key(location));
    return kNo;
  }
  say(fmt::format(
      "It does not hold the key, and cannot be restored without it. Keep a copy of {} in another place.",
      key ? place_of_key(location) : "the service's ORDER_PROXY_SEAL_KEY"));
  return 0;
}

/// Returns how many orders it read.
std::int64_t find_flaws(sql::Connection& ledger, const std::optional<db::Keys>& keys, const Report& report) {
  try {
    const auto damage =
        ledger.dialect() == sql::Dialect::sqlite ? flaws_of_file(ledger) : std::vector<std::string>{};
    std::ranges::for_each(damage, report);
    return damage.empty() ? reports::verify(ledger, keys, report) : 0;
  } catch (const sql::Error& error) {
    if (error.kind != sql::Error::Kind::corrupt) throw;
    report(fmt::format("the file is damaged: {}", error.what()));
    return 0;
  }
}

int verify(const db::Location& location) {
  std::int64_t flaws = 0;
  const Report report = [&](const std::string& flaw) {
    ++flaws;
    say("Flaw: " + printable(flaw));
  };
  const auto ledger = db::open_reader(location);
  const auto key = db::find_key(location);
  const auto keys = key ? db::read_keys(*ledger, *key) : std::nullopt;
  if (key && !keys) {
    report(
        fmt::format("the key in {} does not open the ledger. If this is a backup from before a rekey, give "
                    "the key of that time",
                    place_of_key(location)));
  }

  const std::int64_t orders = find_flaws(*ledger, keys, report);
  say(fmt::format("Read {}, and found {}.", counted(orders, "order"),
                  flaws == 0 ? "no flaw" : counted(flaws, "flaw")));
  if (!key)
    say("Sealed requests and answers were not checked: for that, name the key in ORDER_PROXY_SEAL_KEY_FILE.");
  flush_output();
  return flaws == 0 ? 0 : kNo;
}

db::Keys keys_of_backup(const db::Location& backup, const db::Location& ledger, const std::string& source) {
  const auto connection = db::open_reader(backup);
  if (!backup.seal_key && ledger.is_postgresql())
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
  say("  Start the service, and run `order-proxy ledger import` on a fresh dump of the legacy.");
  say("  It takes no new order until one --settle from now, since a forgotten DELETE may still land.");
  if (stuck > 0) {
    say(fmt::format("  Resolve the {} that it had unsettled: `order-proxy ledger list --trouble restored`.",
                    counted(stuck, "order")));
  }
}

int restore_in_place(const db::Location& location) {
  db::open_reader(location);  // Locking would create a missing file.
  const db::ServiceLock lock(location);
  db::Store store = db::open_store(location, db::IfMissing::refuse);
  const std::int64_t stuck = maintenance::mark_restored(store);
  say(fmt::format("Marked {} as put back to an earlier time.", location.name()));
  advise_after_restore(stuck);
  return 0;
}

int restore(const db::Location& location, const std::string& path,
            const std::optional<std::string>& backup_key_file) {
  if (sql::is_postgresql_url(path))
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
  const auto kept = replace_ledger(location, backup, [&](const std::string& copy) {
    db::Store store = db::open_store({.where = copy, .seal_key = backup.seal_key}, db::IfMissing::refuse);
    find_flaws(store.connection(), keys, [&](const std::string& flaw) {
      throw std::runtime_error(
          fmt::format("{} has a flaw, so nothing was restored: {}", path, printable(flaw)));
    });
    stuck = maintenance::mark_restored(store);
    db::write_fact(store.connection(), db::fact::kKeys, keys.wrap(key));
    if (!todays_key && !location.is_postgresql()) db::write_key_file(location.key_file(), key);
  });

  say(fmt::format("Restored {} from {}.", location.name(), path));
  if (kept) say(fmt::format("The ledger that it replaces is kept as {}.", *kept));
  advise_after_restore(stuck);
  return 0;
}

/// A file that has moved is copied again only to where it went, in case that copy never became durable.
void require_fit_to_move(const db::Location& source, const db::Location& target) {
  if (db::read_fact(*db::open_reader(source), db::fact::kMovedTo) == target.name()) return;
  db::open_store(source, db::IfMissing::refuse);
}

// The file is marked before the copy is committed, so that there are never two ledgers to serve.
int copy(const std::string& path, const db::Location& target) {
  const db::Location source{.where = path, .seal_key = target.seal_key};
  if (source.is_postgresql() || !target.is_postgresql()) {
    throw std::invalid_argument("this copies a SQLite FILE to the postgresql:// URL in --ledger");
  }
  require_fit_to_move(source, target);
  const db::ServiceLock lock(source);
  const auto to = db::open_empty(target);
  const auto from = sql::open_sqlite(path, sql::Access::write);

  sql::Transaction leaving(*from, sql::Access::write);
  const auto key = db::find_key(source);
  const std::int64_t orders =
      find_flaws(*from, key ? db::read_keys(*from, *key) : std::nullopt, [&](const std::string& flaw) {
        throw std::runtime_error(
            fmt::format("{} has a flaw, so nothing was copied: {}", path, printable(flaw)));
      });
  db::write_fact(*from, db::fact::kMovedTo, std::nullopt);

  sql::Transaction arriving(*to, sql::Access::write);
  db::transfer(*from, *to);
  db::write_fact(*from, db::fact::kMovedTo, target.name());
  leaving.commit();
  arriving.commit();

  say(fmt::format("Copied {} to {}, and read them back.", counted(orders, "order"), target.name()));
  say(fmt::format("{} can still be read, but no longer served.", path));
  say(source.seal_key
          ? "Give every replica the same ORDER_PROXY_SEAL_KEY."
          : fmt::format("Give every replica the content of {} as ORDER_PROXY_SEAL_KEY.", source.key_file()));
  flush_output();
  return 0;
}

}  // namespace

void add_backup(Command& ledger) {
  Command command = ledger.add("backup", "Copy the ledger to a new file, while the service runs");
  command.runs([path = add_option(command, {"FILE", "", "It must not exist yet"}),
                location = add_ledger_option(command)] { return backup(location(), *path()); });
}

void add_restore(Command& ledger) {
  Command command = ledger.add("restore", "Put a backup in the ledger's place, while the service is stopped");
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

void add_copy(Command& ledger) {
  Command command = ledger.add("copy", "Move a SQLite ledger into an empty PostgreSQL database");
  command.runs([path = add_option(command, {"FILE", "", "The SQLite ledger. Its service must be stopped"}),
                target = add_ledger_option(command)] { return copy(*path(), target()); });
}

void add_verify(Command& ledger) {
  Command command = ledger.add("verify", "Read a whole ledger or backup, and look for damage");
  command.runs([location = add_ledger_option(command)] { return verify(location()); });
}

}  // namespace order_proxy::ledger_commands

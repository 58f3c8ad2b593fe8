#include <fmt/format.h>

#include "commands/ledger/commands.hpp"
#include "commands/ledger/options.hpp"
#include "commands/ledger/verify.hpp"
#include "db/ledger/sqlite_files.hpp"
#include "db/migrations/schema.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::ledger_commands {
namespace {

/// A file that is marked as moved may be copied again, but only to the same target. The first copy may have
/// failed after the mark was written.
void require_fit_to_move(const db::Location& source, const db::ServiceLock& lock,
                         const db::Location& target) {
  if (db::read_fact(*db::open_any_format(source), db::fact::kMovedTo) == target.name()) return;
  db::upgrade(source, lock);
  db::open_store(source, db::IfMissing::refuse);
}

int copy(const std::string& path, const db::Location& target) {
  const db::Location source{.where = path, .seal_key = target.seal_key};
  if (!source.is_file() || target.is_file()) {
    throw std::invalid_argument("this copies a SQLite FILE to the postgresql:// URL in --ledger");
  }
  db::open_any_format(source);  // Locking would create a missing file.
  const db::ServiceLock lock(source);
  const auto to = db::open_empty(target);
  require_fit_to_move(source, lock, target);
  auto from = db::open_any_format(source);

  const auto key = db::find_key(source);
  const std::int64_t orders =
      find_flaws(*from, key ? db::read_keys(*from, *key) : std::nullopt, [&](const std::string& flaw) {
        throw std::runtime_error(
            fmt::format("{} has a flaw, so nothing was copied: {}", path, printable(flaw)));
      });
  from.reset();  // Only a writer that closes last empties the log into the file.
  db::move_ledger(source, *to, target);

  say(fmt::format("Copied {} to {}, and read them back.", counted(orders, "order"), target.name()));
  say(fmt::format("{} can still be read, but no longer served.", path));
  say(source.seal_key
          ? "Give every replica the same ORDER_PROXY_SEAL_KEY."
          : fmt::format("Give every replica the content of {} as ORDER_PROXY_SEAL_KEY.", source.key_file()));
  return 0;
}

}  // namespace

void add_copy(Command& ledger) {
  Command command = ledger.add("copy", "Move a SQLite ledger into an empty PostgreSQL database");
  command.runs([path = add_option(command, {"FILE", "", "The SQLite ledger. Its proxy must be stopped"}),
                target = add_ledger_option(command)] { return copy(*path(), target()); });
}

}  // namespace order_proxy::ledger_commands

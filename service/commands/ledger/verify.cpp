#include <fmt/format.h>

#include "commands/ledger/commands.hpp"
#include "commands/ledger/options.hpp"
#include "commands/ledger/verify.hpp"
#include "db/drivers/engine.hpp"
#include "db/ledger/transfer.hpp"
#include "db/migrations/schema.hpp"
#include "db/reports/verify.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::ledger_commands {
namespace {

int verify(const db::Location& location) {
  std::int64_t flaws = 0;
  const auto report = [&](const std::string& flaw) {
    ++flaws;
    say("Flaw: " + printable(flaw));
  };
  const auto ledger = db::open_any_format(location);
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
  return flaws == 0 ? 0 : kNo;
}

}  // namespace

std::string place_of_key(const db::Location& location) {
  return location.seal_key || !location.is_file() ? "ORDER_PROXY_SEAL_KEY" : location.key_file();
}

std::int64_t find_flaws(sql::Connection& ledger, const std::optional<db::Keys>& keys,
                        const std::function<void(const std::string&)>& report) {
  try {
    const auto damage = ledger.engine().flaws_of_storage(ledger);
    std::ranges::for_each(damage, report);
    if (!damage.empty()) return 0;
    if (db::read_format(ledger) == db::current_format()) return reports::verify(ledger, keys, report);
    return reports::verify(*db::upgraded_copy(ledger, keys), keys, report);
  } catch (const sql::Error& error) {
    if (error.kind != sql::Error::Kind::corrupt) throw;
    report(fmt::format("the file is damaged: {}", error.what()));
    return 0;
  }
}

void add_verify(Command& ledger) {
  Command command = ledger.add("verify", "Read a whole ledger or backup, and look for damage");
  command.runs([location = add_ledger_option(command)] { return verify(location()); });
}

}  // namespace order_proxy::ledger_commands

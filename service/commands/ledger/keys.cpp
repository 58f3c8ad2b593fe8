#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "commands/ledger/commands.hpp"
#include "commands/ledger/options.hpp"
#include "config/sources.hpp"
#include "db/ledger/sqlite_files.hpp"
#include "db/migrations/schema.hpp"
#include "db/reports/orders.hpp"
#include "util/crypto/consumer_id.hpp"
#include "util/crypto/secret.hpp"
#include "util/http/headers.hpp"
#include "util/text/file.hpp"

namespace order_proxy::ledger_commands {
namespace {

namespace fs = std::filesystem;

/// A key may hold a colon, so a line is a header only if it starts with the name of a client key header.
Headers read_client_keys(const std::vector<std::string>& lists_of_names) {
  const std::string list = fmt::to_string(fmt::join(lists_of_names, ","));
  const std::vector<std::string_view> names = split(list, ',');
  if (names.empty()) throw std::invalid_argument("--client-key-header names no header");
  const std::string input = read_text_file("/dev/stdin");
  Headers headers;
  for (std::string_view line : split(input, '\n')) {
    line = trimmed(line, " \t\r");
    const std::size_t colon = line.find(':');
    const std::string_view start = trimmed(line.substr(0, colon));
    if (colon != std::string_view::npos &&
        std::ranges::any_of(names, [&](auto name) { return same_but_for_case(start, name); })) {
      headers.push_back({std::string(start), std::string(trimmed(line.substr(colon + 1)))});
    } else if (!line.empty() && !line.starts_with("# ")) {
      headers.push_back({std::string(names.front()), std::string(line)});
    }
  }
  if (headers.empty()) throw std::runtime_error("standard input holds no client key");
  return headers;
}

int consumer(const db::Location& location, const std::vector<std::string>& names) {
  const auto ledger = db::open_reader(location);
  const db::Keys keys = db::unlock_keys(*ledger, location);
  const ConsumerId id =
      consumer_of(read_client_keys(names), [&](std::string_view bytes) { return keys.digest(bytes); });
  say(id.text);
  if (reports::list(*ledger, {.consumer = id}, 1).orders.empty()) {
    fmt::print(stderr,
               "The ledger has no order of this consumer. Give every client key header that it sends, one a "
               "line, as in 'Authorization: Bearer ...'.\n");
  }
  return 0;
}

/// Wraps the ledger's keys anew. `beforehand` runs once no other rekey can come between.
void rewrap(const db::Location& location, const Secret& new_key, const std::function<void()>& beforehand) {
  const auto old_key = db::find_key(location);
  db::Store store = db::open_store(location, db::IfMissing::refuse);
  if (old_key->reveal() == new_key.reveal())
    throw std::runtime_error("the new key is the same as the old one");
  sql::Transaction transaction(store.connection(), sql::Access::write);
  if (!db::read_keys(store.connection(), *old_key)) throw std::runtime_error("another rekey came first");
  beforehand();
  db::write_fact(store.connection(), db::fact::kKeys, store.keys().wrap(new_key));
  transaction.commit();
}

// The new key is durable before the ledger needs it, so a rekey that is interrupted can be finished.
int rekey_file(const db::Location& location, const std::optional<Secret>& given) {
  const std::string file = fs::weakly_canonical(location.key_file());
  const std::string next = location.next_key_file();
  if (fs::exists(next) &&
      db::read_keys(*db::open_any_format(location), db::key_from(read_text_file(next), next))) {
    say("Finishing a rekey that was interrupted.");
  } else {
    const Secret key = given ? *given : db::random_key();
    rewrap(location, key, [&] { db::write_key_file(next, key); });
  }
  db::copy_owner(file, next);
  const std::string old = db::keep_as(file, "until");
  fs::rename(next, file);
  db::sync_folder_of(file);
  say(fmt::format("The new key is in {}. Keep a copy in another place.", file));
  say(fmt::format("Earlier backups need the old key, which is now {}.", old));
  return 0;
}

int rekey(const db::Location& location) {
  std::optional<Secret> new_key;
  if (const auto given = secret_from_environment("ORDER_PROXY_NEW_SEAL_KEY")) {
    new_key = db::key_from(given->text.reveal(), given->source);
  }
  if (!location.seal_key && location.is_file()) return rekey_file(location, new_key);
  if (!new_key) {
    throw std::runtime_error(
        "set ORDER_PROXY_NEW_SEAL_KEY to the new key, and store that safely first; "
        "`openssl rand -hex 32` makes one");
  }
  rewrap(location, *new_key, [] {});
  say("The ledger now opens with the new key. Put it in ORDER_PROXY_SEAL_KEY, and restart the proxy.");
  say("Earlier backups need the old key.");
  return 0;
}

}  // namespace

void add_consumer(Command& ledger) {
  Command command = ledger.add("consumer", "Print the consumer id of the client key on standard input");
  command.footer(
      "Each line of the input is 'Name: value', or the bare value of the first client key header.");
  const ConfigPath config = add_config_option(command);
  command.runs(
      [config, location = add_ledger_option(command, config),
       names = add_repeated_option(command, {"--client-key-header", "NAME", "Default: as for serve"})] {
        return consumer(location(), names().empty() ? find_setting("client-key-header", config()) : names());
      });
}

void add_rekey(Command& ledger) {
  Command command = ledger.add("rekey", "Change the key that opens the ledger");
  command.footer(
      "The new key is ORDER_PROXY_NEW_SEAL_KEY. For a ledger with a key file, one is made if that is not "
      "set.");
  command.runs([location = add_ledger_option(command)] { return rekey(location()); });
}

}  // namespace order_proxy::ledger_commands

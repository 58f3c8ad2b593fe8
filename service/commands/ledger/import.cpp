#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "commands/ledger/commands.hpp"
#include "commands/ledger/dump.hpp"
#include "commands/ledger/options.hpp"
#include "core/protocol/reference.hpp"
#include "ops/maintenance/upkeep.hpp"
#include "ops/reports/reconcile.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::ledger_commands {
namespace {

using reports::Discrepancy;
using reports::Existing;

const Command::Option kDumpFile{"FILE", "",
                                "CSV with a reference column and perhaps a legacy_id; - for standard input"};

/// The proxy accepts no order under such a reference, so no DELETE of its own can name it.
bool is_out_of_reach(const Existing& row) {
  const auto flaw = protocol::flaw_of_reference(row.reference.text);
  if (flaw) {
    fmt::print(stderr, "Passing over '{}': it {}, so the proxy never sends or deletes it.\n",
               printable(row.reference.text.substr(0, 80)), *flaw);
  }
  return flaw.has_value();
}

std::vector<Existing> read_reachable(const std::string& path) {
  std::vector<Existing> dump = read_dump(path);
  std::erase_if(dump, is_out_of_reach);
  return dump;
}

// It may create the ledger, since the safe time for the first import is before the first order.
int import_dump(const db::Location& location, const std::string& path) {
  const std::vector<Existing> dump = read_reachable(path);
  if (!location.is_postgresql() && !std::filesystem::exists(location.where)) {
    fmt::print(stderr, "Creating the ledger {}. Give serve the same --ledger.\n",
               std::filesystem::absolute(location.where).string());
  }
  db::Store store = db::open_store(location, db::IfMissing::create);
  const std::int64_t added = maintenance::import_all(store, dump);
  say(fmt::format("Imported {} into {}; {} known already.", counted(added, "reference"), location.name(),
                  std::ssize(dump) - added));
  flush_output();
  return 0;
}

std::array<Field, 7> fields_of(const Discrepancy& found) {
  const Order* order = found.order;
  return {{{"finding", name_of(found.kind)},
           {"reference", found.reference.text},
           {"legacy_id", null_if_empty(found.legacy_id)},
           {"state", order != nullptr ? name_of(order->state) : Field::Value{nullptr}},
           {"consumer", order != nullptr ? null_if_empty(order->consumer.text) : nullptr},
           {"batch", order != nullptr ? null_if_empty(order->batch) : nullptr},
           {"detail", found.detail}}};
}

int reconcile(sql::Connection& ledger, const std::string& path, const reports::Filter& filter,
              Format format) {
  const std::vector<Existing> dump = read_reachable(path);
  std::map<Discrepancy::Kind, std::int64_t> counts;
  Records records(format);
  records.begin(fields_of({}));
  const std::int64_t compared = reports::reconcile(ledger, dump, filter, [&](const Discrepancy& found) {
    ++counts[found.kind];
    records.add(fields_of(found));
  });
  records.end();

  // A mistyped batch must not read as one that adds up.
  if (compared == 0 && filter != reports::Filter{}) {
    fmt::print(stderr, "No order matches, so nothing was compared.\n");
    return kNo;
  }
  using enum Discrepancy::Kind;
  fmt::print(format == Format::table ? stdout : stderr,
             "{} in the ledger against {} in the dump: {}, {} missing, {} unsettled.\n",
             counted(compared, "order"), dump.size(), counted(counts[ghost], "ghost"), counts[missing],
             counts[unsettled]);
  flush_output();
  return records.count() == 0 ? 0 : kNo;
}

}  // namespace

void add_import(Command& ledger) {
  Command command =
      ledger.add("import", "Learn which references exist at the legacy, so as never to delete them");
  command.runs([path = add_option(command, kDumpFile), location = add_ledger_option(command)] {
    return import_dump(location(), *path());
  });
}

void add_reconcile(Command& ledger) {
  Command command = ledger.add("reconcile", "Hold the ledger against a dump of the legacy");
  command.runs([path = add_option(command, kDumpFile), location = add_ledger_option(command),
                format = add_format_option(command), filter = add_filter_options(command)] {
    return reconcile(*db::open_reader(location()), *path(), filter(), format());
  });
}

}  // namespace order_proxy::ledger_commands

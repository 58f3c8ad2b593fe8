#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "commands/ledger/commands.hpp"
#include "commands/ledger/dump.hpp"
#include "commands/ledger/options.hpp"
#include "commands/ledger/progress.hpp"
#include "ops/maintenance/importing.hpp"
#include "ops/reports/reconcile.hpp"

namespace order_proxy::ledger_commands {
namespace {

using reports::Discrepancy;

const Command::Option kDumpFile{"FILE", "",
                                "CSV with a reference column and perhaps a legacy_id; - for standard input"};

// It may create the ledger, since the safe time for the first import is before the first order.
int import_file(const db::Location& location, const std::string& path, bool force) {
  reports::Dump dump = read_dump(path);
  if (!location.is_postgresql() && !std::filesystem::exists(location.where)) {
    fmt::print(stderr, "Creating the ledger {}. Give serve the same --ledger.\n",
               std::filesystem::absolute(location.where).string());
  }
  db::Store store = db::open_store(location, db::IfMissing::create);
  const maintenance::Imported imported = maintenance::import_dump(
      store, dump, {force, ProgressLines(fmt::format("Imported {{}} of {} rows.", dump.size()))});
  say(fmt::format("Imported {} into {}; {} known already.", counted(imported.added, "reference"),
                  location.name(), dump.size() - imported.added));
  if (imported.missing > 0) {
    say(
        fmt::format("Made {} stuck that the backup had confirmed and the dump lacks: "
                    "`order-proxy ledger list --trouble missing`.",
                    counted(imported.missing, "order")));
  }
  if (imported.still_awaits_import)
    say("The dump is empty, so the ledger still awaits an import. If the legacy has no order, add --force.");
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
  reports::Dump dump = read_dump(path);
  std::map<Discrepancy::Kind, std::int64_t> counts;
  Records records(format);
  records.begin(fields_of({}));
  const std::int64_t compared = reports::reconcile(
      ledger, dump, filter,
      [&](const Discrepancy& found) {
        ++counts[found.kind];
        records.add(fields_of(found));
      },
      ProgressLines("Compared {} orders."));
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
  command.runs(
      [path = add_option(command, kDumpFile), location = add_ledger_option(command),
       force = add_flag(command,
                        {"--force", "",
                         "After a restore: the dump is whole, although it is empty or lacks many orders"})] {
        return import_file(location(), *path(), force());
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

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "commands/ledger/commands.hpp"
#include "commands/ledger/dump.hpp"
#include "commands/ledger/options.hpp"
#include "commands/ledger/progress.hpp"
#include "config/sources.hpp"
#include "db/ledger/resources.hpp"
#include "ops/maintenance/importing.hpp"
#include "ops/maintenance/live_reconcile.hpp"
#include "ops/maintenance/resources.hpp"
#include "util/http/headers.hpp"
#include "util/text/units.hpp"

namespace order_proxy::ledger_commands {
namespace {

using reports::Discrepancy;
using reports::OnDiscrepancy;

constexpr const char* kDumpHelp = "CSV with a reference column and perhaps a legacy_id; - for standard input";

std::function<DumpColumns()> add_column_options(Command& command) {
  return [reference = add_repeated_option(command, {"--reference-column", "NAME",
                                                    "The dump's column of references. Repeat it for a "
                                                    "reference of several fields. Default: reference"}),
          id = add_option(command, {"--id-column", "NAME",
                                    "The dump's column of the legacy's ids. Default: legacy_id"})] {
    if (std::ranges::count(reference(), "") > 0 || id() == "")
      throw std::invalid_argument("a column's name cannot be empty");
    return DumpColumns{reference().empty() ? std::vector<std::string>{"reference"} : reference(), id()};
  };
}

// It may create the ledger, since the safe time for the first import is before the first order.
int import_file(const db::Location& location, reports::Dump dump, bool force, const std::string& by,
                const std::optional<ResourceName>& named, const std::vector<ResourceName>& configured) {
  if (location.is_file() && !std::filesystem::exists(location.where)) {
    fmt::print(stderr, "Creating the ledger {}. Give serve the same --ledger.\n",
               std::filesystem::absolute(location.where).string());
  }
  db::Store store = db::open_store(location, db::IfMissing::create);
  const ResourceName resource = maintenance::resource_meant(store.connection(), named, configured);
  dump.sort(db::read_resource(store.connection(), resource).serving.joints());
  const maintenance::Imported imported = maintenance::import_dump(
      store, dump,
      {force, ProgressLines(fmt::format("Imported {{}} of {} rows.", dump.size())), by, resource});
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

/// Prints what `compare` finds. `compare` returns how many orders it has compared.
int say_findings(const std::function<std::int64_t(const OnDiscrepancy&)>& compare,
                 std::optional<std::int64_t> rows_of_dump, const reports::Filter& filter, Format format) {
  std::map<Discrepancy::Kind, std::int64_t> counts;
  Records records(format);
  records.begin(fields_of({}));
  std::int64_t compared = 0;
  try {
    compared = compare([&](const Discrepancy& found) {
      ++counts[found.kind];
      records.add(fields_of(found));
    });
  } catch (const std::exception&) {
    records.end();  // What was found so far is still true.
    throw;
  }
  records.end();

  // A mistyped batch must not read as one that adds up.
  if (compared == 0 && !filter.is_open()) {
    fmt::print(stderr, "No order matches, so nothing was compared.\n");
    return kNo;
  }
  using enum Discrepancy::Kind;
  const std::string findings =
      rows_of_dump ? fmt::format("{} in the dump: {}", *rows_of_dump, counted(counts[ghost], "ghost"))
                   : fmt::format("the lookup: {} unchecked", counts[unchecked]);
  const std::string summary =
      fmt::format("{} in the ledger against {}, {} missing, {} unsettled{}.", counted(compared, "order"),
                  findings, counts[missing], counts[unsettled],
                  counts[duplicate] > 0 ? ", " + counted(counts[duplicate], "duplicate") : "");
  format == Format::table ? say(summary) : fmt::print(stderr, "{}\n", summary);
  return records.count() == 0 ? 0 : kNo;
}

int reconcile_with_lookup(sql::Connection& ledger, const Config& settings, const Headers& headers,
                          const std::string& rate, const reports::Filter& filter, Format format) {
  const std::optional<double> per_second = parse_rate(rate);
  if (!per_second) throw std::invalid_argument("--max-rate needs a rate such as 10/s or 600/m");
  if (!settings.only_resource().policy.has_lookup)
    throw std::invalid_argument("--live needs the --config of serve, with its lookup-url");
  if (headers.empty() && !settings.client_key_headers.empty() &&
      !settings.only_resource().policy.has_own_credential)
    throw std::invalid_argument("--live needs the consumer's client key, in --header @FILE");
  maintenance::Inspector inspector(settings, headers, settings.only_resource().policy.deadline);
  const auto interval =
      std::chrono::ceil<std::chrono::microseconds>(std::chrono::duration<double>(1 / *per_second));
  return say_findings(
      [&](const OnDiscrepancy& report) {
        return maintenance::reconcile_live(ledger, inspector, filter, interval, report);
      },
      std::nullopt, filter, format);
}

}  // namespace

void add_import(Command& ledger) {
  Command command =
      ledger.add("import", "Learn which references exist at the legacy, so as never to delete them");
  const ConfigPath config = add_config_option(command);
  command.runs(
      [path = add_option(command, {"FILE", "", kDumpHelp}), columns = add_column_options(command),
       resource = add_resource_option(command, "Whose references these are. Needed if there are several"),
       by = add_operator_option(command), config, location = add_ledger_option(command, config),
       force = add_flag(command,
                        {"--force", "",
                         "After a restore: the dump is whole, although it is empty or lacks many orders"})] {
        return import_file(location(), read_dump(*path(), columns()), force(), by(), resource(),
                           find_resources(config()));
      });
}

void add_reconcile(Command& ledger) {
  Command command =
      ledger.add("reconcile", "Hold the ledger against a dump of the legacy, or against its lookup");
  const ConfigPath config = add_config_option(command);
  command.runs(
      [path = add_option(command, {"[FILE]", "", kDumpHelp}), columns = add_column_options(command),
       live = add_flag(command, {"--live", "", "Look each confirmed order up, in place of reading a dump"}),
       headers = add_repeated_option(
           command, {"--header", "@FILE", "For --live: 'Name: value' lines, the client key among them"}),
       rate =
           add_option(command, {"--max-rate", "RATE", "For --live: lookups, one at a time. Default: 10/s"}),
       config, location = add_ledger_option(command, config), format = add_format_option(command),
       filter = add_filter_options(command)] {
        if (live() == path().has_value()) throw std::invalid_argument("give either a FILE or --live");
        const auto connection = db::open_reader(location());
        reports::Filter which = filter();
        which.resource = maintenance::resource_meant(*connection, which.resource);
        if (live())
          return reconcile_with_lookup(*connection, settings_of_serve(config, *which.resource),
                                       read_header_options(headers()), rate().value_or("10/s"), which,
                                       format());
        reports::Dump dump = read_dump(*path(), columns());
        dump.sort(db::read_resource(*connection, *which.resource).serving.joints());
        return say_findings(
            [&](const OnDiscrepancy& report) {
              return reports::reconcile(*connection, dump, which, report,
                                        ProgressLines("Compared {} orders."));
            },
            dump.size(), which, format());
      });
}

}  // namespace order_proxy::ledger_commands

#include <fmt/format.h>

#include "commands/ledger/commands.hpp"
#include "commands/ledger/options.hpp"
#include "ops/reports/forms.hpp"

namespace order_proxy::ledger_commands {
namespace {

/// `things` has one more than `limit` if there are more.
template <class Thing>
void say_records(sql::Connection& ledger, Format format, std::int64_t limit,
                 const std::vector<Thing>& things) {
  Records records(format);
  records.name_resources_of(ledger);
  reports::describe(Thing{}, [&](auto fields) { records.begin(fields); });
  for (const Thing& thing : things) {
    if (records.count() < limit) reports::describe(thing, [&](auto fields) { records.add(fields); });
  }
  records.end();
  if (format == Format::table && std::ssize(things) > limit)
    fmt::print(stderr, "These are the first {}. --limit all shows the rest.\n", limit);
}

}  // namespace

void add_batches(Command& ledger) {
  Command command =
      ledger.add("batches", "List batches with their counts, latest first, or the failures of one");
  command.runs([failures = add_flag(
                    command, {"--failures", "", "List the orders of --batch that failed or are stuck"}),
                location = add_ledger_option(command), format = add_format_option(command),
                most = add_limit_option(command),
                filter = add_filter_options(
                    command, {"state", "trouble", "reference", "prefix", "part", "key", "legacy-id"}),
                part = add_option(command,
                                  {"--part", "TEXT", "Whose name holds this anywhere, in any letter case",
                                   "Which orders"})] {
    reports::Filter which = filter();
    if (part()) reports::narrow(which, "part", *part());
    const std::int64_t limit = most(format());
    if (failures() && (!which.batch || which.since || which.until))
      throw std::invalid_argument("--failures needs --batch, and cannot be combined with --since or --until");
    const auto connection = db::open_reader(location());
    const std::vector<reports::Batch> batches = reports::batches(*connection, which, limit + 1).batches;
    if (!failures()) {
      say_records(*connection, format(), limit, batches);
    } else {
      const auto failed = reports::failures(*connection, which, limit + 1);
      say_records(*connection, format(), limit, failed);
      if (failed.empty() && !batches.empty()) fmt::print(stderr, "No order of this batch has failed.\n");
    }
    if (batches.empty()) fmt::print(stderr, "No batch matches.\n");
    return batches.empty() && which.batch ? kNo : 0;
  });
}

}  // namespace order_proxy::ledger_commands

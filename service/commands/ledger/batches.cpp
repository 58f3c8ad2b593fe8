#include <fmt/format.h>

#include "commands/ledger/commands.hpp"
#include "commands/ledger/options.hpp"
#include "ops/reports/forms.hpp"

namespace order_proxy::ledger_commands {
namespace {

/// Prints up to `limit` of the things that `find` visits, and returns how many it visited.
template <class Thing>
std::int64_t say_records(sql::Connection& ledger, Format format, std::int64_t limit, const auto& find) {
  Records records(format);
  records.name_resources_of(ledger);
  std::int64_t found = 0;
  reports::describe(Thing{}, [&](auto fields) { records.begin(fields); });
  find([&](const Thing& thing) {
    if (++found <= limit) reports::describe(thing, [&](auto fields) { records.add(fields); });
  });
  records.end();
  if (format == Format::table && found > limit)
    fmt::print(stderr, "These are the first {}. --limit all shows the rest.\n", limit);
  return found;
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
                    command, {"state", "trouble", "reference", "prefix", "part", "key", "legacy-id"})] {
    const reports::Filter which = filter();
    const std::int64_t limit = most(format());
    if (failures() && (!which.batch || which.since || which.until))
      throw std::invalid_argument("--failures needs --batch, and cannot be combined with --since or --until");
    const auto connection = db::open_reader(location());
    const std::vector<reports::Batch> batches = reports::batches(*connection, which, limit + 1);
    if (!failures()) {
      say_records<reports::Batch>(*connection, format(), limit,
                                  [&](const auto& visit) { std::ranges::for_each(batches, visit); });
    } else if (say_records<reports::BatchFailure>(*connection, format(), limit,
                                                  [&](const auto& visit) {
                                                    reports::for_each_failure(*connection, which, limit + 1,
                                                                              0, visit);
                                                  }) == 0 &&
               !batches.empty()) {
      fmt::print(stderr, "No order of this batch has failed.\n");
    }
    if (batches.empty()) fmt::print(stderr, "No batch matches.\n");
    return batches.empty() && which.batch ? kNo : 0;
  });
}

}  // namespace order_proxy::ledger_commands

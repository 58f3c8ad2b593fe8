#include "commands/submit/command.hpp"

#include <fmt/format.h>

#include <csignal>

#include "commands/submit/batch.hpp"
#include "config/require.hpp"
#include "config/sources.hpp"
#include "util/http/headers.hpp"
#include "util/http/url.hpp"
#include "util/text/file.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy {
namespace submit {
namespace {

enum ExitStatus { all_placed = 0, some_rejected = 1, some_unresolved = 3 };

struct Options {
  std::string input;
  std::string url;
  std::string resource = kDefaultResource.text;
  std::vector<std::string> headers;
  std::string header_command;
  std::string results;
  bool is_async = false;
  std::string batch;
  bool resends_dropped = false;
  std::string concurrency = "64";
  std::string timeout = "1m";
  std::string patience = "15m";
  std::string ca;
};

Duration duration_of(std::string_view flag, const std::string& text) {
  const Duration duration = parse_duration(text).value_or(Duration::zero());
  require(duration > Duration::zero(), fmt::format("{} must be a duration such as 90s or 15m", flag));
  return duration;
}

std::string orders_url(const std::string& base, const std::string& resource) {
  if (const auto flaw = flaw_of_url(base)) throw std::runtime_error("--url " + *flaw);
  require(base.find('?') == std::string::npos, "--url is the proxy's base address, and takes no query");
  const std::string url(trimmed(base, "/"));
  const std::string path = "/v2/" + parse_resource_name(resource).text;
  const bool names_orders = url.ends_with("/v2/order") || url.ends_with("/v2/service/order");
  require(!names_orders || resource == kDefaultResource.text,
          "--url names the resource 'order' and --resource another; give the proxy's base address");
  return names_orders || url.ends_with(path) ? url : url + path;
}

Batch::Settings settings_of(const Options& options) {
  const std::int64_t concurrency = parse_count(options.concurrency).value_or(0);
  require(concurrency >= 1 && concurrency <= 1000, "--concurrency must be a whole number from 1 to 1000");
  require(options.batch.size() <= 255 && printable(trimmed(options.batch)) == options.batch,
          "--batch-id must be at most 255 bytes of printable UTF-8, with no space at either end");
  const Duration timeout = duration_of("--timeout", options.timeout);
  return {.orders_url = orders_url(options.url, options.resource),
          .headers = HeaderSource(options.headers, options.header_command, timeout),
          .is_async = options.is_async,
          .concurrency = static_cast<int>(concurrency),
          .timeout = timeout,
          .patience = duration_of("--patience", options.patience),
          .connection = {.connect_timeout = std::min<Duration>(timeout, std::chrono::seconds{10}),
                         .max_answer = 256U << 20U,
                         .ca = options.ca.empty() ? "" : read_text_file(options.ca)}};
}

int run(const Options& options) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const Instant start = std::chrono::steady_clock::now();
  Batch::Settings settings = settings_of(options);
  settings.first_headers = settings.headers.read();
  Input input(options.input, options.results);
  ResultsFile results(options.results);
  const std::string* type = find_header(settings.first_headers, "Content-Type");
  Manifest manifest(input, results,
                    {options.batch,
                     options.resends_dropped,
                     {options.resource},
                     std::string(type != nullptr ? parameter_of(*type, "charset") : "")});
  const Tally tally = Batch(std::move(settings), manifest, results).run();
  results.close(manifest.has_ended() ? manifest.last_read() : results.last_order());

  const auto took = std::chrono::floor<Duration>(std::chrono::steady_clock::now() - start);
  fmt::print("{} {} in {}: {}\n", manifest.last_read(), manifest.last_read() == 1 ? "order" : "orders",
             clock_time(took), tally.text());
  if (tally.from_earlier_runs > 0)
    fmt::print("{} had a result from an earlier run\n", tally.from_earlier_runs);
  if (!manifest.batch().empty()) fmt::print("Batch-Id: {}\n", printable(manifest.batch()));
  if (!manifest.has_ended() || tally[Ending::unresolved] + tally[Ending::accepted] > 0) {
    fmt::print("The batch is not finished. Run the same command again to go on with it.\n");
    return some_unresolved;
  }
  return tally[Ending::placed] == manifest.last_read() ? all_placed : some_rejected;
}

}  // namespace
}  // namespace submit

void add_submit_command(Command& program) {
  const auto options = std::make_shared<submit::Options>();
  program.add("submit", "Send a file or folder of orders through a proxy, until each has a result")
      .option({"file", "FILE",
               "JSON Lines or a JSON array; - for standard input; or a folder with one order in each file"},
              options->input)
      .option({.name = "--url", .shape = "URL", .help = "The proxy's base address", .required = true},
              options->url)
      .option({"--resource", "NAME", "The resource that the orders are for"}, options->resource)
      .option(
          {"--header", "'NAME: VALUE'", "For every request; @FILE reads such lines from a file. Repeatable"},
          options->headers)
      .option(
          {"--header-command", "COMMAND",
           "A shell command that prints such lines. After a 401 it is run again, and each @FILE read again"},
          options->header_command)
      .option({.name = "--results",
               .shape = "FILE",
               .help = "Gets one JSON line per order. A later run goes on from it",
               .required = true},
              options->results)
      .flag({"--async", "", "Queue the orders, and then collect their results: no deadline applies"},
            options->is_async)
      .option({"--batch-id", "NAME", "Default: a name that follows from the first order"}, options->batch)
      .flag({"--resend-dropped", "", "Also send orders that were cancelled or given up after an earlier run"},
            options->resends_dropped)
      .option({"--concurrency", "N", "Requests at a time"}, options->concurrency)
      .option({"--timeout", "DURATION", "For one answer. Keep it above the proxy's --deadline"},
              options->timeout)
      .option({"--patience", "DURATION", "Stop when no order has come any further for this long"},
              options->patience)
      .option({"--ca", "FILE", "The authorities to trust, PEM, in place of the system's"}, options->ca)
      .footer(
          "Exit status: 0 all placed; 1 some rejected, dropped or invalid; 2 an error; 3 some unresolved.")
      .runs([options] { return submit::run(*options); });
}

}  // namespace order_proxy

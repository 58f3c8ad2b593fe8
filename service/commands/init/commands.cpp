#include "commands/init/commands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <csignal>
#include <iostream>

#include "api/consumer/reading.hpp"
#include "api/tokens/rotation.hpp"
#include "commands/cli/settings_flags.hpp"
#include "commands/init/discovery.hpp"
#include "commands/init/guesses.hpp"
#include "commands/init/trial.hpp"
#include "util/crypto/digest.hpp"
#include "util/http/headers.hpp"
#include "util/text/file.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy {
namespace {

using namespace probing;

struct Options {
  std::string sample;
  Headers headers;
  Headers second_headers;
  std::vector<std::string> canaries;
  std::optional<std::string> resource;
  bool is_approved = false;
  Written flags;
};

std::function<Options()> add_probing_options(Command& command) {
  return
      [sample = add_option(command, {.name = "--sample",
                                     .shape = "FILE",
                                     .help = "A harmless order that the legacy accepts",
                                     .required = true}),
       headers = add_repeated_option(
           command, {"--header", "@FILE", "'Name: value' lines to send, the client key among them"}),
       second = add_repeated_option(
           command, {"--second-header", "@FILE", "The same for another consumer, to try --reference-scope"}),
       canaries = add_repeated_option(
           command,
           {"--canary", "REFERENCE", "An unused reference for a test order; give two. Default: random ones"}),
       resource = add_option(command, {"--resource", "NAME", "The table [resource.NAME] that this is about"}),
       yes = add_flag(command, {"--yes", "", "Do not ask before placing orders"}),
       flags = add_settings_flags(command)] {
        std::signal(SIGPIPE, SIG_IGN);
        return Options{read_text_file(*sample()),
                       read_header_options(headers()),
                       read_header_options(second()),
                       canaries(),
                       resource(),
                       yes(),
                       flags()};
      };
}

/// What `serve` would pass on to the legacy of a request with these headers.
std::shared_ptr<const Envelope> envelope_of(Headers headers, const Config& config) {
  if (find_header(headers, "Content-Type") == nullptr)
    headers.push_back({"Content-Type", usual_content_type(config.only_resource().shape.format)});
  Request request;
  request.resource = config.only_resource().name;
  const Recognition recognition{.config = std::make_shared<const Config>(config),
                                .secret_digest = plain_digest};
  const auto problem = read_headers(std::move(headers), "", recognition, request);
  if (!problem) return request.envelope;
  if (problem->code != Code::no_client_key) throw std::runtime_error("--header: " + problem->detail);
  throw std::runtime_error(fmt::format(
      "the legacy needs a client key: put a line '{}: ...' in a file, and name it with --header @FILE",
      config.client_key_headers.front()));
}

/// Whether the credential will be replaced by another, and nothing else says whose it is.
bool rotates(const Headers& headers, const Config& config) {
  const Headers keys = envelope_of(headers, config)->client_keys;
  return !config.names_consumers() &&
         (why_keys_rotate(keys, wall_clock()) || std::ranges::any_of(keys, is_session));
}

bool is_agreed(const Resource& resource, const Options& options) {
  fmt::print(stderr,
             "This places the sample at {} as real orders, about {} of them, each under a reference that no "
             "other order has. {}\n",
             resource.legacy_url.text(), resource.policy.no_delete ? "five" : "fifteen",
             resource.policy.no_delete ? "They stay there." : "It deletes them again.");
  if (options.is_approved) return true;
  fmt::print(stderr, "Go on? [y/N] ");
  std::string line;
  std::getline(std::cin, line);
  const std::string_view answer = trimmed(line, " \t\r");
  if (same_but_for_case(answer, "y") || same_but_for_case(answer, "yes")) return true;
  fmt::print(stderr, "\nNothing was sent. --yes goes on without asking.\n");
  return false;
}

/// Asks, runs the probes, and cleans up after them however they end. Nothing if the operator said no.
std::optional<Findings> probe(Bench::Mode mode, Draft& draft, const Options& options, Report& report) {
  const Config config = draft.config();
  const Sample sample(options.sample, config.only_resource().shape, envelope_of(options.headers, config),
                      options.canaries);
  const auto second_consumer =
      options.second_headers.empty() ? nullptr : envelope_of(options.second_headers, config);
  if (!is_agreed(config.only_resource(), options)) return std::nullopt;
  if (rotates(options.headers, config)) {
    report.warn(
        "client key",
        fmt::format(
            "This credential will rotate, and the proxy {} until it can tell whose it is. Give "
            "--consumer-header, or for a JWT --jwt-keys.{}",
            config.refuses_rotating_tokens() && why_keys_rotate(options.headers, wall_clock())
                ? "answers it with 401"
                : "takes each new one for another consumer",
            config.only_resource().policy.has_own_credential
                ? ""
                : " With a command that logs in under [credential], lookups and DELETEs outlive it."));
  }
  watch_for_interruptions();
  Bench bench(mode, draft, sample, report);
  Findings findings;
  try {
    bench.avoid_unroutable_signs();
    if (!bench.is_init() || discover(bench)) findings = run_trial(bench, second_consumer);
  } catch (const std::exception& error) {
    report.wrong("stopped", error.what());
  }
  bench.prober.clean_up(report);
  return findings;
}

int run_check(const Options& options) {
  Draft draft(options.flags, options.resource, false);
  if (!draft.has("lookup-url") && !draft.has("no-lookup"))
    throw std::runtime_error(
        "--lookup-url or --no-lookup is required. `order-proxy init` looks for a lookup");
  Report report(stdout);
  if (!probe(Bench::Mode::check, draft, options, report)) return 1;
  report.say(report.is_well() ? "The settings fit this legacy." : "Do not serve with these settings.");
  return report.is_well() ? 0 : 1;
}

void adopt_format(std::string_view sample, Draft& draft) {
  const std::string_view start = trimmed(without_byte_order_mark(sample), " \t\r\n");
  if (start.starts_with('{') || start.starts_with('[')) return;
  if (start.starts_with('<') || start.find('=') != std::string::npos)
    draft.set({"format",
               {start.starts_with('<') ? "xml" : "form"},
               "The format of the sample, and so of all orders."});
}

/// Leaves the default if it will do, since naming a header also vouches that its value does not rotate.
void adopt_client_keys(const Headers& headers, Draft& draft) {
  const auto is_given = [&](const std::string& name) { return find_header(headers, name) != nullptr; };
  if (std::ranges::any_of(draft.config().client_key_headers, is_given)) return;
  std::vector<std::string> names;
  for (const Header& header : headers) {
    const auto is_named = [&](const char* name) { return header.is(name); };
    if (std::ranges::none_of(
            std::array{"Content-Type", "Accept", "Accept-Language", "Prefer", "User-Agent", "SOAPAction"},
            is_named))
      names.push_back(header.name);
  }
  if (names.empty()) {
    draft.set({"client-key-header",
               {"none"},
               "The legacy took orders without a credential, so all callers are one consumer."});
  } else {
    draft.set({"client-key-header",
               {fmt::to_string(fmt::join(names, ","))},
               "The headers that hold a consumer's credential for the legacy."});
  }
}

void adopt_consumer_scope(const Headers& headers, Draft& draft) {
  const Config config = draft.config();
  if (rotates(headers, config) || config.only_resource().policy.has_own_credential) return;
  if (config.refuses_rotating_tokens()) {
    draft.set({"client-key-header",
               {fmt::to_string(fmt::join(config.client_key_headers, ","))},
               "These must not rotate. If they do, name consumers by jwt-keys or consumer-header."});
  }
  draft.set({"reference-scope", {"consumer"}, "Two credentials each had an order under one reference."});
}

/// The settings that no probe can find, with their values in TOML.
std::vector<Setting> open_questions(const Draft& draft, const Findings& findings) {
  std::vector<Setting> questions;
  if (!draft.has("settle")) {
    questions.push_back(
        {"settle",
         {R"("5m")"},
         "How long can a call take to have its effect at the legacy, at the very worst? An order whose "
         "answer was lost waits that long. Too long only delays such orders; too short can lose one."});
  }
  const Policy policy = draft.resource().policy;
  if (!policy.has_lookup || policy.atomic_create ||
      !(policy.accepts_duplicates || findings.keeps_one_in_a_race))
    return questions;
  questions.push_back(
      {"atomic-create",
       {"true"},
       fmt::format("Does the legacy save each order whole or not at all{}? Does the lookup always read "
                   "what is committed now, with no cache or replica in between? No test can prove "
                   "that. Only if it is certain, turn this on: lost answers are then recovered at once.",
                   policy.accepts_duplicates ? "" : ", and never two under one reference")});
  return questions;
}

int run_init(const Options& options) {
  Draft draft(options.flags, options.resource, true);
  adopt_format(options.sample, draft);
  adopt_client_keys(options.headers, draft);
  Report report(stderr);
  const auto findings = probe(Bench::Mode::init, draft, options, report);
  if (!findings) return 1;
  if (!report.is_well()) {
    report.say("No safe settings were found, so none were written.");
    return 1;
  }
  if (findings->keeps_consumers_apart) adopt_consumer_scope(options.headers, draft);
  fmt::print("{}", draft.toml(report.warnings(), open_questions(draft, *findings)));
  if (std::fflush(stdout) != 0)
    throw std::runtime_error("the settings could not be written to standard output");
  report.say(
      "The settings fit this legacy. Read their comments, and then give the file to serve with --config.");
  return 0;
}

}  // namespace

void add_init_commands(Command& program) {
  Command init = program.add("init", "Study a legacy with test orders, and print the settings that fit it");
  init.runs([options = add_probing_options(init)] { return run_init(options()); });
  Command check = program.add("check", "Try the settings of serve against the real legacy, with test orders");
  check.runs([options = add_probing_options(check)] { return run_check(options()); });
}

}  // namespace order_proxy

#include "commands/init/commands.hpp"

#include <fmt/format.h>

#include <csignal>
#include <iostream>

#include "api/consumer/reading.hpp"
#include "api/tokens/rotation.hpp"
#include "commands/cli/settings_flags.hpp"
#include "commands/init/discovery.hpp"
#include "util/crypto/digest.hpp"
#include "util/http/headers.hpp"
#include "util/text/file.hpp"

namespace order_proxy {
namespace {

using namespace probing;

struct Options {
  std::string sample;
  Headers headers;
  Headers second_headers;
  std::vector<std::string> canaries;
  bool is_approved = false;
  Written flags;
};

std::function<Options()> add_probing_options(Command& command) {
  return [sample = add_option(command, {.name = "--sample",
                                        .shape = "FILE",
                                        .help = "A harmless order that the legacy accepts",
                                        .required = true}),
          headers = add_repeated_option(
              command, {"--header", "@FILE", "'Name: value' lines to send, the client key among them"}),
          second = add_repeated_option(command, {"--second-header", "@FILE",
                                                 "The same for another consumer, to try --reference-scope"}),
          canaries = add_repeated_option(
              command, {"--canary", "REFERENCE", "One that no order has; give two. Default: random ones"}),
          yes = add_flag(command, {"--yes", "", "Do not ask before placing orders"}),
          flags = add_settings_flags(command)] {
    std::signal(SIGPIPE, SIG_IGN);
    return Options{read_text_file(*sample()),
                   read_header_options(headers()),
                   read_header_options(second()),
                   canaries(),
                   yes(),
                   flags()};
  };
}

/// What `serve` would pass on to the legacy of a request with these headers.
std::shared_ptr<const Envelope> envelope_of(Headers headers, const Config& config) {
  if (find_header(headers, "Content-Type") == nullptr)
    headers.push_back({"Content-Type", "application/json"});
  Request request;
  const Recognition recognition{.config = std::make_shared<const Config>(config),
                                .secret_digest = plain_digest};
  const auto problem = read_headers(std::move(headers), "", recognition, request);
  if (!problem) return request.envelope;
  if (problem->code != Code::no_client_key) throw std::runtime_error("--header: " + problem->detail);
  throw std::runtime_error(fmt::format(
      "the legacy needs a client key: put a line '{}: ...' in a file, and name it with --header @FILE",
      config.client_key_headers.front()));
}

/// Whether `serve` would turn this credential away, as one that is soon replaced by another.
bool is_refused_as_rotating(const Headers& headers, const Config& config) {
  return config.refuses_rotating_tokens() &&
         why_keys_rotate(envelope_of(headers, config)->client_keys, wall_clock());
}

bool is_agreed(const Config& config, const Options& options) {
  fmt::print(stderr,
             "This places the sample at {} as real orders, about ten of them, each under a "
             "reference that no "
             "other order has. {}\n",
             config.only_resource().legacy_url.text(),
             config.only_resource().policy.no_delete ? "They stay there." : "It deletes them again.");
  if (options.is_approved) return true;
  fmt::print(stderr, "Go on? [y/N] ");
  std::string line;
  std::getline(std::cin, line);
  const std::string_view answer = trimmed(line, " \t\r");
  if (same_but_for_case(answer, "y") || same_but_for_case(answer, "yes")) return true;
  fmt::print(stderr, "\nNothing was sent. --yes goes on without asking.\n");
  return false;
}

/// Asks, runs the probes, and cleans up after them however they end. Returns whether it ran them.
bool with_bench(const Config& config, const Options& options, Prober::DeleteUrl delete_url, Report& report,
                const std::function<void(const Bench&)>& probes) {
  const Sample sample(options.sample, config.only_resource().shape.reference.front(),
                      envelope_of(options.headers, config), options.canaries);
  const auto second_consumer =
      options.second_headers.empty() ? nullptr : envelope_of(options.second_headers, config);
  if (!is_agreed(config, options)) return false;
  if (is_refused_as_rotating(options.headers, config)) {
    report.warn(
        "client key",
        "This credential will rotate, so the proxy answers it with 401 until it can tell whose it is. "
        "Give --consumer-header, or for a JWT --jwt-keys.");
  }
  Prober prober(config, delete_url);
  try {
    probes({prober, report, sample, second_consumer});
  } catch (const std::runtime_error& error) {
    report.wrong("settings", error.what());
  }
  prober.clean_up(report);
  return true;
}

int run_check(const Options& options) {
  const Config config = parse_config(read_sources(options.flags));
  Report report(stdout);
  const bool has_run = with_bench(config, options, Prober::DeleteUrl::given, report, [&](const Bench& bench) {
    if (const auto findings = run_trial(bench)) hold_settings_to(*findings, config.only_resource(), report);
  });
  if (has_run)
    report.say(report.is_well() ? "The settings fit this legacy." : "Do not serve with these settings.");
  return has_run && report.is_well() ? 0 : 1;
}

/// Leaves the default if it will do, since naming a header also vouches that its value does not rotate.
void adopt_client_keys(const Headers& headers, Draft& draft) {
  const auto is_given = [&](const std::string& name) { return find_header(headers, name) != nullptr; };
  if (std::ranges::any_of(draft.config().client_key_headers, is_given)) return;
  std::vector<std::string> names;
  for (const Header& header : headers) {
    const auto is_named = [&](const char* name) { return header.is(name); };
    if (std::ranges::none_of(std::array{"Content-Type", "Accept", "Accept-Language", "Prefer", "User-Agent"},
                             is_named))
      names.push_back(header.name);
  }
  if (names.empty()) {
    draft.set("client-key-header", "none",
              "The legacy took orders without a credential, so all callers are one consumer.");
  } else {
    draft.set("client-key-header", fmt::to_string(fmt::join(names, ",")),
              "The headers that hold a consumer's credential for the legacy.");
  }
}

void adopt_consumer_scope(const Headers& headers, Draft& draft) {
  const Config config = draft.config();
  if (is_refused_as_rotating(headers, config)) return;
  if (config.refuses_rotating_tokens()) {
    draft.set("client-key-header", fmt::to_string(fmt::join(config.client_key_headers, ",")),
              "These must not rotate. If they do, name consumers by jwt-keys or consumer-header.");
  }
  draft.set("reference-scope", "consumer", "Two credentials each had an order under one reference.");
}

void adopt_findings(const Findings& findings, Draft& draft) {
  if (findings.longest_reference) {
    draft.set("reference-length", std::to_string(*findings.longest_reference),
              "A longer reference would be cut short or out of reach, so it gets 400.");
  }
  if (findings.holds_reference_in_path && !findings.signs.empty()) {
    std::string signs;
    for (const SignFinding& finding : findings.signs)
      signs += finding.outcome == SignFinding::Outcome::works ? finding.sign : "";
    draft.set("reference-characters", signs.empty() ? "none" : signs,
              "What a URL's path was seen to address, beside ASCII letters and digits.");
  }
}

int run_init(const Options& options) {
  Draft draft(read_sources(options.flags));
  adopt_client_keys(options.headers, draft);
  Report report(stderr);
  std::optional<Findings> findings;
  const bool has_run =
      with_bench(draft.config(), options, Prober::DeleteUrl::unknown, report, [&](const Bench& bench) {
        if (discover(bench, draft)) findings = run_trial(bench);
        if (!findings) return;
        adopt_findings(*findings, draft);
        if (findings->scope == Scope::consumer) adopt_consumer_scope(options.headers, draft);
        hold_settings_to(*findings, draft.config().only_resource(), report);
      });
  if (!has_run) return 1;
  if (!findings || !report.is_well()) {
    report.say("No safe settings were found, so none were written.");
    return 1;
  }
  fmt::print("{}", draft.toml(*findings, report.warnings()));
  if (std::fflush(stdout) != 0)
    throw std::runtime_error("the settings could not be written to standard output");
  report.say(
      "The settings fit this legacy. Read their comments, and then give the file to serve with --config.");
  return 0;
}

}  // namespace

void add_init_commands(Command& program) {
  Command init = program.add("init", "Study a legacy with canary orders, and print the settings that fit it");
  init.runs([options = add_probing_options(init)] { return run_init(options()); });
  Command check =
      program.add("check", "Try the settings of serve against the real legacy, with canary orders");
  check.runs([options = add_probing_options(check)] { return run_check(options()); });
}

}  // namespace order_proxy

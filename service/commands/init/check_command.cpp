#include "commands/init/check_command.hpp"

#include <fmt/format.h>

#include <csignal>
#include <future>
#include <iostream>
#include <thread>

#include "commands/cli/settings_flags.hpp"
#include "commands/init/trial.hpp"
#include "outbound/legacy/http_legacy.hpp"
#include "util/http/headers.hpp"
#include "util/text/file.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy {
namespace {

/// The service's own client, on a loop of its own, for a caller that waits.
class WaitingLegacy {
 public:
  explicit WaitingLegacy(const Settings& settings) : legacy_(loop_, settings) {}
  WaitingLegacy(const WaitingLegacy&) = delete;
  WaitingLegacy& operator=(const WaitingLegacy&) = delete;
  ~WaitingLegacy() {
    loop_.run_soon([this] { loop_.stop(); });
  }

  CallResult operator()(const Call& call) {
    const auto result = std::make_shared<std::promise<CallResult>>();
    std::future<CallResult> future = result->get_future();
    loop_.run_soon([this, call, result] {
      legacy_.call(call, [result](CallResult ended) { result->set_value(std::move(ended)); });
    });
    return future.get();
  }

 private:
  EventLoop loop_;
  HttpLegacy legacy_;
  std::jthread thread_{[this] { loop_.run(); }};
};

std::shared_ptr<const Envelope> envelope_of(Headers headers, const Settings& settings) {
  const auto is_given = [&](const std::string& name) { return find_header(headers, name) != nullptr; };
  if (!settings.client_key_headers.empty() && std::ranges::none_of(settings.client_key_headers, is_given)) {
    throw std::runtime_error(
        fmt::format("the legacy needs a client key: put a line '{}: ...' in a file, and name it "
                    "with --header @FILE",
                    settings.client_key_headers.front()));
  }
  if (!is_given("Content-Type")) headers.push_back({"Content-Type", "application/json"});
  drop_hop_by_hop(headers);
  return std::make_shared<const Envelope>(Envelope{.headers = std::move(headers)});
}

bool is_agreed() {
  fmt::print(stderr, "Go on? [y/N] ");
  std::string line;
  std::getline(std::cin, line);
  std::ranges::transform(line, line.begin(), ascii_lower);
  const std::string_view answer = trimmed(line, " \t\r");
  return answer == "y" || answer == "yes";
}

int run_check(const Settings& settings, const std::string& sample, const std::optional<std::string>& canary,
              Headers headers, bool is_approved) {
  WaitingLegacy legacy(settings);

  const JsonPointer pointer = *JsonPointer::parse(settings.reference);
  const check::Plan plan{.policy = settings.policy,
                         .canary = check::make_canary(sample, pointer, canary),
                         .second_canary = check::make_canary(sample, pointer, std::nullopt),
                         .envelope = envelope_of(std::move(headers), settings),
                         .call = std::ref(legacy),
                         .look_at_delete_url = [&](Call call) {
                           call.at_delete_url = true;
                           return legacy(call);
                         }};

  fmt::print(stderr,
             "This places the sample as a real order at {}, under the reference {}{}. It does so twice, and "
             "deletes it each time.\n",
             settings.legacy_url, printable(plan.canary.reference.text),
             settings.policy.deletes_by_id ? " and perhaps " + plan.second_canary.reference.text : "");
  if (!is_approved && !is_agreed()) {
    fmt::print(stderr, "\nNothing was sent. --yes goes on without asking.\n");
    return 1;
  }
  return check::run_trial(plan) ? 0 : 1;
}

}  // namespace

void add_check_command(Command& program) {
  Command command =
      program.add("check", "Try the settings of serve against the real legacy, with a canary order");
  command.runs([sample = add_option(command, {.name = "--sample",
                                              .shape = "FILE",
                                              .help = "A harmless order that the legacy accepts",
                                              .required = true}),
                headers = add_repeated_option(
                    command, {"--header", "@FILE", "'Name: value' lines to send, the client key among them"}),
                canary = add_option(
                    command, {"--canary", "REFERENCE", "One that no order has. Default: a random one"}),
                yes = add_flag(command, {"--yes", "", "Do not ask before creating the canary"}),
                given = add_settings_flags(command)] {
    std::signal(SIGPIPE, SIG_IGN);
    return run_check(load_settings(given()), read_text_file(*sample()), canary(),
                     read_header_options(headers()), yes());
  });
}

}  // namespace order_proxy

#include "outbound/legacy/own_credential.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "outbound/legacy/requests.hpp"
#include "util/system/header_command.hpp"

namespace order_proxy {
namespace {

constexpr std::size_t kMostSigningAtOnce = 16;
constexpr Duration kFirstLoginPause{100};
/// A session that is refused sooner than this after its login counts as a failed login.
constexpr Duration kShortestSession{1000};
constexpr const char* kRefused = "the credential that the command of [credential] prints was refused";

/// Client keys come first in a request, so they also replace every other header of their names.
Call with_client_keys(Call call, Headers lines) {
  call.envelope = std::make_shared<const Envelope>(
      Envelope{.client_keys = std::move(lines), .headers = call.envelope->headers});
  return call;
}

/// A refusal of the proxy's own credential is no consumer's fault, and no verdict on an order. So the call is
/// tried again until somebody mends the credential. Only an account that may not delete makes orders stuck.
CallResult without_blame(Verb verb, CallResult result) {
  if (!is_refusal_of_credential(result.meaning)) return result;
  result.cause = kRefused;
  if (verb == Verb::remove && result.lacks_authority()) return result;
  result.meaning = verb == Verb::remove ? Meaning::later : Meaning::unknown;
  result.answer = nullptr;
  return result;
}

/// A consumer may be given the answer, whose other headers may carry the proxy's session, as Set-Cookie does.
CallResult without_session(CallResult result) {
  if (!result.answer) return result;
  Response answer = *result.answer;
  std::erase_if(answer.headers, [](const Header& header) {
    return !header.is("Content-Type") && !header.is("Legacy-Status");
  });
  result.answer = std::make_shared<const Response>(std::move(answer));
  return result;
}

}  // namespace

void OwnCredential::call(Call call, Done done) {
  Pending pending{std::move(call),
                  [done = std::move(done)](CallResult result) { done(without_session(std::move(result))); }};
  if (!resource_.dialect.credential.each_call) return send_in_session(std::move(pending));
  waiting_.push_back(std::move(pending));
  sign_waiting_calls();
}

void OwnCredential::start(std::vector<std::string> variables, std::string input,
                          std::function<void(Run&)> on_end) {
  HeaderCommand command{.text = resource_.dialect.credential.command,
                        .timeout = resource_.policy.deadline,
                        .is_unattended = true,
                        .variables = std::move(variables),
                        .input = std::move(input)};
  const auto run = runs_.insert(runs_.end(), Run{.on_end = std::move(on_end)});
  run->thread = std::jthread([this, run, command = std::move(command)](const std::stop_token& stop) {
    try {
      run->lines = command.run(stop);
    } catch (const std::runtime_error& error) {
      run->failure = fmt::format("the command of [credential] failed: {}", error.what());
    }
    loop_.run_soon([this, run] {
      Run ended = std::move(*run);
      runs_.erase(run);
      ended.on_end(ended);
    });
  });
}

void OwnCredential::give_up(Pending pending, std::string cause) {
  const CallResult result{
      .cause = std::move(cause), .started = loop_.now(), .ended = loop_.now(), .meaning = Meaning::unsent};
  loop_.run_soon([done = std::move(pending.done), result] { done(result); });
}

void OwnCredential::sign_waiting_calls() {
  while (!waiting_.empty() && runs_.size() < kMostSigningAtOnce) {
    Pending pending = std::move(waiting_.front());
    waiting_.pop_front();
    const auto request = write_request(resource_, pending.call);
    if (!request) {
      send_(std::move(pending.call), std::move(pending.done));  // It sends nothing either, and says why.
    } else if (loop_.now() > pending.call.send_by) {
      give_up(std::move(pending), "the command of [credential] was busy with other calls");
    } else {
      start({"CALL_METHOD=" + request->method, "CALL_URL=" + request->url},
            request->body ? *request->body : "", [this, pending](Run& run) {
              sign_waiting_calls();
              if (!run.failure.empty()) return give_up(pending, run.failure);
              send_(with_client_keys(pending.call, std::move(run.lines)), [pending](CallResult result) {
                pending.done(without_blame(pending.call.verb, std::move(result)));
              });
            });
    }
  }
}

// A refused call has done nothing, so it can be sent again under the same intent. The session stays in use
// until a login begins, since the legacy may have minded that one call only.
void OwnCredential::send_in_session(Pending pending) {
  if (session_.empty() || !runs_.empty()) return await_login(std::move(pending));
  send_(with_client_keys(pending.call, session_),
        [this, pending, sent_in = sessions_](CallResult result) mutable {
          if (!is_refusal_of_credential(result.meaning)) return pending.done(std::move(result));
          if (sent_in == sessions_ && trouble_.empty())
            need_login(kRefused, result.started - last_login_ended_ < kShortestSession);
          if (std::exchange(pending.was_refused, true))
            return pending.done(without_blame(pending.call.verb, std::move(result)));
          sent_in == sessions_ ? await_login(std::move(pending)) : send_in_session(std::move(pending));
        });
}

void OwnCredential::await_login(Pending pending) {
  const Instant next_login = last_login_ended_ + pause_;
  if (runs_.empty() && next_login >= pending.call.send_by) return give_up(std::move(pending), trouble_);
  waiting_.push_back(std::move(pending));
  if (runs_.empty())
    pause_timer_.at(next_login, [this] { start({}, "", [this](Run& run) { on_login(run); }); });
}

// A legacy may lock an account whose logins keep failing, so each failure doubles the pause.
void OwnCredential::need_login(std::string cause, bool has_failed) {
  trouble_ = std::move(cause);
  pause_ =
      has_failed ? std::min(std::max(2 * pause_, kFirstLoginPause), resource_.policy.settle / 5) : Duration{};
}

void OwnCredential::on_login(Run& run) {
  last_login_ended_ = loop_.now();
  if (run.failure.empty()) {
    session_ = std::move(run.lines);
    ++sessions_;
    trouble_.clear();
  } else {
    need_login(run.failure, true);
  }
  for (Pending& pending : std::exchange(waiting_, {})) {
    if (run.failure.empty()) {
      send_in_session(std::move(pending));
    } else {
      give_up(std::move(pending), run.failure);
    }
  }
}

}  // namespace order_proxy

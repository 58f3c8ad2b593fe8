#include "commands/submit/verdict.hpp"

#include <fmt/format.h>

#include "commands/submit/entry.hpp"
#include "commands/submit/members.hpp"
#include "order_proxy/request.hpp"
#include "util/http/charset.hpp"
#include "util/json/reader.hpp"
#include "util/json/writer.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::submit {
namespace {

/// The body itself if it is JSON, and else a string.
std::string as_json(std::string_view body) {
  if (body.empty()) return {};
  if (!flaw_of_json(body)) return std::string(trimmed(without_byte_order_mark(body), kBlanks));
  return json_string(body);
}

void take_answer(const CallResult& call, Result& result) {
  result.status = call.status();
  result.answer = call.response ? as_json(in_utf8(call.response)->body) : "";
  result.detail = call.cause;
  if (result.status >= 300) result.detail = Members(result.answer).text("detail");
}

/// The code of the proxy's problem, if the answer is one.
std::optional<Code> code_of(const CallResult& call) {
  return call.response ? named<Code>(Members(call.response->body).text("code")) : std::nullopt;
}

/// Empty unless the body is an order's status.
std::optional<Next> take_standing(const Response& response, Result& result) {
  const Members standing(response.body);
  const auto state = named<State>(standing.text("state"));
  if (!state || standing.raw("final").empty() || standing.text("reference").empty()) return std::nullopt;

  const Members answer(standing.raw("answer"));
  result.reference = standing.text("reference");
  result.status = static_cast<int>(answer.count("status"));
  result.answer = answer.raw("body");
  result.detail.clear();
  const auto end = [&](Ending outcome, std::string_view detail_if_unanswered) {
    result.outcome = outcome;
    if (result.status == 0) result.detail = detail_if_unanswered;
    return Next::done;
  };
  // An order that lacks only a credential needs no operator: a later poll may bring one.
  switch (standing.raw("awaits_credential") == "true" ? State::queued : *state) {
    case State::confirmed: {
      const std::string id = standing.text("legacy_id");
      return end(Ending::placed,
                 "the proxy has no answer of the legacy for it" + (id.empty() ? "" : "; its id is " + id));
    }
    case State::rejected: return end(Ending::rejected, "the legacy already has an order with this reference");
    case State::stuck: return end(Ending::unresolved, "it is stuck until an operator resolves it");
    case State::compensated:
    case State::not_sent:
      result.detail = fmt::format("it was cancelled or given up, and is {}", name_of(*state));
      return end(Ending::dropped, std::string(result.detail));
    default: result.outcome = Ending::accepted; return Next::poll;
  }
}

}  // namespace

Next judge_post(const CallResult& call, bool is_async, Result& result) {
  // The legacy's own 202 is a 2xx like any other.
  if (is_async && call.status() == 202 &&
      find_header(call.response->headers, "Idempotent-Replayed") == nullptr) {
    if (const auto next = take_standing(*call.response, result)) return *next;
  }
  take_answer(call, result);
  if (calls_for_a_repeat(result.status)) return Next::repeat;
  if (result.status < 300) result.outcome = Ending::placed;
  if (result.status >= 400) result.outcome = Ending::rejected;
  if (result.outcome == Ending::unresolved) result.detail = "the answer is a redirect; check --url";
  return Next::done;
}

Next judge_poll(const CallResult& call, Result& result) {
  if (call.status() == 200) {
    if (const auto next = take_standing(*call.response, result)) return *next;
  }
  take_answer(call, result);
  if (calls_for_a_repeat(result.status)) return Next::repeat;
  const std::string code = Members(result.answer).text("code");
  result.outcome = code == name_of(Code::reference_in_use) ? Ending::rejected : Ending::unresolved;
  // "Not known as yours" does not mean "gone". Only sending the order again can tell.
  if (code == name_of(Code::not_found)) {
    result.reference.clear();
    result.detail += "; the next run sends it again";
  }
  return Next::done;
}

bool calls_for_another_credential(const CallResult& call, bool was_renewed, Result& result) {
  if (call.status() != 401) return false;
  const auto code = code_of(call);
  // Nothing has expired if the proxy takes no such token, or if the run began without any credential.
  if (code == Code::rotating_token || (code == Code::no_client_key && !was_renewed)) return false;
  take_answer(call, result);
  return true;
}

bool proxy_awaits_credential(const CallResult& call) {
  return call.response && Members(call.response->body).raw("awaits_credential") == "true";
}

bool was_not_sent(const CallResult& call) {
  return code_of(call) == Code::not_sent;
}

bool is_general_trouble(const CallResult& call) {
  const auto code = code_of(call);
  return code != Code::order_busy && code != Code::needs_attention && code != Code::deadline_exceeded;
}

bool is_worth_another_run(const Result& rejected) {
  constexpr std::array kStatuses{401, 403, 404, 405, 407, 413, 431};
  return std::ranges::count(kStatuses, rejected.status) > 0;
}

}  // namespace order_proxy::submit

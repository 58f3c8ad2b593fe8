#include "outbound/legacy/classifier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "outbound/legacy/records.hpp"
#include "util/http/charset.hpp"
#include "util/http/headers.hpp"
#include "util/http/url.hpp"

namespace order_proxy {
namespace {

/// The longest that the legacy can make the proxy, and so its consumers, wait with one answer.
constexpr Duration kLongestRetryAfter = std::chrono::hours{1};

// What a status means where nothing else is known.

bool says_not_there(int status) {
  return status == 404 || status == 410;
}

bool asks_for_later(int status) {
  return status == 407 || status == 425 || status == 429;
}

Meaning create_status_means(int status) {
  if (status == 202) return Meaning::accepted;
  if (is_success(status)) return Meaning::created;
  if (status == 401 || status == 403) return Meaning::unauthorized;
  if (status == 404 || status == 405) return Meaning::no_route;
  if (status == 409) return Meaning::duplicate;
  if (asks_for_later(status)) return Meaning::later;
  if (is_client_error(status) && status != 408) return Meaning::rejected;
  return status == 408 || may_be_a_gateways(status) ? Meaning::unknown : Meaning::failed;
}

Meaning lookup_status_means(int status) {
  if (says_not_there(status)) return Meaning::absent;
  if (status == 401) return Meaning::unauthorized;
  if (status == 403) return Meaning::forbidden;
  return asks_for_later(status) ? Meaning::later : Meaning::unknown;
}

Meaning delete_status_means(int status) {
  if (is_success(status) && status != 202) return Meaning::deleted;
  if (says_not_there(status)) return Meaning::absent;
  if (status == 401 || status == 403) return Meaning::unauthorized;
  if (asks_for_later(status)) return Meaning::later;
  if (status / 100 == 3 || (is_client_error(status) && status != 408)) return Meaning::refused;
  return status == 500 ? Meaning::failed : Meaning::unknown;
}

// What a body says.

// Flask and PHP label even a 204 as HTML, though it has no body.
bool is_web_page(const Response& response) {
  const std::string* type = find_header(response.headers, "Content-Type");
  return response.status != 204 && type != nullptr && media_type_of(*type) == "text/html";
}

std::optional<Node> body_of(const Response& response) {
  auto body = Node::of_answer(response);
  // A legacy that labels its JSON as XML is understood all the same.
  return body || !is_xml(response.headers) ? body : Node::parse(response.body, BodyFormat::json);
}

/// Why `body_of` has nothing.
std::string why_unreadable(const Response& response) {
  if (response.body.empty()) return "its body is empty";
  if (is_web_page(response)) return "its body is a web page";
  const std::string* encoding = find_header(response.headers, "Content-Encoding");
  if (encoding != nullptr && *encoding != "identity") return "its body is compressed";
  if (is_xml(response.headers)) return "its body is not well-formed XML, or has a DOCTYPE";
  return response.body.starts_with('<') ? "its body is not JSON, and its Content-Type does not say XML"
                                        : "its body is not JSON";
}

/// The meaning of the first rule that matches.
std::optional<Meaning> described_meaning(const std::vector<AnswerRule>& rules, const Response& response,
                                         const std::optional<Node>& body) {
  const auto match = std::ranges::find_if(rules, [&](const AnswerRule& rule) {
    return (rule.statuses.empty() || std::ranges::count(rule.statuses, response.status) > 0) &&
           response.body.find(rule.contains) != std::string::npos &&
           (rule.equals.empty() || trimmed(response.body, " \t\r\n") == rule.equals) &&
           std::ranges::all_of(rule.body,
                               [&](const PointedValue& value) { return body && body->has(value); });
  });
  return match == rules.end() ? std::nullopt : std::optional(match->means);
}

// What a consumer is given.

/// The status under which the legacy's answer goes to a consumer, if it does.
std::optional<int> status_for_consumer(Verb verb, Meaning meaning, int status) {
  const auto own_or = [&](int usual) { return create_status_means(status) == meaning ? status : usual; };
  switch (meaning) {
    case Meaning::created: return own_or(200);
    case Meaning::accepted: return is_success(status) ? status : 202;
    case Meaning::rejected: return create_status_means(status) == Meaning::no_route ? status : own_or(422);
    case Meaning::duplicate: return 409;
    case Meaning::unauthorized: return own_or(401);
    case Meaning::no_route:
    case Meaning::forbidden: return status;
    // A 407 is for the proxy, which is the forward proxy's client. A consumer could do nothing about it.
    case Meaning::later:
      return verb == Verb::post ? std::optional(status == 407 ? 503 : own_or(503)) : std::nullopt;
    case Meaning::refused: return is_client_error(status) ? std::optional(status) : std::nullopt;
    case Meaning::found:
    case Meaning::other:
    case Meaning::deleted:
    case Meaning::absent:
    case Meaning::failed:
    case Meaning::unknown:
    case Meaning::unsent: break;
  }
  return std::nullopt;
}

std::shared_ptr<const Response> answer_for_consumer(Verb verb, const CallResult& result) {
  const Response& response = *result.response;
  const auto status = status_for_consumer(verb, result.meaning, response.status);
  if (!status) return nullptr;
  const bool tells_wait =
      result.meaning == Meaning::later || find_header(response.headers, "Retry-After") != nullptr;
  const auto is_ours = [](const Header& header) {
    return header.is("Legacy-Status") || header.is("Order-Recovered") || header.is("Retry-After");
  };
  if (*status == response.status && !tells_wait && std::ranges::none_of(response.headers, is_ours))
    return result.response;

  Response answer{*status, response.headers, response.body};
  std::erase_if(answer.headers, is_ours);
  if (*status != response.status)
    answer.headers.push_back({"Legacy-Status", std::to_string(response.status)});
  const std::int64_t seconds = std::chrono::ceil<std::chrono::seconds>(result.retry_after).count();
  if (tells_wait)
    answer.headers.push_back({"Retry-After", std::to_string(std::max<std::int64_t>(1, seconds))});
  return std::make_shared<const Response>(std::move(answer));
}

}  // namespace

CallResult Classifier::classify(const Call& call, CallResult result) {
  if (result.fate != CallResult::Fate::answered) {
    result.meaning = result.fate == CallResult::Fate::unsent ? Meaning::unsent : Meaning::unknown;
    return result;
  }
  result.looks_successful = is_success(result.status());
  result.retry_after = std::min(result.retry_after, kLongestRetryAfter);
  // The proxy reads the body as UTF-8, and a consumer gets the legacy's own bytes.
  auto as_sent = std::exchange(result.response, in_utf8(result.response));
  const std::optional<Node> body = body_of(*result.response);
  switch (call.verb) {
    case Verb::post: result.meaning = read_create(body, result); break;
    case Verb::lookup:
      result.meaning = read_lookup(call, body, result);
      result.is_search = *lookup_is_search_;
      if (result.meaning == Meaning::absent && has_next_page(*result.response, body, dialect_)) {
        result.meaning = Meaning::other;
        result.cause =
            "its list has a next page, where the order may be. If that page is always empty, set next = "
            "\"none\" in [lookup]";
      }
      break;
    case Verb::remove: result.meaning = read_delete(body, result); break;
  }
  result.response = std::move(as_sent);
  result.answer = answer_for_consumer(call.verb, result);
  return result;
}

Meaning Classifier::read_create(const std::optional<Node>& body, CallResult& result) const {
  const Response& response = *result.response;
  const auto described = described_meaning(dialect_.create_answers, response, body);
  const Meaning meaning = described.value_or(create_status_means(response.status));
  if (!takes_order(meaning)) return meaning;

  // An RPC endpoint answers 200 whatever happens, and the id beside its error is that of the request.
  if (!described && body && reports_error(response, *body)) {
    result.cause =
        "its body reports an error. If that error says that nothing was saved, describe it in [create] "
        "answers";
    return Meaning::unknown;
  }
  if (body) result.legacy_id = id_at(*body, dialect_.id);
  // The Location of a 202 names a job, and not the order.
  if (meaning == Meaning::accepted) return meaning;
  const std::string* location = find_header(response.headers, "Location");
  if (result.legacy_id.empty() && dialect_.id && location != nullptr && response.status != 202)
    result.legacy_id = as_id(last_segment(*location));

  if (described || (dialect_.id ? !result.legacy_id.empty() : !is_web_page(response))) return meaning;
  result.cause = dialect_.id ? fmt::format("it names no id at --legacy-id ({}) or in Location{}",
                                           dialect_.id->text, body ? "" : ": " + why_unreadable(response))
                             : "its body is a web page";
  return Meaning::unknown;
}

Meaning Classifier::read_lookup(const Call& call, const std::optional<Node>& body, CallResult& result) {
  const int status = result.status();
  const auto described = described_meaning(dialect_.lookup_answers, *result.response, body);
  if (described && described != Meaning::found) return *described;
  if (described) {
    read_success(call, body, result);
    result.cause.clear();
    if (result.records.empty()) result.records.push_back({.text = "{}"});
    return Meaning::found;
  }
  if (is_success(status)) return read_success(call, body, result);
  // A URL that is only for deleting will never show the order, however often it is asked.
  if (call.at_delete_url && (status == 501 || delete_status_means(status) == Meaning::refused))
    return Meaning::other;
  if (!says_not_there(status) || !(*lookup_is_search_ || call.is_search) || call.at_delete_url)
    return lookup_status_means(status);
  result.cause =
      "a search shows a miss as an empty list, so its route is away or --lookup-url is wrong. If this is how "
      "it shows a miss, describe it in [lookup] answers";
  return Meaning::unknown;
}

Meaning Classifier::read_success(const Call& call, const std::optional<Node>& body, CallResult& result) {
  Shown shown = body ? read_records(call, *result.response, *body, dialect_)
                     : Shown{.cause = why_unreadable(*result.response)};
  if (shown.is_list) *lookup_is_search_ = true;
  result.records = std::move(shown.records);
  result.cause = std::move(shown.cause);
  return shown.meaning;
}

Meaning Classifier::read_delete(const std::optional<Node>& body, CallResult& result) const {
  const Response& response = *result.response;
  if (const auto described = described_meaning(dialect_.delete_answers, response, body)) return *described;
  const Meaning meaning = delete_status_means(response.status);
  if (body && reports_error(response, *body)) {
    result.cause = "its body reports an error. Describe what that error means in [delete] answers";
    // A lookup follows each `deleted`, and shows whether the order has gone. Without one an operator must
    // look.
    return dialect_.has_lookup ? Meaning::deleted : Meaning::refused;
  }
  if (meaning != Meaning::deleted || !is_web_page(response)) return meaning;
  result.cause = "its body is a web page";
  return Meaning::failed;
}

}  // namespace order_proxy

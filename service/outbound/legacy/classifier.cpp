#include "outbound/legacy/classifier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/protocol/reference.hpp"
#include "util/http/charset.hpp"
#include "util/http/headers.hpp"
#include "util/http/url.hpp"
#include "util/json/value.hpp"
#include "util/text/unicode.hpp"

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
  if (response.status == 204) return false;
  const std::string* type = find_header(response.headers, "Content-Type");
  return type != nullptr &&
         same_but_for_case(trimmed(std::string_view(*type).substr(0, type->find(';'))), "text/html");
}

/// Why a body that should be JSON is not.
std::string why_not_json(const Response& response) {
  if (response.body.empty()) return "its body is empty";
  if (is_web_page(response)) return "its body is a web page";
  const std::string* encoding = find_header(response.headers, "Content-Encoding");
  return encoding == nullptr || *encoding == "identity" ? "its body is not JSON" : "its body is compressed";
}

bool has_member(const std::optional<JsonValue>& body, const AnswerRule::Member& member) {
  const auto value = body ? body->at(member.pointer) : std::nullopt;
  if (!value) return false;
  const auto form = canonical_form(value->text());
  const auto* text = std::get_if<std::string>(&form);
  return text != nullptr && *text == std::get<std::string>(canonical_form(member.json));
}

/// The meaning of the first rule that matches.
std::optional<Meaning> described_meaning(const std::vector<AnswerRule>& rules, const Response& response) {
  if (rules.empty()) return std::nullopt;
  const auto body = JsonValue::parse(response.body);
  const auto match = std::ranges::find_if(rules, [&](const AnswerRule& rule) {
    return (rule.statuses.empty() || std::ranges::count(rule.statuses, response.status) > 0) &&
           response.body.find(rule.contains) != std::string::npos &&
           std::ranges::all_of(rule.body, [&](const auto& member) { return has_member(body, member); });
  });
  return match == rules.end() ? std::nullopt : std::optional(match->means);
}

/// The text, if it is fit to be kept and shown as an id.
std::string as_id(std::string text) {
  const bool is_fit =
      text.size() <= protocol::kMaxReferenceBytes && is_utf8(text) && text.find('\0') == std::string::npos;
  return is_fit ? std::move(text) : "";
}

std::string id_in(const JsonValue& record, const std::optional<JsonPointer>& pointer) {
  const auto value = pointer ? record.at(*pointer) : std::nullopt;
  return value && is_utf8(value->text()) ? as_id(value->string_or_integer().value_or("")) : "";
}

/// Keeps the records of the reference, of which `values` is one or a list, and says what the values show.
Meaning sift(const JsonValue& values, bool is_list, const Dialect& dialect, const Reference& reference,
             CallResult& result) {
  const FenceName fence = protocol::fence_of(reference);
  bool has_others = false;
  bool is_empty = true;
  const auto take = [&](const JsonValue& value) {
    is_empty = false;
    const auto member = value.at(dialect.lookup_reference.front());
    const auto shown = member ? member->string_or_integer() : std::nullopt;
    if (shown && protocol::fence_of({*shown}) != fence) {
      has_others = true;
    } else if (std::string id = id_in(value, dialect.lookup_id); shown || !id.empty()) {
      result.records.push_back({std::move(id), shown.has_value(), std::string(value.text())});
    }
    return true;
  };
  if (is_list) {
    values.for_each_child([&](const JsonValue::Child& element) { return take(element.value); });
  } else {
    take(values);
  }
  if (is_empty) return Meaning::absent;
  if (!result.records.empty()) return Meaning::found;
  result.cause = has_others ? "it shows only orders with other references"
                            : fmt::format(
                                  "it shows no order: nothing has an id at --lookup-id or a reference at "
                                  "--lookup-reference ({})",
                                  dialect.lookup_reference.front().text);
  return has_others ? Meaning::other : Meaning::unknown;
}

bool has_next_page(const Response& response, const Dialect& dialect) {
  if (!dialect.lookup_is_paged || !is_success(response.status)) return false;
  if (links_to_next_page(response.headers)) return true;
  const auto body = JsonValue::parse(response.body);
  const auto leads_on = [&](const std::optional<JsonPointer>& pointer) {
    const auto next = body && pointer ? body->at(*pointer) : std::nullopt;
    return next && next->text() != "null" && next->text() != "false" && next->text() != R"("")";
  };
  static const std::array kUsualPlaces{JsonPointer::parse("/@odata.nextLink"),
                                       JsonPointer::parse("/d/__next"), JsonPointer::parse("/nextPageToken"),
                                       JsonPointer::parse("/next"), JsonPointer::parse("/links/next")};
  return leads_on(dialect.lookup_next) || std::ranges::any_of(kUsualPlaces, leads_on);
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
  switch (call.verb) {
    case Verb::post: result.meaning = read_create(result); break;
    case Verb::lookup:
      result.meaning = read_lookup(call, result);
      result.is_search = *lookup_is_search_;
      if (result.meaning == Meaning::absent && has_next_page(*result.response, dialect_)) {
        result.meaning = Meaning::other;
        result.cause =
            "its list has a next page, where the order may be. If that page is always empty, set next = "
            "\"none\" in [lookup]";
      }
      break;
    case Verb::remove: result.meaning = read_delete(result); break;
  }
  result.response = std::move(as_sent);
  result.answer = answer_for_consumer(call.verb, result);
  return result;
}

Meaning Classifier::read_create(CallResult& result) const {
  const Response& response = *result.response;
  const auto described = described_meaning(dialect_.create_answers, response);
  const Meaning meaning = described.value_or(create_status_means(response.status));
  if (!takes_order(meaning)) return meaning;

  const auto body = JsonValue::parse(response.body);
  if (body) result.legacy_id = id_in(*body, dialect_.id);
  // The Location of a 202 names a job, and not the order.
  if (meaning == Meaning::accepted) return meaning;
  const std::string* location = find_header(response.headers, "Location");
  if (result.legacy_id.empty() && dialect_.id && location != nullptr && response.status != 202)
    result.legacy_id = as_id(last_segment(*location));

  if (described || (dialect_.id ? !result.legacy_id.empty() : !is_web_page(response))) return meaning;
  result.cause = dialect_.id ? fmt::format("it names no id at --legacy-id ({}) or in Location{}",
                                           dialect_.id->text, body ? "" : ": " + why_not_json(response))
                             : "its body is a web page";
  return Meaning::unknown;
}

Meaning Classifier::read_lookup(const Call& call, CallResult& result) {
  const int status = result.status();
  const auto described = described_meaning(dialect_.lookup_answers, *result.response);
  if (described && described != Meaning::found) return *described;
  if (described) {
    read_records(call, result);
    result.cause.clear();
    if (result.records.empty()) result.records.push_back({.json = "{}"});
    return Meaning::found;
  }
  if (is_success(status)) return read_records(call, result);
  // A URL that is only for deleting will never show the order, however often it is asked.
  if (call.at_delete_url && (status == 501 || delete_status_means(status) == Meaning::refused))
    return Meaning::other;
  if (!says_not_there(status) || !(*lookup_is_search_ || call.is_search) || call.at_delete_url)
    return lookup_status_means(status);
  result.cause = "a search shows a miss as an empty list, so its route is away or --lookup-url is wrong";
  return Meaning::unknown;
}

Meaning Classifier::read_records(const Call& call, CallResult& result) {
  const auto body = JsonValue::parse(result.response->body);
  if (!body) {
    result.cause = why_not_json(*result.response);
    return Meaning::unknown;
  }
  if (call.at_delete_url || (!body->is_array() && !dialect_.lookup_items))
    return sift(*body, false, dialect_, call.reference, result);

  const auto list = body->is_array() ? body : body->at(*dialect_.lookup_items);
  if (!list || !list->is_array()) {
    result.cause = fmt::format("it has no list at --lookup-items ({})", dialect_.lookup_items->text);
    return Meaning::unknown;
  }
  *lookup_is_search_ = true;
  return sift(*list, true, dialect_, call.reference, result);
}

Meaning Classifier::read_delete(CallResult& result) const {
  const Response& response = *result.response;
  if (const auto described = described_meaning(dialect_.delete_answers, response)) return *described;
  const Meaning meaning = delete_status_means(response.status);
  if (meaning != Meaning::deleted || !is_web_page(response)) return meaning;
  result.cause = "its body is a web page";
  return Meaning::failed;
}

}  // namespace order_proxy

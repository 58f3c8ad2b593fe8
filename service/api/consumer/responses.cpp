#include "api/consumer/responses.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "util/http/charset.hpp"
#include "util/http/problem.hpp"
#include "util/http/url.hpp"
#include "util/json/reader.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy {
namespace {

int status_of(Code code) {
  switch (code) {
    case Code::invalid_request: return 400;
    case Code::no_client_key:
    case Code::invalid_token:
    case Code::rotating_token: return 401;
    case Code::not_found: return 404;
    case Code::method_not_allowed: return 405;
    case Code::request_timeout: return 408;
    case Code::reference_in_use: return 409;
    case Code::too_large: return 413;
    case Code::key_reused: return 422;
    case Code::queue_full: return 429;
    case Code::legacy_failed: return 502;
    case Code::deadline_exceeded: return 504;
    case Code::unsupported_encoding: return 415;
    case Code::not_sent:
    case Code::order_busy:
    case Code::needs_attention:
    case Code::outcome_unknown: return 503;
  }
  std::abort();
}

std::string answer_json(const Response& answer) {
  const Field::Value body =
      flaw_of_json(answer.body) ? Field::Value{answer.body} : RawJson{without_byte_order_mark(answer.body)};
  return json_object({{"status", answer.status}, {"body", body}});
}

Response standing_response(const Request& request, const Standing& standing) {
  const std::string answer = standing.answer ? answer_json(*in_utf8(standing.answer)) : "null";
  std::vector<Field> fields{{"reference", standing.reference.text},
                            {"state", name_of(standing.state)},
                            {"final", is_settled(standing.state)},
                            {"attempts", standing.attempts},
                            {"legacy_id", null_if_empty(standing.legacy_id)},
                            {"answer", RawJson{answer}},
                            {"resource", request.resource.text}};
  if (standing.awaits_credential) fields.push_back({"awaits_credential", true});
  // This stands in for the legacy's answer to a POST, in which a consumer most likely looks for "id".
  if (request.kind == Request::Kind::place && !standing.accepted)
    fields.push_back({"id", standing.legacy_id});
  Response response{standing.accepted ? 202 : 200,
                    {{"Content-Type", "application/json"}, {"Cache-Control", "no-store"}},
                    json_object(fields)};
  if (standing.accepted)
    response.headers.push_back(
        {"Location", "/v2/" + request.resource.text + "/" + percent_encoded(standing.reference.text)});

  std::vector<std::string> applied;
  if (request.async) applied.emplace_back("respond-async");
  if (request.wait > Duration::zero() && (request.async || request.kind == Request::Kind::status)) {
    applied.push_back(fmt::format("wait={}", std::chrono::floor<std::chrono::seconds>(request.wait).count()));
  }
  if (!applied.empty())
    response.headers.push_back({"Preference-Applied", fmt::to_string(fmt::join(applied, ", "))});
  return response;
}

Response forwarded_response(const Forwarded& forwarded) {
  Response response{forwarded.response->status, forwarded.response->headers};
  std::erase_if(response.headers,
                [](const Header& header) { return header.is("Idempotent-Replayed") || header.is("Date"); });
  if (forwarded.replayed) response.headers.push_back({"Idempotent-Replayed", "true"});
  return response;
}

}  // namespace

Response problem_response(const Problem& problem, int status) {
  Response response =
      problem_details(status, name_of(problem.code), problem.detail,
                      {{"state", null_if_empty(problem.state ? name_of(*problem.state) : "")},
                       {"legacy_id", null_if_empty(problem.legacy_id)},
                       {"awaits_credential", problem.awaits_credential ? Field::Value{true} : nullptr}});
  if (!problem.allowed.empty()) response.headers.push_back({"Allow", problem.allowed});
  if (problem.code == Code::unsupported_encoding) response.headers.push_back({"Accept-Encoding", "identity"});
  if (calls_for_a_repeat(status)) {
    const auto seconds = std::chrono::ceil<std::chrono::seconds>(problem.retry_after).count();
    response.headers.push_back({"Retry-After", std::to_string(std::max<std::int64_t>(1, seconds))});
  }
  return response;
}

Body forwarded_body(const Forwarded& forwarded) {
  return {forwarded.response, &forwarded.response->body};
}

Response response_to(const Request& request, const Reply& reply) {
  Response response = std::visit(
      Match{
          [](const Problem& problem) { return problem_response(problem, status_of(problem.code)); },
          [](const Forwarded& forwarded) { return forwarded_response(forwarded); },
          [&](const Standing& standing) { return standing_response(request, standing); },
          [](Gone) { return Response{.status = 204}; },
      },
      reply);
  response.headers.push_back({"X-Proxy-Request-Id", request.id});
  return response;
}

}  // namespace order_proxy

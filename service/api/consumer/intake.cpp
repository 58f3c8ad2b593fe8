#include "api/consumer/intake.hpp"

#include <atomic>
#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>

#include "api/consumer/responses.hpp"
#include "api/tokens/rotation.hpp"
#include "core/coordinator/coordinator.hpp"
#include "util/http/headers.hpp"

namespace order_proxy {
namespace {

struct Path {
  enum class Kind { unknown, health, readiness, orders, one_order };

  Kind kind = Kind::unknown;
  std::string_view resource;
  std::string_view reference;

  [[nodiscard]] std::string allowed() const {
    if (kind == Kind::orders) return "POST";
    return kind == Kind::one_order ? "GET, HEAD, DELETE" : "GET, HEAD";
  }
  [[nodiscard]] bool allows(std::string_view method) const {
    if (kind == Kind::orders) return method == "POST";
    return method == "GET" || method == "HEAD" || (kind == Kind::one_order && method == "DELETE");
  }
};

Path path_named_by(std::string_view target) {
  const std::string_view path = target.substr(0, target.find('?'));
  if (path == "/healthz") return {Path::Kind::health};
  if (path == "/readyz") return {Path::Kind::readiness};
  for (const std::string_view base : {"/v2/service/", "/v2/"}) {
    if (!path.starts_with(base)) continue;
    const std::string_view rest = path.substr(base.size());
    const std::size_t slash = std::min(rest.find('/'), rest.size());
    if (slash + 1 >= rest.size()) return {Path::Kind::orders, rest.substr(0, slash)};
    return {Path::Kind::one_order, rest.substr(0, slash), rest.substr(slash + 1)};
  }
  return {};
}

Problem no_such_path(const Config& config) {
  std::string paths;
  for (const Resource& resource : config.resources)
    paths += (paths.empty() ? "/v2/" : " or /v2/") + resource.name.text;
  return {Code::not_found, "no such path; orders go to " + paths};
}

std::string new_request_id() {
  static boost::uuids::random_generator_mt19937 generate;
  return to_string(generate());
}

Code code_of_refusal(int status) {
  switch (status) {
    case 400: return Code::invalid_request;
    case 408: return Code::request_timeout;
    case 503: return Code::not_sent;
    default: return Code::too_large;
  }
}

}  // namespace

Intake::Intake(EventLoop& loop, CoordinatorOf coordinator_of, Observer& observer, Recognition recognition,
               TokenVerifier* tokens, Readiness readiness)
    : loop_(loop),
      coordinator_of_(std::move(coordinator_of)),
      observer_(observer),
      recognition_(std::make_shared<const Recognition>(std::move(recognition))),
      tokens_(tokens),
      readiness_(std::move(readiness)) {}

void Intake::configure(SharedConfig config) {
  Recognition fresh = *recognition_;
  fresh.config = std::move(config);
  recognition_ = std::make_shared<const Recognition>(std::move(fresh));
}

void Intake::handle(Incoming incoming, std::shared_ptr<Responder> responder) {
  const Path path = path_named_by(incoming.target);
  const Resource* resource = recognition_->config->find({std::string(path.resource)});
  const bool is_of_service = path.kind == Path::Kind::health || path.kind == Path::Kind::readiness;
  const auto request =
      std::make_shared<Request>(Request{.id = new_request_id(),
                                        .arrived = incoming.arrived,
                                        .resource = resource != nullptr ? resource->name : ResourceName{}});
  if (resource == nullptr && !is_of_service)
    return responder->respond(finish(*request, no_such_path(*recognition_->config)));
  if (!path.allows(incoming.method)) {
    return responder->respond(finish(*request, Problem{.code = Code::method_not_allowed,
                                                       .detail = "this path takes " + path.allowed(),
                                                       .allowed = path.allowed()}));
  }
  if (is_of_service) {
    const std::string_view obstacle = path.kind == Path::Kind::readiness ? readiness_() : "";
    return responder->respond(obstacle.empty()
                                  ? Response{200, {{"Content-Type", "text/plain"}}, "ok\n"}
                                  : problem_response({Code::not_sent, std::string(obstacle)}, 503));
  }
  request->deadline = incoming.arrived + resource->policy.deadline;
  if (path.kind == Path::Kind::one_order) {
    request->kind = incoming.method == "DELETE" ? Request::Kind::cancel : Request::Kind::status;
  }
  if (tokens_ != nullptr) return verify_token(std::move(incoming), request, std::move(responder));
  take_order_request(std::move(incoming), request, std::move(responder));
}

void Intake::verify_token(Incoming incoming, const std::shared_ptr<Request>& request,
                          std::shared_ptr<Responder> responder) {
  // The token counts only if the legacy gets it too, and `Connection` could name it as this hop's own.
  drop_hop_by_hop(incoming.headers);
  const std::string token(bearer_token(incoming.headers));
  tokens_->verify(token, request->deadline,
                  [this, incoming = std::move(incoming), request,
                   responder = std::move(responder)](TokenVerifier::Verdict verdict) mutable {
                    if (auto* refusal = std::get_if<Problem>(&verdict))
                      return submit(request, std::move(*refusal), responder);
                    read_bearer(std::get<Bearer>(verdict), incoming.headers, *recognition_, *request);
                    take_order_request(std::move(incoming), request, std::move(responder));
                  });
}

void Intake::take_order_request(Incoming incoming, const std::shared_ptr<Request>& request,
                                std::shared_ptr<Responder> responder) {
  const std::size_t mark = incoming.target.find('?');
  std::string query = mark == std::string::npos ? "" : incoming.target.substr(mark + 1);
  if (auto flaw = read_headers(std::move(incoming.headers), std::move(query), *recognition_, *request)) {
    return submit(request, std::move(flaw), responder);
  }
  if (request->kind != Request::Kind::place)
    return submit(request, read_path(path_named_by(incoming.target).reference, *recognition_, *request),
                  responder);

  request->body = std::move(incoming.body);
  if (request->body->size() <= kLargestOnTheLoop)
    return submit(request, read_body(*recognition_, *request), responder);
  read_aside(request, std::move(responder));
}

// The worker has a copy of the request, since the deadline may pass while it waits or works.
void Intake::read_aside(const std::shared_ptr<const Request>& request, std::shared_ptr<Responder> responder) {
  struct Job {
    Request request;
    std::optional<Problem> flaw;
    std::atomic<bool> is_answered = false;
  };
  const auto job = std::make_shared<Job>(*request);
  const auto alarm = loop_.set(request->deadline, [this, job, request, responder] {
    job->is_answered = true;
    submit(request, Problem{Code::not_sent, "the large bodies that wait to be read took up the deadline"},
           responder);
  });
  loop_.offload(
      [job, recognition = recognition_] {
        if (!job->is_answered) job->flaw = read_body(*recognition, job->request);
      },
      [this, job, alarm, responder = std::move(responder)] {
        loop_.cancel(alarm);
        if (!job->is_answered) submit({job, &job->request}, job->flaw, responder);
      });
}

void Intake::submit(const std::shared_ptr<const Request>& request, std::optional<Problem> flaw,
                    const std::shared_ptr<Responder>& responder) {
  if (flaw) return responder->respond(finish(*request, std::move(*flaw)));
  const auto rotation = recognition_->config->refuses_rotating_tokens()
                            ? why_keys_rotate(request->envelope->client_keys, loop_.wall())
                            : std::nullopt;
  if (rotation) return refuse_unless_known(request, {Code::rotating_token, *rotation}, responder);
  hand_to_coordinator(request, responder);
}

// A consumer with orders must be able to repeat and cancel them, whatever its credential is.
void Intake::refuse_unless_known(const std::shared_ptr<const Request>& request, Problem refusal,
                                 const std::shared_ptr<Responder>& responder) {
  const auto decide = [this, request, refusal = std::move(refusal), responder,
                       is_decided = std::make_shared<bool>()](std::optional<bool> has_orders) {
    if (std::exchange(*is_decided, true)) return;
    if (has_orders.value_or(false)) return hand_to_coordinator(request, responder);
    responder->respond(
        finish(*request, has_orders ? refusal : Problem{Code::not_sent, "the ledger cannot be read"}));
  };
  const auto alarm = loop_.set(request->deadline, [decide] { decide(std::nullopt); });
  recognition_->has_orders(request->consumer, [this, alarm, decide](std::optional<bool> has_orders) {
    loop_.cancel(alarm);
    decide(has_orders);
  });
}

void Intake::hand_to_coordinator(const std::shared_ptr<const Request>& request,
                                 const std::shared_ptr<Responder>& responder) {
  Coordinator& coordinator = coordinator_of_(request->resource);
  coordinator.submit(request,
                     [this, request, responder](const Reply& reply) { respond(request, reply, responder); });
  responder->on_hang_up([&coordinator, request] { coordinator.hang_up(request); });
}

void Intake::respond(const std::shared_ptr<const Request>& request, const Reply& reply,
                     const std::shared_ptr<Responder>& responder) {
  if (const auto* problem = std::get_if<Problem>(&reply);
      problem != nullptr && problem->read_again_ignoring) {
    const auto again = std::make_shared<Request>(*request);
    again->ignored_earlier = problem->read_again_ignoring;
    return read_aside(again, responder);
  }
  if (const auto* forwarded = std::get_if<Forwarded>(&reply))
    return responder->respond(finish(*request, reply), forwarded_body(*forwarded));
  const auto* standing = std::get_if<Standing>(&reply);
  if (standing == nullptr || !standing->answer || standing->answer->body.size() <= kLargestOnTheLoop)
    return responder->respond(finish(*request, reply));

  // A status embeds the legacy's answer, which must be parsed for that.
  const auto response = std::make_shared<Response>();
  loop_.offload([request, reply, response] { *response = response_to(*request, reply); },
                [this, request, reply, response, responder] {
                  observer_.answered(*request, reply, response->status);
                  responder->respond(std::move(*response));
                });
}

// Some clients send their credential only once a challenge has named its scheme. We do not know which one the
// legacy takes, so we name both that can pass through a proxy.
std::vector<std::string> Intake::challenges(const Reply& reply) const {
  const std::string realm = R"( realm="orders")";
  if (tokens_ != nullptr) {
    const auto* problem = std::get_if<Problem>(&reply);
    const bool had_no_token = problem != nullptr && problem->code == Code::no_client_key;
    return {"Bearer" + realm + (had_no_token ? "" : R"(, error="invalid_token")")};
  }
  if (!recognition_->config->is_client_key("Authorization")) return {"ApiKey" + realm};
  return {"Basic" + realm, "Bearer" + realm};
}

Response Intake::finish(const Request& request, const Reply& reply) {
  Response response = response_to(request, reply);
  // A 401 that the legacy itself has sent goes on as it is.
  if (response.status == 401 &&
      (std::holds_alternative<Problem>(reply) || find_header(response.headers, "Legacy-Status") != nullptr)) {
    for (std::string& challenge : challenges(reply))
      response.headers.push_back({"WWW-Authenticate", std::move(challenge)});
  }
  observer_.answered(request, reply, response.status);
  return response;
}

// A proxy that is only crowded must not be restarted for it.
bool Intake::is_probe(std::string_view target) const {
  return path_named_by(target).kind == Path::Kind::health;
}

Response Intake::refusal(int status, std::string detail) {
  const Problem problem{code_of_refusal(status), std::move(detail)};
  observer_.answered({.resource = {}}, problem, status);
  return problem_response(problem, status);
}

}  // namespace order_proxy

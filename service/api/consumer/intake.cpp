#include "api/consumer/intake.hpp"

#include <atomic>
#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>

#include "api/consumer/responses.hpp"
#include "core/coordinator/coordinator.hpp"

namespace order_proxy {
namespace {

/// A larger body is read away from the loop, where it would hold up other orders.
constexpr std::size_t kLargestOnTheLoop = 64U << 10U;

struct Resource {
  enum class Kind { unknown, health, readiness, orders, one_order };

  Kind kind = Kind::unknown;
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

Resource resource_of(std::string_view path) {
  if (path == "/healthz") return {Resource::Kind::health};
  if (path == "/readyz") return {Resource::Kind::readiness};
  for (const std::string_view base : {"/v2/order", "/v2/service/order"}) {
    if (!path.starts_with(base)) continue;
    const std::string_view rest = path.substr(base.size());
    if (rest.empty() || rest == "/") return {Resource::Kind::orders};
    if (rest.starts_with('/')) return {Resource::Kind::one_order, rest.substr(1)};
  }
  return {};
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

Intake::Intake(EventLoop& loop, Coordinator& coordinator, Observer& observer, Recognition recognition,
               Readiness readiness)
    : loop_(loop),
      coordinator_(coordinator),
      observer_(observer),
      recognition_(std::make_shared<const Recognition>(std::move(recognition))),
      readiness_(std::move(readiness)) {}

void Intake::handle(Incoming incoming, std::shared_ptr<Responder> responder) {
  const std::string target = std::move(incoming.target);
  const std::size_t mark = target.find('?');
  const Resource resource = resource_of(std::string_view(target).substr(0, mark));
  const auto request = std::make_shared<Request>(
      Request{.id = new_request_id(), .arrived = incoming.arrived, .deadline = incoming.arrived + deadline_});

  if (resource.kind == Resource::Kind::unknown) {
    return responder->respond(
        finish(*request, Problem{Code::not_found, "no such path; orders go to /v2/order"}));
  }
  if (!resource.allows(incoming.method)) {
    return responder->respond(finish(*request, Problem{.code = Code::method_not_allowed,
                                                       .detail = "this path takes " + resource.allowed(),
                                                       .allowed = resource.allowed()}));
  }
  if (resource.kind == Resource::Kind::health || resource.kind == Resource::Kind::readiness) {
    const std::string_view obstacle = resource.kind == Resource::Kind::readiness ? readiness_() : "";
    return responder->respond(obstacle.empty()
                                  ? Response{200, {{"Content-Type", "text/plain"}}, "ok\n"}
                                  : problem_response({Code::not_sent, std::string(obstacle)}, 503));
  }
  if (resource.kind == Resource::Kind::one_order) {
    request->kind = incoming.method == "DELETE" ? Request::Kind::cancel : Request::Kind::status;
  }
  take_order_request(std::move(incoming), mark == std::string::npos ? "" : target.substr(mark + 1), request,
                     resource.reference, std::move(responder));
}

void Intake::take_order_request(Incoming incoming, std::string query, const std::shared_ptr<Request>& request,
                                std::string_view reference_in_path, std::shared_ptr<Responder> responder) {
  if (auto flaw = read_headers(std::move(incoming.headers), std::move(query), *recognition_, *request)) {
    return submit(request, std::move(flaw), responder);
  }
  if (request->kind != Request::Kind::place)
    return submit(request, read_path(reference_in_path, *request), responder);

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
  responder->on_hang_up = [this, request] { coordinator_.hang_up(request); };
  coordinator_.submit(request, [this, request, responder](const Reply& reply) {
    responder->respond(finish(*request, reply));
  });
}

Response Intake::finish(const Request& request, const Reply& reply) {
  Response response = response_to(request, reply);
  observer_.answered(request, reply, response.status);
  return response;
}

// A proxy that is only crowded must not be restarted for it.
bool Intake::is_probe(std::string_view target) const {
  return resource_of(target).kind == Resource::Kind::health;
}

Response Intake::refusal(int status, std::string detail) {
  const Problem problem{code_of_refusal(status), std::move(detail)};
  observer_.answered({}, problem, status);
  return problem_response(problem, status);
}

}  // namespace order_proxy

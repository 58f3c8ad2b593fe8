#include "api/admin/router.hpp"

#include <fmt/format.h>

#include "api/admin/rejection.hpp"
#include "util/http/headers.hpp"
#include "util/http/problem.hpp"

namespace order_proxy::admin {
namespace {

constexpr std::size_t kMaxTarget = 4U << 10U;

// The console needs nothing but its own files, and cannot turn a string into markup even by mistake.
// The hash is that of the one script within index.html.
constexpr const char* kContentSecurityPolicy =
    "default-src 'none'; script-src 'self' 'sha256-xoI8iLB7efUzbqb0nPLnu1AUVutJQyNlaMufi/xnLpM='; "
    "style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

void send_answer(const Exchange& exchange, Response response) {
  if (find_header(response.headers, "Cache-Control") == nullptr)
    response.headers.push_back({"Cache-Control", "no-store"});
  response.headers.insert(response.headers.end(), {{"Content-Security-Policy", kContentSecurityPolicy},
                                                   {"Cross-Origin-Resource-Policy", "same-origin"},
                                                   {"X-Content-Type-Options", "nosniff"}});
  exchange.answer(response);
}

void send_problem(const Exchange& exchange, Fault fault, std::string_view detail,
                  const Headers& headers = {}) {
  Response response = problem_details(fault.status, fault.code, detail);
  response.headers.insert(response.headers.end(), headers.begin(), headers.end());
  send_answer(exchange, std::move(response));
}

/// Runs `work`, and answers with the error if it throws.
void attempt(const Exchange& exchange, const std::function<void()>& work) {
  try {
    work();
  } catch (const Rejection& rejection) {
    send_problem(exchange, rejection.fault, rejection.what(), rejection.headers);
  } catch (const std::invalid_argument& error) {
    send_problem(exchange, kInvalidRequest, error.what());
  } catch (const std::exception& error) {
    send_problem(exchange, kUnavailable, error.what());
  }
}

void check_form(const Exchange& exchange) {
  const auto& flaw = exchange.flaw;
  if (flaw && flaw->status == 400) throw std::invalid_argument(flaw->detail);
  if (flaw || exchange.request.target.size() > kMaxTarget) {
    throw Rejection(kTooLarge, fmt::format("a request may have {} bytes of URL, {} of headers and {} of body",
                                           kMaxTarget, kMaxHeaderBytes, kMaxBody));
  }
  if (!exchange.request.target.starts_with('/')) throw std::invalid_argument("the path must start with /");
}

bool fits(const Route& route, const std::vector<std::string_view>& segments,
          std::vector<std::string_view>& ids) {
  ids.clear();
  return std::ranges::equal(split(route.path, '/'), segments, [&](auto wanted, auto given) {
    if (wanted == "*") ids.push_back(given);
    return wanted == "*" || wanted == given;
  });
}

}  // namespace

void route(const ExchangePtr& exchange, const std::vector<Route>& routes, const Access& access) {
  attempt(*exchange, [&] {
    check_form(*exchange);
    const RequestReader& read = exchange->request;
    const std::string_view target = read.target;
    const std::string_view path = target.substr(0, target.find('?'));
    ApiRequest request{{}, target.substr(std::min(path.size() + 1, target.size())), read.headers, read.body};
    const auto found = std::ranges::find_if(routes, [&, segments = split(path, '/')](const Route& one) {
      return fits(one, segments, request.ids);
    });
    if (found == routes.end()) {
      throw Rejection(kNotFound, "the admin port has /, /metrics and /api/; orders go to --listen");
    }
    request.caller = access.check(read.headers, found->content);
    if ((read.framing().is_head ? "GET" : read.method) != found->method) {
      throw Rejection(kMethodNotAllowed, "this path takes " + found->method,
                      {{"Allow", found->method == "GET" ? "GET, HEAD" : found->method}});
    }
    if (request.caller.is_read_only && found->method != "GET")
      throw Rejection(kReadOnly, "this token may only read");

    const auto job = [exchange, found, request] {
      attempt(*exchange, [&] { send_answer(*exchange, found->respond(request)); });
    };
    if (found->workers == nullptr) return job();
    if (!found->workers->take(job))
      throw Rejection(kUnavailable, "too many requests are waiting for the ledger");
  });
}

}  // namespace order_proxy::admin

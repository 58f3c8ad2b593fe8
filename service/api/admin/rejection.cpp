#include "api/admin/rejection.hpp"

#include "util/http/problem.hpp"

namespace order_proxy::admin {

Response Rejection::response() const {
  // In the order of `Code`.
  constexpr auto kKinds = std::to_array<std::pair<int, std::string_view>>({{400, "invalid-request"},
                                                                           {401, "no-token"},
                                                                           {403, "no-token"},
                                                                           {403, "foreign-origin"},
                                                                           {403, "read-only"},
                                                                           {404, "not-found"},
                                                                           {405, "method-not-allowed"},
                                                                           {409, "refused"},
                                                                           {413, "too-large"},
                                                                           {503, "unavailable"}});
  const auto [status, code] = kKinds.at(static_cast<std::size_t>(code_));
  Response response = problem_details(status, code, what());
  response.headers.insert(response.headers.end(), headers_.begin(), headers_.end());
  return response;
}

}  // namespace order_proxy::admin

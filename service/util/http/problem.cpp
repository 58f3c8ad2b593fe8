#include "util/http/problem.hpp"

namespace order_proxy {

Response problem_details(int status, std::string_view code, std::string_view detail,
                         std::initializer_list<Field> extensions) {
  const std::string type = "urn:order-proxy:problem:" + std::string(code);
  std::string title(code);
  std::ranges::replace(title, '-', ' ');
  std::vector<Field> fields{
      {"type", type}, {"title", title}, {"status", status}, {"code", code}, {"detail", detail}};
  fields.insert(fields.end(), extensions);
  return {status,
          {{"Content-Type", "application/problem+json"}, {"Cache-Control", "no-store"}},
          json_object(fields, Nulls::omit)};
}

}  // namespace order_proxy

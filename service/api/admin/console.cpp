#include "api/admin/console.hpp"

namespace order_proxy::admin {
namespace {

struct File {
  std::string_view name;
  std::string_view text;
};

constexpr auto kFiles = std::to_array<File>({
#include "console_files.inc"
});

std::string media_type(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}  // namespace

std::vector<Route> console_routes() {
  std::vector<Route> routes;
  routes.reserve(kFiles.size());
  for (const File& file : kFiles) {
    routes.push_back({"GET", file.name == "index.html" ? "/" : "/" + std::string(file.name),
                      Access::Content::console, nullptr, [&file](const ApiRequest&) {
                        return Response{
                            200, {{"Content-Type", media_type(file.name)}}, std::string(file.text)};
                      }});
  }
  return routes;
}

}  // namespace order_proxy::admin

#include "util/http/url_template.hpp"

#include <fmt/format.h>

#include "util/http/url.hpp"

namespace order_proxy {
namespace {

constexpr std::string_view kReference = "{reference}";
constexpr std::string_view kId = "{id}";

}  // namespace

std::optional<std::string> flaw_of_template(const std::string& url, bool allows_id) {
  const std::string_view allowed = allows_id ? "{reference} or {id}" : "{reference}";
  const std::string sample = expand_template(url, "x", "x");
  if (sample == url) return fmt::format("must hold {}", allowed);
  if (sample.find_first_of("{}") != std::string::npos || (!allows_id && url.find(kId) != std::string::npos)) {
    return fmt::format("can hold no placeholder but {}", allowed);
  }
  if (auto flaw = flaw_of_url(sample)) return flaw;
  if (url.find('{') < url.find_first_of("/?", url.find("://") + 3))
    return "cannot have a placeholder in its host";
  return std::nullopt;
}

std::string expand_template(std::string_view url, std::string_view reference, std::string_view id) {
  std::string expanded;
  while (!url.empty()) {
    if (url.starts_with(kReference)) {
      expanded += percent_encoded(reference);
      url.remove_prefix(kReference.size());
    } else if (url.starts_with(kId)) {
      expanded += percent_encoded(id);
      url.remove_prefix(kId.size());
    } else {
      expanded += url.front();
      url.remove_prefix(1);
    }
  }
  return expanded;
}

std::string default_delete_url(std::string_view legacy_url) {
  const std::size_t query = std::min(legacy_url.find('?'), legacy_url.size());
  const std::string_view path = legacy_url.substr(0, query);
  return fmt::format("{}/{}{}", path.substr(0, path.find_last_not_of('/') + 1), kReference,
                     legacy_url.substr(query));
}

std::string with_query(std::string_view url, std::string_view query) {
  if (query.empty()) return std::string(url);
  return fmt::format("{}{}{}", url, url.find('?') == std::string_view::npos ? '?' : '&', query);
}

}  // namespace order_proxy

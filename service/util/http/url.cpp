#include "util/http/url.hpp"

#include <curl/curl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <memory>
#include <ranges>
#include <stdexcept>

#include "order_proxy/values.hpp"

namespace order_proxy {
namespace {

using CurlText = std::unique_ptr<char, void (*)(void*)>;

class CurlUrl {
 public:
  /// A relative URL is resolved against the one that was set before.
  CURLUcode set(CURLUPart which, const char* text) {
    return curl_url_set(handle_.get(), which, text, CURLU_ALLOW_SPACE | CURLU_PATH_AS_IS);
  }
  [[nodiscard]] std::optional<std::string> get(CURLUPart which) const {
    char* part = nullptr;
    if (curl_url_get(handle_.get(), which, &part, 0) != CURLUE_OK) return std::nullopt;
    return CurlText(part, curl_free).get();
  }

 private:
  std::unique_ptr<CURLU, void (*)(CURLU*)> handle_{curl_url(), curl_url_cleanup};
};

}  // namespace

std::string percent_encoded(std::string_view text) {
  if (text.empty()) return {};
  return CurlText(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free).get();
}

std::string percent_decoded(std::string_view text) {
  if (text.empty()) return {};
  int size = 0;
  const CurlText decoded(curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size),
                         curl_free);
  return {decoded.get(), static_cast<std::size_t>(size)};
}

std::string fit_for_url(std::string_view text) {
  constexpr std::string_view kDelimiters = "!$&'()*+,;=:@/?";  // RFC 3986, sections 3.3 and 3.4
  std::string fit;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool starts_escape =
        text[at] == '%' && percent_decoded(text.substr(at, 3)).size() == 1 && at + 2 < text.size();
    const bool stays = starts_escape || kDelimiters.find(text[at]) != std::string_view::npos;
    fit += stays ? std::string(1, text[at]) : percent_encoded(text.substr(at, 1));
  }
  return fit;
}

bool has_dot_segment(std::string_view text) {
  const std::string path = "/" + std::string(text) + "/";
  return path.find("/./") != std::string::npos || path.find("/../") != std::string::npos;
}

std::string sorted_query(std::string_view query) {
  std::multimap<std::string, std::string_view> by_name;
  for (const auto piece : std::views::split(query, '&')) {
    const std::string_view parameter(piece.begin(), piece.end());
    const std::string name = percent_decoded(parameter.substr(0, parameter.find('=')));
    by_name.emplace(name.substr(0, name.find("[]")), parameter);
  }
  return fmt::to_string(fmt::join(by_name | std::views::values, "&"));
}

Url Url::parse(const std::string& text) {
  if (!text.starts_with("http://") && !text.starts_with("https://"))
    throw std::runtime_error("must start with http:// or https://");
  if (text.find('#') != std::string::npos) throw std::runtime_error("cannot hold a '#'");
  CurlUrl parsed;
  if (const CURLUcode code = parsed.set(CURLUPART_URL, text.c_str()); code != CURLUE_OK)
    throw std::runtime_error(std::string("is not a URL: ") + curl_url_strerror(code));

  Url url{.path = parsed.get(CURLUPART_PATH).value_or("/"),
          .query = parsed.get(CURLUPART_QUERY).value_or(""),
          .has_user = parsed.get(CURLUPART_USER).has_value()};
  parsed.set(CURLUPART_PATH, nullptr);
  parsed.set(CURLUPART_QUERY, nullptr);
  url.origin = trimmed(parsed.get(CURLUPART_URL).value_or(""), "/");
  return url;
}

// libcurl could append it too, but would respell the escapes in a query that its sender may have signed.
Url Url::with_query(std::string_view more) const {
  Url longer = *this;
  longer.query.append(query.empty() || more.empty() ? "" : "&").append(more);
  return longer;
}

std::optional<std::string> flaw_of_url(const std::string& url) {
  try {
    Url::parse(url);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  if (url.find(' ') != std::string::npos) return "is not a URL: write a space as %20";
  return std::nullopt;
}

std::string path_of(const std::string& url) {
  CurlUrl parsed;
  parsed.set(CURLUPART_URL, "http://base.invalid/");
  return parsed.set(CURLUPART_URL, url.c_str()) == CURLUE_OK ? parsed.get(CURLUPART_PATH).value_or("") : "";
}

std::string last_segment(const std::string& url) {
  const std::string path(trimmed(path_of(url), "/"));
  return percent_decoded(path.substr(path.rfind('/') + 1));
}

}  // namespace order_proxy

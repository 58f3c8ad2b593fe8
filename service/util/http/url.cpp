#include "util/http/url.hpp"

#include <curl/curl.h>

#include <memory>

namespace order_proxy {

using CurlText = std::unique_ptr<char, void (*)(void*)>;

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

std::optional<std::string> flaw_of_url(const std::string& url) {
  if (!url.starts_with("http://") && !url.starts_with("https://"))
    return "must start with http:// or https://";
  if (url.find('#') != std::string::npos) return "cannot hold a '#'";
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  const CURLUcode code = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0);
  if (code != CURLUE_OK) return std::string("is not a URL: ") + curl_url_strerror(code);
  return std::nullopt;
}

bool has_user_info(std::string_view url) {
  if (const auto scheme = url.find("://"); scheme != std::string_view::npos) url.remove_prefix(scheme + 3);
  return url.substr(0, url.find_first_of("/?")).find('@') != std::string_view::npos;
}

}  // namespace order_proxy

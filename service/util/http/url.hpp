#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace order_proxy {

/// Escapes all but letters, digits and `-._~`.
std::string percent_encoded(std::string_view text);
std::string percent_decoded(std::string_view text);
/// Escapes only what a path or a query cannot hold, such as a space or a brace.
std::string fit_for_url(std::string_view text);

/// Whether the text, put into a path, is or holds the segment `.` or `..`.
bool has_dot_segment(std::string_view text);

/// The query with its parameters sorted by name. Those of one name keep their sequence, since they are a
/// list. So do `a[][x]` and `a[][y]`, which are parts of the list `a`.
std::string sorted_query(std::string_view query);

/// An http or https URL as libcurl reads it. The path and the query are as they were written.
struct Url {
  std::string origin;  ///< All that comes before the path.
  std::string path;
  std::string query;  ///< Without the question mark.
  bool has_user = false;

  /// Throws with what is wrong with the text, which may hold spaces.
  static Url parse(const std::string& text);

  [[nodiscard]] Url with_query(std::string_view more) const;
  [[nodiscard]] std::string text() const { return origin + path + (query.empty() ? "" : "?") + query; }
};

/// Why this is not an http or https URL that can be called as it is, if it is not.
std::optional<std::string> flaw_of_url(const std::string& url);

/// The path of a URL that may be relative, such as a `Location`. Empty if it is no URL.
std::string path_of(const std::string& url);
/// The last segment of that path, decoded. Slashes at its end do not count.
std::string last_segment(const std::string& url);

}  // namespace order_proxy

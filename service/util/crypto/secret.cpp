#include "util/crypto/secret.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "util/text/file.hpp"

namespace order_proxy {

std::optional<GivenSecret> secret_from_environment(const std::string& variable) {
  const char* value = std::getenv(variable.c_str());
  const char* file = std::getenv((variable + "_FILE").c_str());
  if (value == nullptr && file == nullptr) return std::nullopt;
  if (value != nullptr && file != nullptr) {
    throw std::runtime_error(fmt::format("set {0} or {0}_FILE, not both", variable));
  }
  const std::string text = file != nullptr ? read_text_file(file) : value;
  return GivenSecret{Secret(std::string(trimmed(text, " \t\r\n"))), file != nullptr ? file : variable};
}

bool holds_password(std::string_view value) {
  const std::size_t scheme = value.find("://");
  if (scheme == std::string_view::npos) return false;
  // Not through libcurl's parser, which refuses the several hosts that a PostgreSQL URL may have.
  const std::string_view rest = value.substr(scheme + 3);
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?"));
  const std::size_t at = authority.find('@');
  return (at != std::string_view::npos && authority.find(':') < at) ||
         value.find("password=") != std::string_view::npos;
}

}  // namespace order_proxy

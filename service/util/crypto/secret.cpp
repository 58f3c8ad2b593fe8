#include "util/crypto/secret.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "util/http/url.hpp"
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
  const std::string_view user = value.substr(scheme + 3, value.find('@') - scheme - 3);
  return (has_user_info(value) && user.find(':') != std::string_view::npos) ||
         value.find("password=") != std::string_view::npos;
}

}  // namespace order_proxy

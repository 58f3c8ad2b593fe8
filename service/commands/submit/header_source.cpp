#include "commands/submit/header_source.hpp"

#include <filesystem>

#include "config/require.hpp"
#include "util/http/headers.hpp"

namespace order_proxy::submit {
namespace {

void append(Headers& headers, const Headers& more) {
  headers.insert(headers.end(), more.begin(), more.end());
}

}  // namespace

HeaderSource::HeaderSource(const std::vector<std::string>& options, std::string command, Duration timeout)
    : command_{std::move(command), timeout} {
  for (const std::string& option : options) {
    std::error_code ignored;
    if (option.starts_with('@') && std::filesystem::is_regular_file(option.substr(1), ignored)) {
      files_.push_back(option);
    } else {
      append(fixed_, read_header_options({&option, 1}));
    }
  }
}

Headers HeaderSource::read() const {
  Headers headers = fixed_;
  append(headers, read_header_options(files_));
  if (!command_.text.empty()) naming("--header-command:", [&] { append(headers, command_.run()); });
  for (const auto& [name, hint] : {std::pair{"Idempotency-Key", "each order gets its own"},
                                   {"Batch-Id", "use --batch-id"},
                                   {"Prefer", "use --async"},
                                   {"Accept-Encoding", "answers are kept as text"}}) {
    require(find_header(headers, name) == nullptr, fmt::format("--header cannot set {}: {}", name, hint));
  }
  drop_hop_by_hop(headers);
  return headers;
}

}  // namespace order_proxy::submit

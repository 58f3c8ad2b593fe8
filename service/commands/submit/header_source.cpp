#include "commands/submit/header_source.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "commands/submit/file.hpp"
#include "util/http/headers.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::submit {
namespace {

constexpr std::size_t kMostOutput = 1U << 20U;

/// The command gets no standard input, since ours may be the orders.
pid_t start_shell(const std::string& command, const File& output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  const std::array<const char*, 4> words{"sh", "-c", command.c_str(), nullptr};
  pid_t shell = 0;
  const int error =
      posix_spawn(&shell, "/bin/sh", &actions, nullptr, const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "/bin/sh");
  return shell;
}

/// Nothing if the pipe has not ended by then, or brings too much.
std::optional<std::string> read_to_end(const File& pipe, Instant limit) {
  std::string text;
  while (text.size() <= kMostOutput) {
    const auto left = std::chrono::ceil<Duration>(limit - std::chrono::steady_clock::now());
    if (left <= Duration::zero()) break;
    pollfd readable{.fd = pipe.descriptor(), .events = POLLIN};
    if (::poll(&readable, 1, static_cast<int>(std::min(left, Duration{1000}).count())) <= 0) continue;
    std::array<char, 4096> chunk{};
    const ssize_t count = pipe.check(::read(pipe.descriptor(), chunk.data(), chunk.size()));
    if (count == 0) return text;
    text.append(chunk.data(), count);
  }
  return std::nullopt;
}

Headers headers_from_command(const std::string& command, Duration timeout) {
  std::array<int, 2> ends{-1, -1};
  const File output(::pipe2(ends.data(), O_CLOEXEC) == 0 ? ends[0] : -1, "a pipe");
  const pid_t shell = start_shell(command, File(ends[1], "a pipe"));
  const auto text = read_to_end(output, std::chrono::steady_clock::now() + timeout);
  if (!text) ::kill(shell, SIGKILL);
  int status = 0;
  while (::waitpid(shell, &status, 0) < 0 && errno == EINTR) {
  }
  if (!text) throw std::runtime_error("it did not end within --timeout, or printed more than 1 MiB");
  if (!WIFEXITED(status)) throw std::runtime_error(fmt::format("it got signal {}", WTERMSIG(status)));
  if (status != 0) throw std::runtime_error(fmt::format("it ended with status {}", WEXITSTATUS(status)));
  Headers headers = parse_header_lines(without_byte_order_mark(*text));
  if (headers.empty()) throw std::runtime_error("it printed no header");
  return headers;
}

void append(Headers& headers, const Headers& more) {
  headers.insert(headers.end(), more.begin(), more.end());
}

}  // namespace

HeaderSource::HeaderSource(const std::vector<std::string>& options, std::string command, Duration timeout)
    : command_(std::move(command)), timeout_(timeout) {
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
  try {
    if (!command_.empty()) append(headers, headers_from_command(command_, timeout_));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("--header-command: {}", error.what()));
  }
  for (const auto& [name, hint] : {std::pair{"Idempotency-Key", "each order gets its own"},
                                   {"Batch-Id", "use --batch-id"},
                                   {"Prefer", "use --async"},
                                   {"Accept-Encoding", "answers are kept as text"}}) {
    if (find_header(headers, name) != nullptr)
      throw std::runtime_error(fmt::format("--header cannot set {}: {}", name, hint));
  }
  drop_hop_by_hop(headers);
  if (find_header(headers, "Content-Type") == nullptr)
    headers.push_back({"Content-Type", "application/json"});
  return headers;
}

}  // namespace order_proxy::submit

#include "util/system/header_command.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "util/http/headers.hpp"
#include "util/system/file.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy {
namespace {

constexpr std::size_t kMostOutput = 64U << 10U;
/// How soon a time-out or a request to stop is noticed.
constexpr int kPollMillis = 20;

std::vector<const char*> environment_of(const HeaderCommand& command) {
  std::vector<const char*> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!command.is_unattended || !std::string_view(*entry).starts_with("ORDER_PROXY_"))
      entries.push_back(*entry);
  }
  // Of two entries with one name, the shell keeps the later.
  for (const std::string& variable : command.variables) entries.push_back(variable.c_str());
  entries.push_back(nullptr);
  return entries;
}

/// The shell inherits no socket or lock of ours, and no signal that we ignore.
pid_t start_shell(const HeaderCommand& command, const File& output) {
  const File input(::memfd_create("input", MFD_CLOEXEC), "its input");
  input.write_at(0, command.input);
  const std::array<const char*, 4> words{"sh", "-c", command.text.c_str(), nullptr};
  const std::vector<const char*> environment = environment_of(command);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  if (command.is_unattended)
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, command.is_unattended ? POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP
                                                              : POSIX_SPAWN_SETSIGDEF);
  pid_t shell = 0;
  const int error = posix_spawn(&shell, "/bin/sh", &actions, &attributes, const_cast<char**>(words.data()),
                                const_cast<char**>(environment.data()));
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "/bin/sh");
  return shell;
}

/// Waits a moment for more text. Returns false at the end of the pipe.
bool read_some(const File& pipe, std::string& text) {
  pollfd readable{.fd = pipe.descriptor(), .events = POLLIN};
  if (::poll(&readable, 1, kPollMillis) <= 0) return true;
  std::array<char, 4096> chunk{};
  const ssize_t count = ::read(pipe.descriptor(), chunk.data(), chunk.size());
  text.append(chunk.data(), std::max<ssize_t>(count, 0));
  return count != 0;
}

}  // namespace

Headers HeaderCommand::run(const std::stop_token& stop) const {
  std::array<int, 2> ends{-1, -1};
  const File output(::pipe2(ends.data(), O_CLOEXEC) == 0 ? ends[0] : -1, "a pipe");
  const pid_t shell = start_shell(*this, File(ends[1], "a pipe"));
  const Instant limit = std::chrono::steady_clock::now() + timeout;
  std::string printed;
  int status = 0;
  for (;;) {
    if (!read_some(output, printed)) {
      if (output.check(::waitpid(shell, &status, WNOHANG)) == shell) break;
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    const bool is_late = std::chrono::steady_clock::now() >= limit || stop.stop_requested();
    if (!is_late && printed.size() <= kMostOutput) continue;
    ::kill(is_unattended ? -shell : shell, SIGKILL);
    while (::waitpid(shell, &status, 0) < 0 && errno == EINTR) {
    }
    throw std::runtime_error(is_late ? "it did not end within " + format_duration(timeout)
                                     : "it printed more than 64 KiB");
  }
  if (!WIFEXITED(status)) throw std::runtime_error(fmt::format("it got signal {}", WTERMSIG(status)));
  if (status != 0) throw std::runtime_error(fmt::format("it ended with status {}", WEXITSTATUS(status)));
  Headers headers = parse_header_lines(without_byte_order_mark(printed));
  drop_hop_by_hop(headers);
  if (headers.empty()) throw std::runtime_error("it printed no header");
  return headers;
}

}  // namespace order_proxy

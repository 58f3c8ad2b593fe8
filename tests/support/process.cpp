#include "support/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <ostream>
#include <system_error>

namespace order_proxy::test {
namespace {

Words environment_with(const Environment& added) {
  Words entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::string name = text.substr(0, text.find('='));
    const bool steers =
        name.starts_with("ORDER_PROXY_") || name.ends_with("_proxy") || name.ends_with("_PROXY");
    if (!steers && !added.contains(name)) entries.push_back(text);
  }
  for (const auto& [name, value] : added) entries.push_back(std::string(name).append("=").append(value));
  return entries;
}

std::vector<char*> pointers(Words& words) {
  std::vector<char*> list;
  list.reserve(words.size() + 1);
  for (std::string& word : words) list.push_back(word.data());
  list.push_back(nullptr);
  return list;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Output& output) {
  return stream << "exit status " << output.status << "\n" << output.out << output.err;
}

Process::Process(const Command& command) {
  Words words = command.words;
  Words environment = environment_with(command.environment);
  const std::vector<char*> argv = pointers(words);
  const std::vector<char*> envp = pointers(environment);
  const std::string in = streams_.write("in", command.input);
  const std::string out = streams_.write("out", "");
  const std::string err = streams_.write("err", "");
  const std::string& folder = command.folder.empty() ? streams_.path() : command.folder;

  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (pid_ > 0) return;

  // Another thread may have held the allocator's lock, so the child allocates nothing.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(open(in.c_str(), O_RDONLY), STDIN_FILENO);
  dup2(open(out.c_str(), O_WRONLY | O_APPEND), STDOUT_FILENO);
  dup2(open(err.c_str(), O_WRONLY | O_APPEND), STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  if (chdir(folder.c_str()) == 0) execvpe(argv[0], argv.data(), envp.data());
  perror(argv[0]);
  _exit(127);
}

Process::~Process() {
  signal(SIGKILL);
  reap(0);
}

void Process::reap(int options) {
  int status = 0;
  if (status_ || waitpid(pid_, &status, options) != pid_) return;
  status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool Process::running() {
  reap(WNOHANG);
  return !status_;
}

void Process::signal(int number) {
  if (running()) kill(pid_, number);
}

void Process::limit(int resource, std::optional<unsigned long> value) const {
  const auto which = static_cast<decltype(RLIMIT_NOFILE)>(resource);
  rlimit limits{};
  prlimit(pid_, which, nullptr, &limits);
  limits.rlim_cur = value.value_or(limits.rlim_max);
  if (prlimit(pid_, which, &limits, nullptr) != 0)
    throw std::system_error(errno, std::generic_category(), "prlimit");
}

Output Process::wait(std::chrono::milliseconds limit) {
  if (!eventually([this] { return !running(); }, limit)) signal(SIGKILL);
  reap(0);
  return {*status_, out(), err()};
}

std::chrono::milliseconds Process::cpu_time() const {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &used) != 0) {
    throw std::runtime_error("the process has no CPU clock");
  }
  return std::chrono::seconds(used.tv_sec) + std::chrono::milliseconds(used.tv_nsec / 1'000'000);
}

Output run(const Command& command, std::chrono::milliseconds limit) {
  return Process(command).wait(limit);
}

}  // namespace order_proxy::test

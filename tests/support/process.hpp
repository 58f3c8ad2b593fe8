#pragma once

#include <chrono>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/eventually.hpp"
#include "support/files.hpp"

namespace order_proxy::test {

using Words = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

struct Command {
  Words words;              // the program is looked for on PATH
  Environment environment;  // added to ours, from which ORDER_PROXY_* and *_proxy are left out
  std::string input;
  std::string folder;  // to run in; by default an empty one
};

struct Output {
  int status = 0;  // 128 + N after signal N, as in a shell
  std::string out;
  std::string err;

  friend std::ostream& operator<<(std::ostream& stream, const Output& output);
};

// A child process. It is killed with this object, and also when the thread that started it ends.
class Process {
 public:
  explicit Process(const Command& command);
  ~Process();

  int pid() const { return pid_; }
  bool running();
  void signal(int number);
  // Sets a soft limit such as RLIMIT_NOFILE, or lifts it.
  void limit(int resource, std::optional<unsigned long> value) const;
  // Kills it if it has not ended within the limit.
  Output wait(std::chrono::milliseconds limit = kPatience);

  // What it has written so far.
  std::string out() const { return read_file(streams_ / "out"); }
  std::string err() const { return read_file(streams_ / "err"); }

  std::chrono::milliseconds cpu_time() const;

 private:
  void reap(int options);

  TempFolder streams_;
  int pid_ = 0;
  std::optional<int> status_;
};

Output run(const Command& command, std::chrono::milliseconds limit = kPatience);

}  // namespace order_proxy::test

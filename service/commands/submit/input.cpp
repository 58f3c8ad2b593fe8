#include "commands/submit/input.hpp"

#include <fcntl.h>
#include <poll.h>

#include <array>

namespace order_proxy::submit {

Input::Input(const std::string& path)
    : file_(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC),
            path == "-" ? "standard input" : path),
      start_(::lseek(file_.descriptor(), 0, SEEK_CUR)) {}

std::optional<Entry> Input::next() {
  pollfd readable{.fd = file_.descriptor(), .events = POLLIN};
  while (splitter_.entries.empty() && !is_at_end_ && ::poll(&readable, 1, 0) > 0) {
    std::array<char, 1U << 16U> bytes;
    const std::size_t size = file_.check(::read(file_.descriptor(), bytes.data(), bytes.size()));
    is_at_end_ = size == 0;
    try {
      is_at_end_ ? splitter_.finish() : splitter_.take({bytes.data(), size});
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(file_.name() + ": " + error.what());
    }
  }
  if (splitter_.entries.empty()) return std::nullopt;
  Entry entry = std::move(splitter_.entries.front());
  splitter_.entries.pop_front();
  return entry;
}

void Input::rewind() {
  file_.check(::lseek(file_.descriptor(), start_, SEEK_SET));
  splitter_ = {};
  is_at_end_ = false;
}

}  // namespace order_proxy::submit

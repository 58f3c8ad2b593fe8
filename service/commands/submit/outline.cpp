#include "commands/submit/outline.hpp"

#include <utility>

namespace order_proxy::submit {

bool Outline::take(char byte) {
  constexpr std::size_t kDeepest = 1U << 16U;
  if (in_string_) {
    if (!std::exchange(escaped_, false)) {
      escaped_ = byte == '\\';
      in_string_ = byte != '"';
    }
    return byte != '\n';
  }
  in_string_ = byte == '"';
  if (byte == '{' || byte == '[') closers_ += byte == '{' ? '}' : ']';
  if (byte == '}' || byte == ']') {
    if (!closers_.ends_with(byte)) return false;
    closers_.pop_back();
  }
  return closers_.size() <= kDeepest;
}

}  // namespace order_proxy::submit

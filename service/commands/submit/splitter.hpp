#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "commands/submit/entry.hpp"

namespace order_proxy::submit {

/// Follows the strings and brackets of a text, byte by byte.
class Outline {
 public:
  /// False if the byte shows that they do not pair up, or that they nest absurdly deep.
  bool take(char byte);
  [[nodiscard]] bool is_outside() const { return closers_.empty() && !in_string_; }

 private:
  std::string closers_;
  bool in_string_ = false;
  bool escaped_ = false;
};

/// Cuts JSON Lines, or a JSON array, into entries, however the bytes are divided among the calls. It parses
/// no value, so that the bytes of each order pass through unchanged.
class Splitter {
 public:
  /// These throw if the text as a whole has another form.
  void take(std::string_view bytes);
  void finish();

  std::deque<Entry> entries;

 private:
  enum class Form { undecided, lines, array, broken };

  void take_in_array(char byte);
  void keep(char byte);
  void end_entry();
  void break_off(std::string_view why);

  Form form_ = Form::undecided;
  Outline outline_;
  Entry entry_;
  std::int64_t number_ = 0;
  std::int64_t line_ = 1;
  bool has_seen_object_ = false;
  char previous_ = 0;
};

}  // namespace order_proxy::submit

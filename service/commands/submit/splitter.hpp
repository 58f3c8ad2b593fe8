#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "commands/submit/entry.hpp"
#include "commands/submit/outline.hpp"

namespace order_proxy::submit {

/// Cuts JSON Lines, or a JSON array, into entries, however the bytes are divided among the calls.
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

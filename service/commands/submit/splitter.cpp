#include "commands/submit/splitter.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "order_proxy/values.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::submit {
namespace {

bool ends_line(char byte) {
  return byte == '\n' || byte == '\r';
}

}  // namespace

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

void Splitter::take(std::string_view bytes) {
  for (const char byte : bytes) {
    if (form_ == Form::broken) return;
    if (form_ == Form::array) {
      take_in_array(byte);
    } else if (ends_line(byte)) {
      end_entry();
    } else if (form_ == Form::undecided && byte == '[' && entry_.bytes.empty()) {
      form_ = Form::array;
    } else {
      keep(byte);
    }
    if (ends_line(byte) && (previous_ != '\r' || byte != '\n')) ++line_;
    previous_ = byte;
  }
}

void Splitter::finish() {
  if (form_ == Form::array) {
    if (outline_.is_outside() && entry_.bytes.find_last_of('}') != std::string::npos) end_entry();
    break_off("the input ends before the array does");
  }
  end_entry();
}

void Splitter::take_in_array(char byte) {
  if (outline_.is_outside() && (byte == ',' || byte == ']')) {
    end_entry();
    if (byte == ']') form_ = Form::undecided;
  } else if (outline_.take(byte)) {
    keep(byte);
  } else {
    // Whatever seemed to be an element after this might be a part of an order.
    break_off(fmt::format("quotes or brackets do not pair up by line {}, so the rest is not read", line_));
  }
}

void Splitter::keep(char byte) {
  if (entry_.bytes.empty()) {
    if (kBlanks.find(byte) != std::string_view::npos) return;
    entry_.line = line_;
  }
  if (entry_.bytes.size() < kLargestOrder) {
    entry_.bytes += byte;
  } else if (entry_.flaw.empty()) {
    entry_.flaw = fmt::format("it is larger than {} MiB", kLargestOrder >> 20U);
  }
  // At the start of any line, since files may have been joined.
  if (without_byte_order_mark(entry_.bytes).empty()) entry_.bytes.clear();
}

void Splitter::end_entry() {
  Entry entry = std::exchange(entry_, {});
  entry.bytes.resize(entry.bytes.find_last_not_of(kBlanks) + 1);
  if (entry.bytes.empty() && entry.flaw.empty()) return;

  if (number_ == 0 && (entry.bytes.starts_with("\xFF\xFE") || entry.bytes.starts_with("\xFE\xFF"))) {
    throw std::runtime_error("it is in UTF-16; save it as UTF-8");
  }
  // Its further lines would be taken for orders, and some might pass for one.
  if (!has_seen_object_ && form_ != Form::array && (entry.bytes == "{" || entry.bytes.ends_with('['))) {
    throw std::runtime_error(fmt::format(
        "line {} begins a value that is spread over lines; give one order a line (jq -c), or an array with "
        "nothing before it",
        entry.line));
  }
  if (entry.bytes.ends_with("},")) entry.bytes.pop_back();  // Lines that were cut out of an array.
  has_seen_object_ = has_seen_object_ || entry.bytes.ends_with('}');
  if (form_ == Form::undecided) form_ = Form::lines;
  entry.number = ++number_;
  entries.push_back(std::move(entry));
}

void Splitter::break_off(std::string_view why) {
  if (entry_.bytes.empty()) entry_.line = line_;
  entry_.flaw = why;
  end_entry();
  form_ = Form::broken;
}

}  // namespace order_proxy::submit

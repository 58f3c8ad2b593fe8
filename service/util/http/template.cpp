#include "util/http/template.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "util/http/url.hpp"
#include "util/json/writer.hpp"

namespace order_proxy {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
/// Stands for one placeholder while the quotes around it are looked for.
constexpr char kSlotMark = '\x01';

/// The text up to the closing `quote`, which is taken from `text`. Between `"`, backslashes are undone.
std::optional<std::string> take_quoted(std::string_view& text, char quote) {
  std::string inside;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == quote) {
      text.remove_prefix(at + 1);
      return inside;
    }
    if (quote == '"' && text[at] == '\\' && at + 1 < text.size()) ++at;
    inside += text[at];
  }
  return std::nullopt;
}

/// The quotation marks around `kSlotMark`, from the inside out. One that is never closed is plain text.
std::string quotes_around_mark(std::string_view text) {
  while (!text.empty() && text.front() != kSlotMark) {
    const char quote = text.front();
    text.remove_prefix(1);
    if (quote != '"' && quote != '\'') continue;
    const auto inside = take_quoted(text, quote);
    if (inside && inside->find(kSlotMark) != kNowhere) return quotes_around_mark(*inside) + quote;
  }
  return "";
}

std::string escaped_for(char quote, std::string_view value) {
  if (quote == '"') {
    const std::string quoted = json_string(value);
    return quoted.substr(1, quoted.size() - 2);
  }
  std::string doubled;
  for (const char c : value) doubled.append(c == '\'' ? 2 : 1, c);
  return doubled;
}

bool is_json_integer(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return text == "0" || (!text.empty() && text[0] != '0' && text.find_first_not_of("0123456789") == kNowhere);
}

/// The `{name}` that the text starts with, if it does.
std::string_view leading_placeholder(std::string_view text) {
  if (!text.starts_with('{')) return {};
  const auto is_in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  const std::size_t end = std::ranges::find_if_not(text.substr(1), is_in_name) - text.begin();
  return end > 1 && text.substr(end).starts_with('}') ? text.substr(0, end + 1) : std::string_view{};
}

}  // namespace

Template Template::of_url(const std::string& text) {
  if (text.find('{') < text.find_first_of("/?", text.find("://") + 3))
    throw std::runtime_error("cannot have a placeholder in its host");
  if (std::ranges::count(text, '{') != std::ranges::count(text, '}'))
    throw std::runtime_error("has a brace without its partner");
  const Url url = Url::parse(text);
  Template result;
  result.source_ = text;
  result.text_ = url.origin;
  result.append(url.path, Part::path);
  if (!url.query.empty()) result.append("?" + url.query, Part::query);
  return result;
}

Template Template::of_body(std::string_view text) {
  Template result;
  result.source_ = text;
  result.append(text, Part::body);
  return result;
}

void Template::append(std::string_view text, Part part) {
  const auto spelt = [&](std::string_view literal) {
    return part == Part::body ? std::string(literal) : fit_for_url(literal);
  };
  std::size_t done = 0;
  for (std::size_t at = text.find('{'); at != kNowhere; at = text.find('{', at + 1)) {
    const std::string_view name = leading_placeholder(text.substr(at));
    if (name.empty()) continue;
    const std::string_view before = text.substr(0, at);
    const std::string_view after = text.substr(at + name.size());
    if (name != "{reference}" && name != "{id}")
      throw std::runtime_error(
          fmt::format("has {}, but can hold no placeholder but {{reference}} or {{id}}", name));
    if (before.ends_with('{') && after.starts_with('}'))
      throw std::runtime_error(fmt::format("has {{{0}}}, where {0} takes one pair of braces", name));

    const std::string marked = fmt::format("{}{}{}", before, kSlotMark, after);
    text_ += spelt(before.substr(done));
    slots_.push_back({.offset = text_.size(),
                      .placeholder = name == "{id}" ? Placeholder::id : Placeholder::reference,
                      .part = part,
                      .quotes = quotes_around_mark(part == Part::body ? marked : percent_decoded(marked))});
    done = at + name.size();
  }
  text_ += spelt(text.substr(done));
}

bool Template::holds(Placeholder placeholder) const {
  return std::ranges::count(slots_, placeholder, &Slot::placeholder) > 0;
}

bool Template::holds(Placeholder placeholder, Part part) const {
  return std::ranges::any_of(
      slots_, [&](const Slot& slot) { return slot.placeholder == placeholder && slot.part == part; });
}

std::optional<std::string> Template::expand(std::string_view reference, std::string_view id) const {
  std::string expanded;
  std::size_t done = 0;
  for (const Slot& slot : slots_) {
    std::string value(slot.placeholder == Placeholder::id ? id : reference);
    const bool is_bare = slot.part == Part::body && slot.quotes.empty();
    if (value.empty() || (is_bare && !is_json_integer(value))) return std::nullopt;
    for (const char quote : slot.quotes) value = escaped_for(quote, value);
    expanded.append(text_, done, slot.offset - done);
    expanded += slot.part == Part::body ? value : percent_encoded(value);
    done = slot.offset;
  }
  return expanded.append(text_, done);
}

}  // namespace order_proxy

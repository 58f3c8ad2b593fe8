#include "util/http/template.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "util/http/headers.hpp"
#include "util/http/url.hpp"
#include "util/json/reader.hpp"
#include "util/json/writer.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy {
namespace {

using Part = Template::Part;
using Slot = Template::Slot;

constexpr std::size_t kNowhere = std::string_view::npos;
/// Stands for one placeholder while the text around it is examined.
constexpr char kSlotMark = '\x01';

bool is_percent_encoded(Part part) {
  return part == Part::path || part == Part::query || part == Part::form;
}

// Where a placeholder stands.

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

struct Surroundings {
  std::string quotes;  ///< From the inside out.
  std::string text;    ///< Within the innermost of them.
};

/// The quotation marks around `kSlotMark`. One that is never closed is plain text.
Surroundings surroundings_of_mark(std::string_view whole) {
  for (std::string_view text = whole; !text.empty() && text.front() != kSlotMark;) {
    const char quote = text.front();
    text.remove_prefix(1);
    if (quote != '"' && quote != '\'') continue;
    const auto inside = take_quoted(text, quote);
    if (!inside || inside->find(kSlotMark) == kNowhere) continue;
    Surroundings inner = surroundings_of_mark(*inside);
    inner.quotes += quote;
    return inner;
  }
  return {"", std::string(whole)};
}

/// As `orders(number: X)`, `number eq X` and `number:X` do, where `X` is `kSlotMark`.
bool looks_like_a_query(std::string_view text) {
  return trimmed(text, " \t\r\n").find_first_of(" ()[]=") != kNowhere ||
         text.find(std::string{':', kSlotMark}) != kNowhere;
}

/// The text between two tags, the attribute's value, the CDATA section or the comment that holds `kSlotMark`.
std::string_view xml_around_mark(std::string_view xml) {
  const std::size_t mark = xml.find(kSlotMark);
  for (std::size_t at = 0;; ++at) {
    const std::size_t open = xml.find('<', at);
    if (open > mark) return xml.substr(at, open - at);
    if (xml[open + 1] == '!') {
      const std::size_t end = xml.find(xml[open + 2] == '[' ? "]]>" : "-->", open);
      if (end > mark) return xml.substr(open, end - open);
      at = end + 2;
      continue;
    }
    for (at = open; xml[at] != '>'; ++at) {
      if (at == mark) throw std::runtime_error("has a placeholder inside a tag, where no text can stand");
      if (xml[at] != '"' && xml[at] != '\'') continue;
      const std::size_t end = xml.find(xml[at], at + 1);
      if (end > mark) return xml.substr(at + 1, end - at - 1);
      at = end;
    }
  }
}

std::string with_plain_quotes(std::string_view xml) {
  std::string text(xml);
  for (const auto& [entity, quote] :
       {std::pair{"&apos;", "'"}, {"&#39;", "'"}, {"&quot;", "\""}, {"&#34;", "\""}}) {
    for (std::size_t at = text.find(entity); at != kNowhere; at = text.find(entity, at))
      text.replace(at, std::string_view(entity).size(), quote);
  }
  return text;
}

void note_place(Slot& slot, const std::string& marked) {
  const std::string around = slot.part == Part::xml          ? with_plain_quotes(xml_around_mark(marked))
                             : is_percent_encoded(slot.part) ? percent_decoded(marked)
                                                             : marked;
  const auto [quotes, text] = surroundings_of_mark(around);
  slot.quotes = quotes;
  const bool is_in_text = slot.part == Part::xml || (slot.part == Part::body && !quotes.empty());
  if (slot.part == Part::xml && (around.starts_with('<') || around.find("&lt;") != kNowhere)) {
    slot.admits = Slot::Admits::no_markup;
  } else if (is_in_text && !quotes.starts_with('\'') && looks_like_a_query(text)) {
    slot.admits = Slot::Admits::one_word;
  }
}

// Which placeholder it is.

/// The slot that `{name}` stands for, or nothing if those braces are text.
std::optional<Slot> slot_named(std::string_view name, Part part) {
  using enum Template::Placeholder;
  if (name == "reference" || name == "id")
    return Slot{.placeholder = name == "id" ? id : reference, .part = part};
  const bool is_word = !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-.:").find(static_cast<char>(c)) != kNowhere;
  });
  if (name.starts_with("record:/") || (is_word && name.starts_with("record:"))) {
    const std::string pointer(name.substr(name.find(':') + 1));
    if (pointer.empty() || !JsonPointer::parse(pointer))
      throw std::runtime_error(fmt::format("has {{{}}}, which needs a pointer, as in {{record:/rev}}", name));
    return Slot{.placeholder = record, .pointer = pointer, .part = part};
  }
  if (is_word && name.starts_with("reference.")) {
    const std::int64_t number = parse_count(name.substr(name.find('.') + 1)).value_or(0);
    if (number < 1)
      throw std::runtime_error(fmt::format("has {{{}}}, but a reference's parts are counted from 1", name));
    return Slot{.number = static_cast<std::size_t>(number), .part = part};
  }
  // No query language stands in a path, so a word in braces there is a slip.
  if (is_word && part == Part::path) {
    throw std::runtime_error(fmt::format(
        "has {{{}}}, but the placeholders are {{reference}}, {{reference.1}}, {{id}} and {{record:/pointer}}",
        name));
  }
  return std::nullopt;
}

// How a value is written.

std::string escaped_for(char quote, std::string_view value, bool by_backslash) {
  if (quote == '"') {
    const std::string quoted = json_string(value);
    return quoted.substr(1, quoted.size() - 2);
  }
  std::string escaped;
  for (const char c : value) {
    if (c == '\'' || (by_backslash && c == '\\')) escaped += by_backslash ? '\\' : '\'';
    escaped += c;
  }
  return escaped;
}

/// The result is ASCII, so it means the same in whichever charset the legacy reads it.
std::optional<std::string> as_xml_text(std::string_view value) {
  std::string text;
  for (const char32_t code : code_points(value)) {
    switch (code) {
      case '&': text += "&amp;"; break;
      case '<': text += "&lt;"; break;
      case '>': text += "&gt;"; break;
      case '"': text += "&quot;"; break;
      case '\'': text += "&apos;"; break;
      default:
        if (code < ' ' || code == 0xFFFE || code == 0xFFFF) return std::nullopt;
        text += code < 0x7F ? std::string(1, static_cast<char>(code))
                            : fmt::format("&#{};", static_cast<unsigned>(code));
    }
  }
  return text;
}

bool is_json_integer(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return text == "0" || (!text.empty() && text[0] != '0' && text.find_first_not_of("0123456789") == kNowhere);
}

std::optional<std::string> spelt_for(const Slot& slot, const Template::Values& values) {
  std::string value(values.of(slot));
  const auto only_if = [&](bool fits) { return fits ? std::optional(value) : std::nullopt; };
  if (value.empty()) return std::nullopt;
  const auto is_in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  if (slot.admits == Slot::Admits::one_word) return only_if(std::ranges::all_of(value, is_in_word));
  if (slot.admits == Slot::Admits::no_markup)
    return only_if(is_header_value(value) && value.find_first_of("&<>\"'\\") == kNowhere);
  for (const char quote : slot.quotes) value = escaped_for(quote, value, values.escapes_by_backslash);
  switch (slot.part) {
    case Part::path: return has_dot_segment(value) ? std::nullopt : std::optional(percent_encoded(value));
    case Part::query:
    case Part::form: return percent_encoded(value);
    case Part::header: return only_if(is_ascii(value) && is_header_value(value) && trimmed(value) == value);
    case Part::xml: return as_xml_text(value);
    case Part::body: break;
  }
  return only_if(!slot.quotes.empty() || is_json_integer(value));
}

}  // namespace

bool Template::Slot::is_in_filter() const {
  if (part == Part::body) return !quotes.empty() && quotes != "\"";
  return part == Part::query || part == Part::form || (part == Part::xml && !quotes.empty());
}

std::string_view Template::Values::of(const Slot& slot) const {
  if (slot.placeholder == Placeholder::id) return id;
  if (slot.placeholder == Placeholder::record) {
    const auto value = record.find(slot.pointer);
    return value != record.end() ? std::string_view(value->second) : "";
  }
  if (slot.number == 0) return reference;
  return slot.number <= reference_parts.size() ? std::string_view(reference_parts[slot.number - 1]) : "";
}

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

Template Template::of_header(std::string_view text) {
  Template result;
  result.source_ = text;
  result.append(text, Part::header);
  return result;
}

Template Template::of_body(std::string_view text, std::string_view content_type) {
  const std::string type = media_type_of(content_type);
  Template result;
  result.source_ = text;
  result.append(text, type == "application/x-www-form-urlencoded" ? Part::form
                      : is_xml_type(type)                         ? Part::xml
                                                                  : Part::body);
  return result;
}

void Template::append(std::string_view text, Part part) {
  const auto spelt = [&](std::string_view literal) {
    return is_percent_encoded(part) ? fit_for_url(literal) : std::string(literal);
  };
  std::size_t done = 0;
  for (std::size_t at = text.find('{'); at != kNowhere; at = text.find('{', at + 1)) {
    const std::size_t end = text.find_first_of("{}", at + 1);
    if (end == kNowhere || text[end] == '{') continue;
    const std::string_view name = text.substr(at + 1, end - at - 1);
    auto slot = slot_named(name, part);
    if (!slot) continue;
    const std::string_view before = text.substr(0, at);
    const std::string_view after = text.substr(end + 1);
    if (before.ends_with('{') && after.starts_with('}'))
      throw std::runtime_error(fmt::format("has {{{{{0}}}}}, where {{{0}}} takes one pair of braces", name));

    note_place(*slot, fmt::format("{}{}{}", before, kSlotMark, after));
    text_ += spelt(before.substr(done));
    slot->offset = text_.size();
    slots_.push_back(std::move(*slot));
    done = end + 1;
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

std::optional<std::string> Template::expand(const Values& values) const {
  std::string expanded;
  std::size_t done = 0;
  for (const Slot& slot : slots_) {
    const auto value = spelt_for(slot, values);
    if (!value) return std::nullopt;
    expanded.append(text_, done, slot.offset - done).append(*value);
    done = slot.offset;
  }
  return expanded.append(text_, done);
}

}  // namespace order_proxy

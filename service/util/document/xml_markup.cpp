#include "util/document/xml_markup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace order_proxy {
namespace {

constexpr std::size_t kMaxAttributes = 1000;

/// Whether the text after an `&` names one of the five entities of XML, or a character that XML allows.
bool starts_with_entity(std::string_view text) {
  if (!text.starts_with('#')) {
    return std::ranges::any_of(std::array{"amp;", "lt;", "gt;", "quot;", "apos;"},
                               [&](const char* name) { return text.starts_with(name); });
  }
  const bool is_hex = text.starts_with("#x");
  const char* end = text.data() + text.size();
  std::uint32_t code = 0;
  const char* after = std::from_chars(text.data() + (is_hex ? 2 : 1), end, code, is_hex ? 16 : 10).ptr;
  return after != end && *after == ';' &&
         (code == '\t' || code == '\n' || code == '\r' || (code >= 0x20 && code < 0xD800) ||
          (code >= 0xE000 && code <= 0xFFFD) || (code >= 0x10000 && code <= 0x10FFFF));
}

/// One pass that tells tags from text. Whether the tags are spelt well, and match, is left to pugixml.
class MarkupCheck {
 public:
  MarkupCheck(std::string_view text, XmlNode::Doctype doctype) : text_(text), doctype_(doctype) {}

  std::optional<std::string> run() && {
    for (; at_ < text_.size() && !flaw_; ++at_) {
      const char c = text_[at_];
      if (c == '&') read_entity();
      if (c == ']' && rest().starts_with("]]>")) malformed("']]>' ends no CDATA section");
      if (c == '<') read_markup();
    }
    return std::move(flaw_);
  }

 private:
  [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }

  void malformed(std::string_view why) {
    flaw_ = fmt::format("the body is not XML, at byte {}: {}", at_, why);
  }
  void count_node() {
    if (++nodes_ > kMaxNodes)
      flaw_ = fmt::format("the body has more than {} elements, attributes and comments", kMaxNodes);
  }
  void read_entity() {
    if (!starts_with_entity(rest().substr(1)))
      malformed("an '&' starts neither &amp; &lt; &gt; &quot; &apos; nor the number of a valid character");
  }

  /// Moves to the last character of a section in which nothing is markup, if such a section starts here.
  bool skip_section(std::string_view start, std::string_view end) {
    if (!rest().starts_with(start)) return false;
    at_ = std::min(text_.find(end, at_ + start.size()), text_.size()) + end.size() - 1;
    count_node();
    return true;
  }

  void read_markup() {
    if (skip_section("<?", "?>") || skip_section("<!--", "-->") || skip_section("<![CDATA[", "]]>")) return;
    const bool is_doctype = rest().starts_with("<!");
    if (is_doctype && doctype_ == XmlNode::Doctype::refuse) {
      flaw_ = "the body has a DOCTYPE, which could change what the legacy reads; send it without one";
      return;
    }
    const bool is_end_tag = rest().starts_with("</");
    if (!is_end_tag) count_node();
    if (!is_end_tag && depth_ == kMaxNesting)
      flaw_ = fmt::format("the body is nested more than {} deep", kMaxNesting);
    read_tag();
    if (is_end_tag && depth_ > 0) --depth_;
    if (!is_end_tag && !is_doctype && text_[at_ - 1] != '/') ++depth_;
  }

  /// Moves from a tag's `<` to its `>`.
  void read_tag() {
    std::size_t attributes = 0;
    char quote = 0;
    for (++at_; at_ < text_.size() && !flaw_; ++at_) {
      const char c = text_[at_];
      if (c == '&') read_entity();
      if (c == '<') malformed("a '<' stands within a tag");
      if (quote != 0) {
        if (c == quote) quote = 0;
      } else if (c == '"' || c == '\'') {
        quote = c;
        count_node();
        if (++attributes > kMaxAttributes)
          flaw_ = fmt::format("an element has more than {} attributes", kMaxAttributes);
      } else if (c == '>') {
        return;
      }
    }
  }

  std::string_view text_;
  XmlNode::Doctype doctype_;
  std::size_t at_ = 0;
  std::size_t nodes_ = 0;
  std::size_t depth_ = 0;
  std::optional<std::string> flaw_;
};

}  // namespace

std::optional<std::string> flaw_of_markup(std::string_view text, XmlNode::Doctype doctype) {
  return MarkupCheck(text, doctype).run();
}

}  // namespace order_proxy

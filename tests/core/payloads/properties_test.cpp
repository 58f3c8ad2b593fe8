// Two XML documents or forms have one canonical form just when they say the same.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "../properties/property.hpp"
#include "reading.hpp"
#include "util/document/node.hpp"

namespace order_proxy::test {
namespace {

/// A namespace's URI and a local name.
using FullName = std::pair<std::string, std::string>;

/// An element that has no spelling yet. It has either a text or children. Texts are in Latin-1.
struct Element {
  FullName name;
  std::map<FullName, std::string> attributes;
  std::string text;
  std::vector<Element> children;

  bool operator==(const Element&) const = default;
};

FullName any_name() {
  return {any_of({"", "urn:a", "urn:b"}), any_of({"a", "b", "ab"})};
}

std::string any_content() {
  return any_text(
      {"a", " ", "\n", "\r", "\t", "&", "<", "]]>", "'", "\"", "s1:", "\xE9", std::string(300, 'x')}, 3);
}

Element any_element(int depth) {
  Element element{.name = any_name()};
  for (std::size_t left = any_below(3); left > 0; --left) element.attributes[any_name()] = any_content();
  for (std::size_t left = depth > 0 ? any_below(3) : 0; left > 0; --left)
    element.children.push_back(any_element(depth - 1));
  if (element.children.empty()) element.text = any_content();
  return element;
}

std::string spell_text(const std::string& text, bool is_attribute) {
  const std::string_view special = is_attribute ? "&<>'\"\r\n\t" : "&<>\r";
  const std::size_t style = any_below(is_attribute ? 2 : 4);
  std::string spelt;
  for (const char c : text) {
    const int code = static_cast<unsigned char>(c);
    if (style == 0) {
      spelt += fmt::format("&#x{:x};", code);
    } else if (style == 2 && c != '\r') {
      spelt += c == ' ' ? " " : fmt::format("<![CDATA[{}]]>", c);
    } else if (special.find(c) != std::string_view::npos) {
      spelt += c == '&' ? "&amp;" : fmt::format("&#{};", code);
    } else {
      spelt += (c == '\n' ? "\r\n" : std::string{c}) + (style == 3 ? "<!--<&-->" : "");
    }
  }
  return spelt;
}

std::string spell(const Element& element) {
  // Each element binds the prefixes anew, and so hides those of its parent.
  const bool is_swapped = any_below(2) == 0;
  const auto prefixed = [&](const FullName& name) {
    return (name.first.empty() ? "" : (name.first == "urn:a") == is_swapped ? "p:" : "q:") + name.second;
  };
  const bool has_default = element.name.first.empty() || any_below(2) == 0;
  std::vector<std::string> attributes{is_swapped ? "xmlns:p='urn:a' xmlns:q='urn:b'"
                                                 : "xmlns:q='urn:a' xmlns:p='urn:b'"};
  if (has_default) attributes.push_back("xmlns='" + element.name.first + "'");
  for (const auto& [name, value] : element.attributes) {
    const auto place = static_cast<std::ptrdiff_t>(any_below(attributes.size() + 1));
    attributes.insert(attributes.begin() + place, fmt::format("{0}={1}{2}{1}", prefixed(name),
                                                              any_of({"'", "\""}), spell_text(value, true)));
  }
  std::string content = spell_text(element.text, false);
  for (const Element& child : element.children)
    content += any_of({"", "\r\n  ", "<?pi <a>?>"}) + spell(child) + any_of({"", "\n"});
  const std::string name = has_default ? element.name.second : prefixed(element.name);
  const bool is_short = content.empty() && any_below(2) == 0;
  return fmt::format("<{} {}{}", name, fmt::join(attributes, " "),
                     is_short ? "/>" : ">" + content + "</" + name + ">");
}

std::string encode(const std::string& latin1) {
  const std::size_t encoding = any_below(4);
  if (encoding == 0) return "<?xml version='1.0' encoding='iso-8859-1'?>" + latin1;
  std::string bytes =
      std::array{any_of({"", "\xEF\xBB\xBF"}), std::string("\xFF\xFE"), std::string("\xFE\xFF")}.at(encoding -
                                                                                                    1);
  for (const char c : latin1) {
    bytes += encoding == 2   ? std::string{c, '\0'}
             : encoding == 3 ? std::string{'\0', c}
             : c == '\xE9'   ? "é"
                             : std::string{c};
  }
  return bytes;
}

std::string canonical_of(const Element& element) {
  const std::string stamp = any_of({"", "<at>1</at>", "<at n='2'/>\n<at><a/></at>"});
  const std::string body = encode("<o>" + stamp + "<ref>7</ref>" + spell(element) + "</o>");
  RC_LOG() << body << "\n";
  const Payload payload = payload_in(body, shape_of(BodyFormat::xml, {"/o/ref"}, {"/o/at"}));
  RC_ASSERT(payload.reference.text == "7");
  return payload.canonical;
}

/// Changes at most one thing, at any depth.
void disturb(Element& element) {
  const std::size_t choice = any_below(5);
  if (choice == 0) {
    element.name = any_name();
  } else if (choice == 1) {
    element.attributes[any_name()] = any_content();
  } else if (element.children.empty()) {
    element.text = any_content();
  } else if (choice == 2) {
    std::swap(element.children.front(), element.children.back());
  } else {
    disturb(element.children[any_below(element.children.size())]);
  }
}

TEST(XmlPayload, ChangesWithWhatItSaysAndNotWithItsSpellingOrEncoding) {
  for_all([] {
    const Element element = any_element(2);
    Element other = element;
    disturb(other);
    const std::string canonical = canonical_of(element);
    RC_ASSERT(canonical == canonical_of(element));
    RC_ASSERT((canonical == canonical_of(other)) == (element == other));
  });
}

/// The values under each name.
using Fields = std::map<std::string, std::vector<std::string>>;

std::string spell_field(const std::string& text) {
  const bool escapes_all = any_below(2) == 0;
  std::string spelt;
  for (const char c : text) {
    const bool is_special = std::string_view("&=+%").find(c) != std::string_view::npos;
    spelt += escapes_all || is_special ? fmt::format("%{:02X}", static_cast<unsigned char>(c))
                                       : std::string{c == ' ' ? '+' : c};
  }
  return spelt;
}

std::string canonical_of(Fields fields) {
  std::string body = "ref=7" + any_of({"", "&at=1", "&at=2&&at"});
  while (!fields.empty()) {
    const auto field = std::next(fields.begin(), static_cast<std::ptrdiff_t>(any_below(fields.size())));
    body += "&" + spell_field(field->first) + "=" + spell_field(field->second.front());
    field->second.erase(field->second.begin());
    if (field->second.empty()) fields.erase(field);
  }
  RC_LOG() << body << "\n";
  return payload_in(body, shape_of(BodyFormat::form, {"/ref"}, {"/at"})).canonical;
}

TEST(FormPayload, ChangesWithItsFieldsAndNotWithTheirSpellingOrTheSequenceOfNames) {
  for_all([] {
    const auto any_value = [] {
      return any_text({"a", " ", "&", "=", "+", "%", "\xFF", std::string(1, '\0'), std::string(300, 'x')}, 2);
    };
    Fields fields;
    for (std::size_t left = 1 + any_below(5); left > 0; --left)
      fields[any_of({"a", "b[]", "a b", "a=b"})].push_back(any_value());
    Fields other = fields;
    std::vector<std::string>& values = other.begin()->second;
    any_below(2) == 0 ? std::swap(values.front(), values.back()) : void(values.back() = any_value());
    RC_ASSERT(canonical_of(fields) == canonical_of(fields));
    RC_ASSERT((canonical_of(fields) == canonical_of(other)) == (fields == other));
  });
}

TEST(AnyFormat, GivesBackTheTextThatWasPutIntoIt) {
  for_all([] {
    const std::string text = "x" + any_text({"&", "<", "]]>", "'", "\"", "\\", "+", "%41", "=", " ", "é"}, 4);
    for (const auto& [format, body, pointer] : {
             std::tuple{BodyFormat::json, R"({"a":[{"r":"old"}]})", "/a/0/r"},
             {BodyFormat::xml, "<?xml version='1.0' encoding='latin1'?><a> <b/> <r>o<![CDATA[ld]]></r></a>",
              "/a/r"},
             {BodyFormat::xml, "<a xmlns:p='u'><b p:r='old'/></a>", "/a/b/@r"},
             {BodyFormat::form, "a=1&o%5Br%5D&b=2", "/o[r]"},
         }) {
      const OrderShape shape = shape_of(format, {pointer});
      const std::string changed =
          Node::parse(body, format).value().at(shape.reference[0]).value().body_with(text);
      RC_ASSERT(payload_in(changed, shape).reference.text == text);
    }
  });
}

}  // namespace
}  // namespace order_proxy::test

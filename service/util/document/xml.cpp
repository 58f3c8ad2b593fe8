#include "util/document/xml.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "util/document/xml_markup.hpp"
#include "util/http/charset.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy {
namespace {

/// All white space is kept, since it is text between two comments or CDATA sections. As a fragment, a
/// document keeps any text outside its root, which pugixml would drop in silence. An element's first text is
/// the element's own `value()`, which saves a third of the memory.
constexpr unsigned kXmlOptions = pugi::parse_default | pugi::parse_declaration | pugi::parse_ws_pcdata |
                                 pugi::parse_fragment | pugi::parse_embed_pcdata;

bool is_element(pugi::xml_node node) {
  return node.type() == pugi::node_element;
}

bool has_one_root(const pugi::xml_document& document) {
  const auto is_text = [](pugi::xml_node node) {
    return !is_element(node) && !trimmed(node.value(), kXmlSpace).empty();
  };
  return std::count_if(document.begin(), document.end(), is_element) == 1 &&
         std::none_of(document.begin(), document.end(), is_text);
}

std::string printed(const pugi::xml_node& node) {
  std::ostringstream text;
  node.print(text, "", pugi::format_raw, pugi::encoding_utf8);
  return std::move(text).str();
}

/// The node of `copy` that stands where `node` stands in its own document.
pugi::xml_node twin_in(const pugi::xml_document& copy, pugi::xml_node node) {
  if (!node.parent()) return copy.root();
  pugi::xml_node twin = twin_in(copy, node.parent()).first_child();
  while ((node = node.previous_sibling())) twin = twin.next_sibling();
  return twin;
}

std::optional<std::string> decoded_xml(std::string_view body, std::string_view name) {
  if (name.empty() || same_but_for_case(name, "utf-8"))
    return is_ascii(body) || is_utf8(body) ? std::optional<std::string>(body) : std::nullopt;
  const auto charset = Charset::named(name);
  return charset ? charset->to_utf8(body) : std::nullopt;
}

}  // namespace

std::variant<XmlNode, BadPayload> XmlNode::parse(std::string text, Doctype doctype) {
  if (auto flaw = flaw_of_markup(text, doctype)) return BadPayload{std::move(*flaw)};
  const auto tree = std::make_shared<Tree>();
  tree->text = std::move(text);
  // With the string's closing NUL, since pugixml writes one over the last byte that it is given.
  const pugi::xml_parse_result result = tree->document.load_buffer_inplace(
      tree->text.data(), tree->text.size() + 1, kXmlOptions, pugi::encoding_utf8);
  if (!result) {
    return BadPayload{
        fmt::format("the body is not XML, at byte {}: {}", result.offset, result.description())};
  }
  if (!has_one_root(tree->document))
    return BadPayload{"the body is not XML: it must be one element, with no text before or after it"};
  XmlNode whole;
  whole.tree_ = tree;
  whole.node_ = tree->document.root();
  return whole;
}

std::variant<XmlNode, BadPayload> XmlNode::parse_order(std::string_view body, std::string_view charset) {
  const std::string_view used = charset_of_xml(body, charset);
  auto text = decoded_xml(body, used);
  if (!text) {
    return BadPayload{
        "the body is not text of the encoding that it declares, or that encoding is unknown. It is UTF-8 "
        "unless a byte-order mark, the charset in Content-Type or the XML declaration says otherwise"};
  }
  // Many servers heed the declaration and not the header, and would then save another reference.
  if (const std::string_view own = charset_of_xml(body, "");
      !own.empty() && !same_but_for_case(own, used) && decoded_xml(body, own).value_or(*text) != *text) {
    return BadPayload{"the charset in Content-Type contradicts the encoding in the XML declaration"};
  }
  const auto is_control = [](unsigned char c) { return c < 0x20 && c != '\t' && c != '\n' && c != '\r'; };
  if (const auto found = std::ranges::find_if(*text, is_control); found != text->end()) {
    return BadPayload{
        fmt::format("the body is not XML, at byte {}: it holds a control character", found - text->begin())};
  }
  return parse(std::move(*text), Doctype::refuse);
}

std::optional<std::string> XmlNode::text() const {
  if (attribute_) return attribute_.value();
  std::string text = node_.value();
  for (const pugi::xml_node child : node_) {
    if (is_element(child)) return std::nullopt;
    text += child.value();
  }
  return text;
}

std::string XmlNode::source() const {
  if (attribute_) return attribute_.value();
  if (!is_element(node_)) return printed(tree_->document.document_element());
  pugi::xml_document alone;
  pugi::xml_node copy = alone.append_copy(node_);
  for (pugi::xml_node above = node_.parent(); above; above = above.parent()) {
    for (const pugi::xml_attribute attribute : above.attributes()) {
      if (declares_namespace(attribute.name()) && !copy.attribute(attribute.name()))
        copy.append_copy(attribute);
    }
  }
  return printed(copy);
}

std::string XmlNode::body_with(std::string_view text) const {
  pugi::xml_document copy;
  copy.reset(tree_->document);
  pugi::xml_node twin = twin_in(copy, node_);
  if (attribute_) {
    twin.attribute(attribute_.name()).set_value(std::string(text).c_str());
  } else {
    twin.remove_children();
    twin.text().set(std::string(text).c_str());
  }
  copy.child("xml").attribute("encoding").set_value("UTF-8");
  return printed(copy);
}

void XmlNode::for_each_child(const std::function<bool(std::string_view, const XmlNode&)>& visit) const {
  if (attribute_) return;
  XmlNode child = *this;
  for (const pugi::xml_attribute attribute : node_.attributes()) {
    child.attribute_ = attribute;
    if (declares_namespace(attribute.name())) continue;
    if (!visit("@" + std::string(local_name(attribute.name())), child)) return;
  }
  child.attribute_ = pugi::xml_attribute();
  for (const pugi::xml_node element : node_) {
    child.node_ = element;
    if (is_element(element) && !visit(local_name(element.name()), child)) return;
  }
}

}  // namespace order_proxy

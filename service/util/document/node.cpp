#include "util/document/node.hpp"

#include "util/http/charset.hpp"
#include "util/json/writer.hpp"

namespace order_proxy {

struct Node::Found {
  std::optional<Node> node;
  bool is_twice = false;
};

std::optional<Node> Node::parse(std::string_view text, BodyFormat format) {
  if (format == BodyFormat::form) return Node(FormNode(text));
  if (format == BodyFormat::xml) {
    auto xml = XmlNode::parse(std::string(text), XmlNode::Doctype::pass_over);
    if (auto* whole = std::get_if<XmlNode>(&xml)) return Node(std::move(*whole));
    return std::nullopt;
  }
  const auto json = JsonValue::parse(text);
  return json ? std::optional(Node(*json, text)) : std::nullopt;
}

std::optional<Node> Node::of_answer(const Response& answer) {
  return parse(answer.body, is_xml(answer.headers) ? BodyFormat::xml : BodyFormat::json);
}

bool Node::is_array() const {
  return format() == BodyFormat::json && std::get<JsonValue>(value_).is_array();
}

std::optional<std::string> Node::text() const {
  return std::visit(Match{[](const JsonValue& json) { return json.string_or_integer(); },
                          [](const auto& other) { return other.text(); }},
                    value_);
}

std::string Node::source() const {
  return std::visit(Match{[](const JsonValue& json) { return std::string(json.text()); },
                          [](const auto& other) { return other.source(); }},
                    value_);
}

std::string Node::body_with(std::string_view text) const {
  const auto in_json = [&](const JsonValue& json) {
    const std::string_view old = json.text();
    return std::string(json_body_)
        .replace(old.data() - json_body_.data(), old.size(),
                 old.starts_with('"') ? json_string(text) : std::string(text));
  };
  return std::visit(Match{in_json, [&](const auto& other) { return other.body_with(text); }}, value_);
}

void Node::for_each_child(const Visitor& visit) const {
  const auto of_json = [&](const JsonValue& json) {
    json.for_each_child(
        [&](const JsonValue::Child& child) { return visit(child.name, Node(child.value, json_body_)); });
  };
  const auto of_other = [&](const auto& other) {
    other.for_each_child([&](std::string_view name, const auto& child) { return visit(name, Node(child)); });
  };
  std::visit(Match{of_json, of_other}, value_);
}

Node::Found Node::follow(std::span<const std::string> steps) const {
  if (steps.empty()) return {*this};
  Found child;
  for_each_child([&](std::string_view name, const Node& node) {
    if (name != steps.front()) return true;
    child = child.node ? Found{.is_twice = true} : Found{node};
    return !child.is_twice;
  });
  return child.node ? child.node->follow(steps.subspan(1)) : child;
}

std::optional<Node> Node::at(const JsonPointer& pointer) const {
  return follow(pointer.steps).node;
}

bool Node::has_twice_on_the_way_to(const JsonPointer& pointer) const {
  return follow(pointer.steps).is_twice;
}

bool Node::has(const PointedValue& wanted) const {
  const auto found = at(wanted.pointer);
  if (!found) return false;
  if (const auto* json = std::get_if<JsonValue>(&found->value_)) {
    const auto form = canonical_form(json->text());
    return form.index() == 0 && std::get<0>(form) == std::get<0>(canonical_form(wanted.json));
  }
  const auto text = found->text();
  const std::string spelt = wanted.json.starts_with('"') ? read_string(wanted.json) : wanted.json;
  return text && trimmed(*text, kXmlSpace) == trimmed(spelt, kXmlSpace);
}

bool Node::for_each_item(const JsonPointer& list, const std::function<void(const Node&)>& visit) const {
  const bool is_json = format() == BodyFormat::json;
  if (!is_json && list.steps.empty()) return false;
  const auto parent = follow(std::span(list.steps).first(list.steps.size() - (is_json ? 0 : 1))).node;
  if (!parent || (is_json && !parent->is_array())) return false;
  bool has_items = false;
  parent->for_each_child([&](std::string_view name, const Node& child) {
    if (!is_json && name != list.steps.back()) return true;
    has_items = true;
    visit(child);
    return true;
  });
  // A root has no parent that could show an empty list, so another root, such as <error>, is no list.
  return is_json || has_items || list.steps.size() > 1;
}

}  // namespace order_proxy

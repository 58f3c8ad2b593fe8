#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "order_proxy/message.hpp"
#include "util/document/form.hpp"
#include "util/document/shape.hpp"
#include "util/document/xml.hpp"
#include "util/json/value.hpp"

namespace order_proxy {

/// A body, or a value within a body, that is read by pointers in the same way for JSON, XML and forms.
///
/// In XML, a pointer's steps are local names, and `@name` is an attribute. From a whole body the first step
/// is the root element, and from an element it is a child. A form is flat: `/order[ref]` is the field of that
/// name.
class Node {
 public:
  using Visitor = std::function<bool(std::string_view name, const Node& child)>;

  /// `json_body` is the text that a `JsonValue` is a view of.
  explicit Node(std::variant<JsonValue, XmlNode, FormNode> value, std::string_view json_body = {})
      : value_(std::move(value)), json_body_(json_body) {}

  /// Nothing if the text is not of that format. The text is UTF-8, whatever an XML declaration in it says,
  /// and must outlive the result.
  static std::optional<Node> parse(std::string_view text, BodyFormat format);
  /// An answer that has been through `in_utf8`. It is XML if its `Content-Type` says so, and else JSON.
  static std::optional<Node> of_answer(const Response& answer);

  [[nodiscard]] BodyFormat format() const { return static_cast<BodyFormat>(value_.index()); }
  [[nodiscard]] bool is_array() const;
  /// A JSON string or integer, a form's field, an XML attribute, or an XML element without elements in it.
  [[nodiscard]] std::optional<std::string> text() const;
  /// The value as a body of its own. An XML element comes with the namespaces that it inherits.
  [[nodiscard]] std::string source() const;
  /// The whole body, in UTF-8, with `text` in place of this value's text. A JSON number stays unquoted.
  [[nodiscard]] std::string body_with(std::string_view text) const;

  /// Visits members, array elements (named by their index), attributes, elements or fields, for as long as
  /// `visit` returns true.
  void for_each_child(const Visitor& visit) const;
  /// Nothing if the pointer leads nowhere, or through a name that is there twice.
  [[nodiscard]] std::optional<Node> at(const JsonPointer& pointer) const;
  [[nodiscard]] bool has_twice_on_the_way_to(const JsonPointer& pointer) const;
  /// Whether the value is there. XML and forms have only text, in which `1`, `"1"` and `" 1 "` are the same.
  [[nodiscard]] bool has(const PointedValue& wanted) const;
  /// Visits the items of a list, and returns whether the list is there. In JSON the pointer names an array.
  /// In XML it names the repeated element, and the list is there if that element's parent is.
  bool for_each_item(const JsonPointer& list, const std::function<void(const Node&)>& visit) const;

 private:
  struct Found;
  [[nodiscard]] Found follow(std::span<const std::string> steps) const;

  std::variant<JsonValue, XmlNode, FormNode> value_;  ///< In the sequence of `BodyFormat`.
  std::string_view json_body_;
};

}  // namespace order_proxy

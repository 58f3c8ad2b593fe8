#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <variant>

#include "util/json/reader.hpp"

namespace order_proxy {

/// An XML document, or an element or attribute that keeps its document alive. `Node` says what the functions
/// do.
class XmlNode {
 public:
  /// Entities are never declared or loaded, so a DOCTYPE can at most be passed over.
  enum class Doctype { refuse, pass_over };

  /// The text is UTF-8, whatever its declaration says.
  static std::variant<XmlNode, BadPayload> parse(std::string text, Doctype doctype);
  /// Reads the bytes of an order, in the encoding that they or their `Content-Type` declare.
  static std::variant<XmlNode, BadPayload> parse_order(std::string_view body, std::string_view charset);

  [[nodiscard]] std::optional<std::string> text() const;
  [[nodiscard]] std::string source() const;
  [[nodiscard]] std::string body_with(std::string_view text) const;
  void for_each_child(const std::function<bool(std::string_view, const XmlNode&)>& visit) const;

  /// Equal for two documents just when they differ in nothing but prefixes, the sequence of attributes, white
  /// space between elements, comments, processing instructions and the spelling of characters. Digests of it
  /// are in the ledger: a change here would turn repeats into conflicts.
  [[nodiscard]] std::variant<std::string, BadPayload> canonical(std::span<const JsonPointer> ignored) const;

 private:
  struct Tree {
    std::string text;  ///< pugixml parses it in place, and points into it.
    pugi::xml_document document;
  };

  std::shared_ptr<const Tree> tree_;
  pugi::xml_node node_;
  pugi::xml_attribute attribute_;  ///< Of `node_`, if this is an attribute.
};

/// `Body` of `soap:Body`.
constexpr std::string_view local_name(std::string_view name) {
  return name.substr(name.find(':') + 1);
}

constexpr bool declares_namespace(std::string_view attribute_name) {
  return attribute_name == "xmlns" || attribute_name.starts_with("xmlns:");
}

inline constexpr std::string_view kXmlSpace = " \t\r\n";

}  // namespace order_proxy

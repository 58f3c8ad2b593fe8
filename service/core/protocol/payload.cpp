#include "core/protocol/payload.hpp"

#include <fmt/format.h>

#include "util/document/node.hpp"
#include "util/http/headers.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy {
namespace {

using Reading = std::variant<Payload, BadPayload>;

/// Why a part of the reference is not fit to be one, if it is not. It completes "the reference ...".
std::optional<std::string> flaw_of_part(const std::string& part, bool is_last, const OrderShape& shape) {
  if (const auto flaw = protocol::flaw_of_reference(part)) return std::string(*flaw);
  if (!is_last && part.find('/') != std::string::npos) return "holds a slash, which only the last part may";
  if (!is_ascii(part) && !is_utf8(part)) {
    return shape.format == BodyFormat::json ? "holds half of a surrogate pair"
                                            : "is not UTF-8; name its charset in Content-Type";
  }
  // A legacy that cuts a longer reference short would keep the order under another one.
  if (part.size() > shape.reference_length && code_points(part).size() > shape.reference_length)
    return fmt::format("is longer than --reference-length, {} characters", shape.reference_length);
  return std::nullopt;
}

/// Parsers differ in which of two values under one name they take, so the legacy might read another order.
BadPayload refusal_at(const Node& body, const JsonPointer& pointer, BadPayload otherwise) {
  if (!body.has_twice_on_the_way_to(pointer)) return otherwise;
  return {fmt::format("a name on the way to {} occurs twice", pointer.text)};
}

/// `body` is only looked at if there is a canonical form, which shows that it can be read.
Reading payload_of(const Node& body, std::variant<std::string, BadPayload> canonical,
                   const OrderShape& shape) {
  if (auto* bad = std::get_if<BadPayload>(&canonical)) return std::move(*bad);
  // The ledger would know of one of them, and the others would be placed again by each repeat.
  if (body.is_array() && body.at({.steps = {"1"}}))
    return BadPayload{"the body is an array of several orders; send one order at a time"};
  for (const PointedValue& wanted : shape.only) {
    if (body.has(wanted)) continue;
    return refusal_at(
        body, wanted.pointer,
        {fmt::format("this resource takes only bodies with {} at {}", wanted.json, wanted.pointer.text)});
  }

  std::vector<std::string> parts;
  for (const JsonPointer& pointer : shape.reference) {
    const auto node = body.at(pointer);
    auto part = node ? node->text() : std::nullopt;
    const auto bad = [&](std::string_view flaw) {
      return BadPayload{fmt::format("the reference at {} {}", pointer.text, flaw),
                        part ? part->substr(0, protocol::kMaxReferenceBytes) : ""};
    };
    if (!node) return refusal_at(body, pointer, bad("is missing"));
    if (!part)
      return bad(shape.format == BodyFormat::json ? "is neither a string nor an integer" : "is not text");
    if (const auto flaw = flaw_of_part(*part, &pointer == &shape.reference.back(), shape)) return bad(*flaw);
    parts.push_back(std::move(*part));
  }
  Reference reference = Reference::of_parts(parts).value();
  if (reference.text.size() > protocol::kMaxReferenceBytes) {
    return BadPayload{"the parts of the reference are longer than 255 bytes together",
                      reference.text.substr(0, protocol::kMaxReferenceBytes)};
  }
  return Payload{std::move(reference), std::move(std::get<std::string>(canonical))};
}

Reading read_xml(std::string_view body, const OrderShape& shape, std::string_view content_type) {
  auto parsed = XmlNode::parse_order(body, parameter_of(content_type, "charset"));
  if (auto* bad = std::get_if<BadPayload>(&parsed)) return std::move(*bad);
  const auto& xml = std::get<XmlNode>(parsed);
  return payload_of(Node(xml), xml.canonical(shape.ignore), shape);
}

Reading read_form(std::string_view body, const OrderShape& shape, std::string_view content_type) {
  // Any bytes can be read as a form, but the legacy would go by the header and find other fields.
  const std::string type = media_type_of(content_type);
  if (type.starts_with("multipart/") || type.ends_with("json") || type.ends_with("xml"))
    return BadPayload{"the body must be a form, with the Content-Type application/x-www-form-urlencoded"};
  const std::string_view name = parameter_of(content_type, "charset");
  const bool needs_conversion = !name.empty() && !same_but_for_case(name, "utf-8");
  auto charset = needs_conversion ? Charset::named(name) : std::nullopt;
  if (needs_conversion && !charset) return BadPayload{"the charset in Content-Type is unknown"};
  const FormNode form(body, std::move(charset));
  return payload_of(Node(form), form.canonical(shape.ignore), shape);
}

}  // namespace

Reading read_payload(std::string_view body, const OrderShape& shape, std::string_view content_type) {
  if (shape.format == BodyFormat::xml) return read_xml(body, shape, content_type);
  if (shape.format == BodyFormat::form) return read_form(body, shape, content_type);
  return payload_of(Node(JsonValue::of_checked(body)), canonical_form(body, shape.ignore), shape);
}

}  // namespace order_proxy

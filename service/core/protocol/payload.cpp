#include "core/protocol/payload.hpp"

#include "util/json/value.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy {
namespace {

bool is_array_of_several(std::string_view json) {
  return trimmed(without_byte_order_mark(json), " \t\r\n").starts_with('[') &&
         JsonValue::parse(json)->children(2).size() > 1;
}

}  // namespace

std::variant<Payload, BadPayload> read_payload(std::string_view body, const JsonPointer& reference,
                                               std::size_t most_characters) {
  auto result = scan_json(body, reference);
  if (auto* bad = std::get_if<BadPayload>(&result)) return std::move(*bad);
  auto& scanned = std::get<Scanned>(result);

  const auto bad = [&](std::string_view flaw) {
    return BadPayload{"the reference at " + reference.text + " " + std::string(flaw),
                      scanned.value ? scanned.value->substr(0, protocol::kMaxReferenceBytes) : ""};
  };
  // The ledger would know of one of them, and the others would be placed again by each repeat.
  if (is_array_of_several(body))
    return BadPayload{"the body is an array of several orders; send one order at a time"};
  if (!scanned.found) return bad("is missing");
  if (!scanned.value) return bad("is neither a string nor an integer");
  if (const auto flaw = protocol::flaw_of_reference(*scanned.value)) return bad(*flaw);
  if (!is_utf8(*scanned.value)) return bad("holds half of a surrogate pair");
  // A legacy that cuts a longer reference short would keep the order under another one.
  if (code_points(*scanned.value).size() > most_characters)
    return bad("is longer than --reference-length, " + std::to_string(most_characters) + " characters");
  return Payload{{std::move(*scanned.value)}, std::move(scanned.canonical)};
}

}  // namespace order_proxy

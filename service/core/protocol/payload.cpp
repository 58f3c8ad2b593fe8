#include "core/protocol/payload.hpp"

#include "core/protocol/reference.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy {

std::variant<Payload, BadPayload> read_payload(std::string_view body, const JsonPointer& reference) {
  auto result = scan_json(body, reference);
  if (auto* bad = std::get_if<BadPayload>(&result)) return std::move(*bad);
  auto& scanned = std::get<Scanned>(result);

  const auto bad = [&](std::string_view flaw) {
    return BadPayload{"the reference at " + reference.text + " " + std::string(flaw)};
  };
  if (!scanned.found) return bad("is missing");
  if (!scanned.value) return bad("is neither a string nor an integer");
  if (const auto flaw = protocol::flaw_of_reference(*scanned.value)) return bad(*flaw);
  if (!is_utf8(*scanned.value)) return bad("holds half of a surrogate pair");
  return Payload{{std::move(*scanned.value)}, std::move(scanned.canonical)};
}

}  // namespace order_proxy

// Bodies of orders.

#include "core/protocol/payload.hpp"
#include "core/protocol/reference.hpp"
#include "fuzz.hpp"
#include "util/json/value.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::fuzz {
namespace {

const JsonPointer kFlat = *JsonPointer::parse("/r");
const JsonPointer kDeep = *JsonPointer::parse("/a/1/r");

void read_as_order(std::string_view body, const JsonPointer& pointer) {
  const auto read = read_payload(body, {.reference = {pointer}});
  const auto* payload = std::get_if<Payload>(&read);
  if (payload == nullptr) return;
  expect(!flaw_of_json(body), "an order is JSON");
  expect(!protocol::flaw_of_reference(payload->reference.text), "a reference that is let in has no flaw");
  expect(JsonValue::parse(body).value().at(pointer).value().string_or_integer() == payload->reference.text,
         "both readers find the same value");
  expect(payload->canonical.size() <= 512, "a canonical form is short");
}

void read_as_member(std::string_view value) {
  const std::string text(without_byte_order_mark(value));
  const auto one = read_payload(R"({"r":7,"v":)" + text + "}", {.reference = {kFlat}});
  const auto other = read_payload("{ \"v\" : " + text + " ,\n\"\\u0072\":7}", {.reference = {kFlat}});
  expect(one.index() == other.index(), "the order of members does not decide what is let in");
  if (const auto* payload = std::get_if<Payload>(&one)) {
    expect(payload->reference.text == "7", "no other member passes for the reference");
    expect(payload->canonical == std::get<Payload>(other).canonical, "the order of members does not matter");
  }
}

}  // namespace

void run(std::string_view input) {
  read_as_order(input, kFlat);
  read_as_order(input, kDeep);
  if (!flaw_of_json(input)) read_as_member(input);
}

}  // namespace order_proxy::fuzz

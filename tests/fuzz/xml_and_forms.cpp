// Bodies of orders that are not JSON.

#include "core/protocol/payload.hpp"
#include "fuzz.hpp"
#include "util/document/node.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::fuzz {
namespace {

void read_as_order(std::string_view body, BodyFormat format, const std::vector<std::string>& pointers) {
  OrderShape shape{.format = format,
                   .ignore = {*JsonPointer::parse(format == BodyFormat::xml ? "/a/t" : "/t")}};
  for (const std::string& pointer : pointers) shape.reference.push_back(*JsonPointer::parse(pointer));
  const auto read = read_payload(body, shape);
  const auto* payload = std::get_if<Payload>(&read);
  if (payload == nullptr) return;
  expect(!protocol::flaw_of_parts(payload->reference), "a reference that is let in has no flaw");
  expect(is_utf8(payload->reference.text), "a reference is UTF-8");
  expect(payload->canonical.size() <= 512, "a canonical form is short");

  const auto labelled = read_payload(body, shape, "text/plain; charset=latin1");
  if (const auto* same = std::get_if<Payload>(&labelled);
      same != nullptr && is_ascii(payload->reference.text))
    expect(same->reference == payload->reference, "ASCII is the same in Latin-1");
}

void read_as_answer(const Node& node) {
  (void)node.text();
  if (node.format() == BodyFormat::xml) (void)node.source();
  node.for_each_child([](std::string_view /*name*/, const Node& child) {
    read_as_answer(child);
    return true;
  });
}

}  // namespace

void run(std::string_view input) {
  read_as_order(input, BodyFormat::xml, {"/a/r"});
  read_as_order(input, BodyFormat::xml, {"/a/@r", "/a/r"});
  read_as_order("<a><r>7</r>" + std::string(input) + "</a>", BodyFormat::xml, {"/a/r"});
  read_as_order(input, BodyFormat::form, {"/r", "/a[r]"});
  for (const BodyFormat format : {BodyFormat::xml, BodyFormat::form}) {
    if (const auto node = Node::parse(input, format)) read_as_answer(*node);
  }
}

}  // namespace order_proxy::fuzz

// The legacy's answers, and the templates of the calls to it. The first two bytes choose the status.

#include "core/protocol/reference.hpp"
#include "fuzz.hpp"
#include "outbound/legacy/classifier.hpp"
#include "util/http/template.hpp"
#include "util/http/url.hpp"
#include "util/json/value.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::fuzz {
namespace {

void classify(Dialect dialect, Verb verb, const Response& response) {
  const bool is_described = !dialect.create_answers.empty();
  const CallResult result = Classifier(std::move(dialect))
                                .classify({.verb = verb, .reference = {"a"}},
                                          {.fate = CallResult::Fate::answered,
                                           .response = std::make_shared<const Response>(response)});
  expect(result.legacy_id.size() <= protocol::kMaxReferenceBytes && is_utf8(result.legacy_id),
         "an id is short text");
  expect(is_described || result.meaning != Meaning::created || !result.legacy_id.empty(),
         "an order that is created has an id");
  expect((result.meaning == Meaning::found) == !result.records.empty(), "what is found has a record");
  for (const Record& record : result.records)
    expect(Node::parse(record.text, record.is_xml ? BodyFormat::xml : BodyFormat::json).has_value(),
           "a record is a body of its own");
  const bool is_placed = result.meaning == Meaning::created || result.meaning == Meaning::accepted;
  expect(is_placed == (result.answer && is_success(result.answer->status)),
         "a consumer gets a 2xx for an order, and for nothing else");
}

void read_as_answer(int status, const std::string& text) {
  const Dialect plain{.lookup_reference = {*JsonPointer::parse("/r")}};
  Dialect described = plain;
  described.lookup_items = JsonPointer::parse("/a");
  described.create_answers = {{.body = {{*JsonPointer::parse("/r"), "false"}}, .means = Meaning::rejected},
                              {.statuses = {303}, .contains = "a", .means = Meaning::created}};
  described.lookup_answers = {{.statuses = {204}, .means = Meaning::found}};
  Dialect listed = plain;
  listed.lookup_items = JsonPointer::parse("/a/b");
  listed.lookup_total = "/a/@n";
  for (const Verb verb : {Verb::post, Verb::lookup, Verb::remove}) {
    classify(plain, verb, {status, {{"Location", text}, {"Content-Type", text}}, text});
    classify(described, verb, {status, {}, text});
    for (const Dialect& dialect : {plain, listed})
      classify(dialect, verb, {status, {{"Content-Type", "text/xml"}}, text});
  }
}

void read_as_value(const std::string& text) {
  const auto body = Template::of_body(R"({"r":"{reference}","n":1})").expand({text});
  if (!body || !is_utf8(text)) return;
  const auto members = JsonValue::parse(*body).value().children();
  expect(members.size() == 2 && members[0].value.string_or_integer() == text, "a value stays one string");
}

void read_as_xml_template(const std::string& text) {
  try {
    std::ignore = Template::of_body(text, "text/xml").expand({text, "1"});
  } catch (const std::runtime_error&) {
    return;
  }
}

void read_as_url_template(const std::string& text) {
  std::optional<Template> url;
  try {
    url = Template::of_url(text);
  } catch (const std::runtime_error&) {
    return;
  }
  const auto with = [&](const std::string& value) {
    Template::Values values{.reference = value, .id = value, .reference_parts = {9, value}};
    for (const Template::Slot& slot : url->slots()) values.record[slot.pointer] = value;
    return url->expand(values).value_or("");
  };
  const std::string plain = with("x");
  const std::string odd = with("@a/?#&'\"{id}");
  for (const char mark : {'@', '/', '?', '#', '&', '\'', '{'})
    expect(std::ranges::count(odd, mark) == std::ranges::count(plain, mark),
           "a value adds no structure to a URL");
}

}  // namespace

void run(std::string_view input) {
  if (input.size() < 2) return;
  const int status =
      200 + (static_cast<unsigned char>(input[0]) * 256 + static_cast<unsigned char>(input[1])) % 400;
  const std::string text(input.substr(2));
  read_as_answer(200, text);
  read_as_answer(status, text);
  read_as_value(text);
  read_as_xml_template(text);
  read_as_url_template("http://legacy" + text);
}

}  // namespace order_proxy::fuzz

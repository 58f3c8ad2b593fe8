// Two requests have one fingerprint just when their queries and their JSON values are the same.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/consumer/reading.hpp"
#include "property.hpp"

namespace order_proxy::test {
namespace {

/// A JSON value that has no spelling yet. Equal values are equal here: members are sorted by name, and a
/// number's digits neither start nor end with a zero.
struct Value {
  enum class Kind { literal, number, string, array, object } kind = Kind::literal;
  std::string text;
  int exponent = 0;
  std::vector<std::string> names;
  std::vector<Value> children;

  bool operator==(const Value&) const = default;
};
using Kind = Value::Kind;

std::string any_string() {
  return any_text({"a", "A", "1", "s1:", "\"", "\\", "\n", "]", ";", std::string(300, 'x')}, 3);
}

Value any_value(int depth) {
  Value value{.kind = static_cast<Kind>(any_below(depth > 0 ? 5 : 3))};
  if (value.kind == Kind::literal) value.text = any_of({"true", "false", "null"});
  if (value.kind == Kind::string) value.text = any_string();
  if (value.kind == Kind::number) {
    // The long ones are the same double.
    value.text = any_of({"", "-"}) + any_of({"1", "105", "90071992547409921", "90071992547409922"});
    value.exponent = static_cast<int>(any_below(5)) - 2;
  }
  for (std::size_t left = value.kind >= Kind::array ? any_below(4) : 0; left > 0; --left) {
    if (value.kind == Kind::object) value.names.push_back(std::to_string(left) + any_string());
    value.children.push_back(any_value(depth - 1));
  }
  return value;
}

std::string any_space() {
  return any_of({"", "", " ", "\r\n\t"});
}

std::string spell_string(const std::string& text) {
  const bool escapes_all = any_below(2) == 0;
  std::string spelt = "\"";
  for (const char c : text) {
    const bool is_special = c == '"' || c == '\\' || c == '\n';
    spelt += escapes_all  ? fmt::format("\\u{:04x}", int{c})
             : is_special ? std::string{'\\', c == '\n' ? 'n' : c}
                          : std::string{c};
  }
  return spelt + "\"";
}

std::string spell_number(const Value& number) {
  const std::size_t zeros = any_below(3);
  std::string digits = number.text + std::string(zeros, '0');
  const std::size_t fraction = any_below(digits.size() - (digits.starts_with('-') ? 1 : 0));
  if (fraction > 0) digits.insert(digits.size() - fraction, ".");
  const int exponent = number.exponent - static_cast<int>(zeros) + static_cast<int>(fraction);
  if (exponent == 0 && any_below(2) == 0) return digits;
  return digits + any_of({"e", "E"}) + (exponent < 0 ? "" : any_of({"", "+", "0"})) +
         std::to_string(exponent);
}

std::string spell(const Value& value) {
  if (value.kind == Kind::literal) return value.text;
  if (value.kind == Kind::number) return spell_number(value);
  if (value.kind == Kind::string) return spell_string(value.text);

  const bool is_object = value.kind == Kind::object;
  std::vector<std::string> parts;
  for (std::size_t n = 0; n < value.children.size(); ++n) {
    const std::string name = is_object ? spell_string(value.names[n]) + any_space() + ":" : "";
    const auto place = static_cast<std::ptrdiff_t>(is_object ? any_below(n + 1) : n);
    parts.insert(parts.begin() + place, any_space() + name + spell(value.children[n]) + any_space());
  }
  return fmt::format("{}{}{}", is_object ? '{' : '[', fmt::join(parts, ","), is_object ? '}' : ']');
}

/// The bytes that are digested.
std::string fingerprint(const Value& value, const std::string& query = "") {
  std::string digested;
  const Recognition recognition{.config = std::make_shared<const Config>(Config{
                                    .resources = {{.shape = {.reference = {*JsonPointer::parse("/ref")}}}}}),
                                .secret_digest = [&](std::string_view bytes) {
                                  digested = bytes;
                                  return Digest{};
                                }};
  Request request{.envelope = std::make_shared<const Envelope>(Envelope{.query = query}),
                  .body = std::make_shared<const std::string>(R"({"ref":7,"value":)" + spell(value) + "}")};
  RC_LOG() << *request.body << "\n";
  RC_ASSERT(!read_body(recognition, request).has_value());
  return digested;
}

/// Changes one thing, at any depth.
void disturb(Value& value) {
  const std::size_t choice = any_below(4);
  if (value.children.empty()) {
    value = any_value(1);
  } else if (choice == 0) {
    std::swap(value.children.front(), value.children.back());
  } else if (choice == 1 && value.kind == Kind::object) {
    value.names.back() += "a";
  } else {
    disturb(value.children[any_below(value.children.size())]);
  }
}

TEST(Fingerprint, IgnoresMemberOrderWhiteSpaceEscapesAndTheSpellingOfNumbers) {
  for_all([] {
    const Value value = any_value(3);
    RC_ASSERT(fingerprint(value) == fingerprint(value));
  });
}

TEST(Fingerprint, ChangesWithAnyChangeOfTheValue) {
  for_all([] {
    const Value value = any_value(3);
    Value other = value;
    disturb(other);
    RC_ASSERT((fingerprint(value) == fingerprint(other)) == (value == other));
  });
}

TEST(Fingerprint, TellsApartNumbersThatADoubleWouldNot) {
  for_all([] {
    const std::string digits = "9007199254740992" + any_text({"0", "5", "9"}, 40);
    const int exponent = static_cast<int>(any_below(60)) - 30;
    RC_ASSERT(fingerprint({Kind::number, digits + "1", exponent}) !=
              fingerprint({Kind::number, digits + "2", exponent}));
  });
}

TEST(Fingerprint, ChangesWithTheQueryButNotWithTheSequenceOfItsNames) {
  for_all([] {
    const Value value = any_value(1);
    // The query, and the values under each name.
    const auto any_query = [] {
      std::vector<std::string> parameters;
      std::map<std::string, std::vector<std::string>> lists;
      for (std::size_t left = any_below(4); left > 0; --left) {
        const std::string name = any_of({"a", "b"});
        parameters.push_back(lists[name].emplace_back(name + any_of({"", "=", "={", "[][x]=1"})));
      }
      return std::pair{fmt::to_string(fmt::join(parameters, "&")), lists};
    };
    const auto one = any_query();
    const auto other = any_query();
    RC_ASSERT((fingerprint(value, one.first) == fingerprint(value, other.first)) ==
              (one.second == other.second));
  });
}

}  // namespace
}  // namespace order_proxy::test

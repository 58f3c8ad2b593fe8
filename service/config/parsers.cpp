#include "config/parsers.hpp"

#include "config/require.hpp"
#include "util/crypto/consumer_id.hpp"
#include "util/crypto/tls.hpp"
#include "util/http/headers.hpp"
#include "util/json/writer.hpp"
#include "util/text/file.hpp"
#include "util/text/units.hpp"

namespace order_proxy::parse {
namespace {

void expect(bool holds, std::string_view what, Text text) {
  require(holds, fmt::format("expected {}, not '{}'", what, text));
}

template <class T>
T value_of(std::optional<T> value, std::string_view what, Text text) {
  expect(value.has_value(), what, text);
  return std::move(*value);
}

}  // namespace

bool truth(Text text) {
  const bool is_on = text == "true" || text == "1";
  expect(is_on || text == "false" || text == "0", "true or false", text);
  return is_on;
}

std::int64_t count(Text text, std::int64_t least, std::int64_t most) {
  const std::int64_t value = parse_count(text).value_or(-1);
  expect(value >= least && value <= most, fmt::format("a whole number from {} to {}", least, most), text);
  return value;
}

std::int64_t size(Text text, std::int64_t most_mib) {
  const std::int64_t value = value_of(parse_size(text), "a size such as 512KiB or 10MiB", text);
  require(value >= 1 && value <= most_mib << 20, fmt::format("must be from 1 byte to {}MiB", most_mib));
  return value;
}

double calls_per_second(Text text) {
  return value_of(parse_rate(text), "a rate such as 20/s, 600/m or 5000/h", text);
}

Duration any_duration(Text text) {
  return value_of(parse_duration(text), "a duration such as 400ms, 25s, 2m or 30d", text);
}

Duration positive_duration(Text text) {
  const Duration value = any_duration(text);
  require(value != Duration::zero(), "must be longer than 0s");
  return value;
}

Duration duration_or_forever(Text text) {
  return text == "forever" ? kForever : any_duration(text);
}

std::string verbatim(Text text) {
  return text;
}

std::optional<std::string> text_or_none(Text text) {
  return text == "none" ? std::nullopt : std::optional(text);
}

std::optional<std::string> characters_or_any(Text text) {
  require(is_utf8(text), "is not UTF-8");
  return text == "any" ? std::nullopt : std::optional(text);
}

std::string header_name(Text text) {
  expect(is_header_name(text), "the name of a header", text);
  return text;
}

std::string claim_name(Text text) {
  return text.starts_with('/') ? pointer(text).text : text;
}

BodyFormat body_format(Text text) {
  return value_of(named<BodyFormat>(text), "json, xml or form", text);
}

Scope scope(Text text) {
  return value_of(named<Scope>(text), "global or consumer", text);
}

// What follows the name may be a client key by mistake, so no message quotes it.
std::map<ConsumerId, ConsumerId> consumer_names(Texts texts) {
  std::map<ConsumerId, ConsumerId> names;
  for (Text text : texts) {
    const std::size_t equals = std::min(text.rfind('='), text.size());
    const ConsumerId name{std::string(trimmed(text.substr(0, equals)))};
    const ConsumerId id{std::string(trimmed(text.substr(equals), "= \t"))};
    require(is_consumer_name(name.text) && is_consumer_name(id.text) && !is_consumer_digest(name),
            "expected NAME=ID, such as acme=3f9a1c0b7d2e4a6c8b10");
    require(names.try_emplace(id, name).first->second == name,
            fmt::format("'{}' has the id of another name", name.text));
  }
  return names;
}

JsonPointer pointer(Text text) {
  return value_of(JsonPointer::parse(text), "a JSON Pointer such as /orderRef or /order/ref", text);
}

std::optional<JsonPointer> pointer_or_none(Text text) {
  return text == "none" ? std::nullopt : std::optional(pointer(text));
}

// A name may hold a comma, so only a comma before a slash starts another pointer.
std::vector<JsonPointer> pointers(Texts texts) {
  std::vector<JsonPointer> all;
  for (Text text : texts) {
    for (std::size_t start = 0; start <= text.size();) {
      const std::size_t end = std::min(text.find(",/", start), text.size());
      all.push_back(pointer(text.substr(start, end - start)));
      start = end + 1;
    }
  }
  return all;
}

std::vector<PointedValue> pointed_values(Texts texts) {
  std::vector<PointedValue> all;
  for (Text text : texts) {
    const std::size_t equals = text.find('=');
    require(equals != std::string::npos, "expected POINTER=VALUE, such as /method=order.create");
    const std::string value = text.substr(equals + 1);
    all.push_back({pointer(text.substr(0, equals)), flaw_of_json(value) ? json_string(value) : value});
  }
  return all;
}

Address address(Text text) {
  const std::size_t colon = text.rfind(':');
  const std::int64_t port =
      colon == std::string::npos ? -1 : parse_count(text.substr(colon + 1)).value_or(-1);
  const std::string host(trimmed(text.substr(0, colon), "[]"));
  expect(port >= 0 && port <= 65'535 && !host.empty(), "HOST:PORT, such as 127.0.0.1:8080 or 0.0.0.0:8080",
         text);
  return {host, static_cast<int>(port)};
}

std::string url(Text text) {
  if (const auto flaw = flaw_of_url(text)) throw std::runtime_error(*flaw);
  return text;
}

std::string file_or_url(Text text) {
  return text.find("://") == std::string::npos ? text : url(text);
}

std::string pem(Text path) {
  std::string contents = read_text_file(path);
  require(!contents.empty(), path + " is empty");
  return contents;
}

std::string authorities(Text path) {
  std::string contents = pem(path);
  check_authorities(contents);
  return contents;
}

std::string headers_file(Text path) {
  read_service_headers(path);
  return path;
}

}  // namespace order_proxy::parse

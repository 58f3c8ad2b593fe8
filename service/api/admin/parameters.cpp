#include "api/admin/parameters.hpp"

#include <fmt/format.h>
#include <rapidjson/document.h>

#include <utility>

#include "util/http/headers.hpp"
#include "util/http/url.hpp"
#include "util/json/reader.hpp"
#include "util/text/unicode.hpp"
#include "util/text/units.hpp"

namespace order_proxy::admin {
namespace {

constexpr std::int64_t kDefaultLimit = 50;

void require(bool holds, const std::string& detail) {
  if (!holds) throw std::invalid_argument(detail);
}

std::string form_decoded(std::string_view encoded) {
  std::string text(encoded);
  std::ranges::replace(text, '+', ' ');
  text = percent_decoded(text);
  require(is_utf8(text) && text.find('\0') == std::string::npos,
          "the query must be percent-encoded UTF-8 text");
  return text;
}

/// The members of a flat JSON object. A number keeps its digits, since a legacy's id may be one.
std::map<std::string, std::string> members_of(const std::string& body) {
  if (const auto flaw = flaw_of_json(body)) throw std::invalid_argument(flaw->reason);
  rapidjson::Document object;
  object.Parse<rapidjson::kParseNumbersAsStringsFlag>(std::string(without_byte_order_mark(body)).c_str());
  require(object.IsObject(), "the body must be a JSON object");

  std::map<std::string, std::string> members;
  for (const auto& member : object.GetObject()) {
    const std::string name(member.name.GetString(), member.name.GetStringLength());
    if (member.value.IsNull()) continue;
    if (name == "unchecked") {
      require(member.value.IsBool(), "unchecked must be true or false");
      members[name] = member.value.GetBool() ? "true" : "";
      continue;
    }
    require(member.value.IsString(), name + " must be a string");
    require(members.try_emplace(name, member.value.GetString(), member.value.GetStringLength()).second,
            name + " is there twice");
  }
  return members;
}

}  // namespace

Parameters::Parameters(std::string_view query) {
  for (const std::string_view part : split(query, '&')) {
    const std::size_t equals = std::min(part.find('='), part.size());
    const std::string name = form_decoded(part.substr(0, equals));
    require(values_.try_emplace(name, form_decoded(part.substr(std::min(equals + 1, part.size())))).second,
            name + " is there twice");
  }
}

std::optional<std::string> Parameters::take(const std::string& name) {
  auto entry = values_.extract(name);
  return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
}

std::string Parameters::take_required(const std::string& name) {
  std::string value = take(name).value_or("");
  require(!value.empty(), name + " is required");
  return value;
}

std::int64_t Parameters::take_limit(std::int64_t most) {
  const auto text = take("limit");
  const std::int64_t limit = text ? parse_count(*text).value_or(0) : kDefaultLimit;
  require(limit >= 1 && limit <= most, fmt::format("limit must be from 1 to {}", most));
  return limit;
}

std::optional<OrderId> Parameters::take_before() {
  const auto text = take("before");
  if (!text) return std::nullopt;
  const auto before = parse_count(*text);
  require(before.has_value(), "before must be the `next` of the page before");
  return before;
}

Webhook Parameters::take_after() {
  const auto text = take("after");
  if (!text) return {};
  const std::size_t dot = text->find('.');
  const auto order = parse_count(text->substr(0, dot));
  require(order && dot != std::string::npos, "after must be the `next` of the page before");
  return {.order = *order, .id = text->substr(dot + 1)};
}

std::int64_t Parameters::take_skip() {
  const auto skip = parse_count(take("skip").value_or("0"));
  require(skip.has_value(), "skip must be the `next` of the page before");
  return *skip;
}

std::optional<ResourceName> Parameters::take_resource() {
  std::optional<ResourceName> resource;
  if (values_.contains("resource")) resource = ResourceName{take_required("resource")};
  expect_no_more();
  return resource;
}

reports::WebhookFilter Parameters::take_webhook_filter() {
  const auto delivery = take("delivery");
  reports::WebhookFilter filter{.delivery = named<Delivery>(delivery.value_or(""))};
  require(!delivery || filter.delivery, "delivery must be waiting, delivered or failed");
  if (values_.contains("consumer")) filter.of.consumer = ConsumerId{take_required("consumer")};
  filter.of.resource = take_resource();
  return filter;
}

reports::Filter Parameters::take_filter() {
  reports::Filter filter;
  for (const auto& [name, value] : std::exchange(values_, {})) reports::narrow(filter, name, value);
  return filter;
}

void Parameters::expect_no_more() const {
  if (!values_.empty())
    throw std::invalid_argument(values_.begin()->first + " is not a parameter of this path");
}

std::map<std::string, std::string> read_body(const ApiRequest& request,
                                             std::initializer_list<std::string_view> names) {
  // No form on a web page can send this type, so this also stops a browser that sends no Origin.
  const std::string* type = find_header(request.headers, "Content-Type");
  require(type != nullptr && type->starts_with("application/json"), "Content-Type must be application/json");
  auto members = members_of(request.body);
  for (const auto& [name, value] : members)
    require(std::ranges::count(names, name) > 0, name + " is not a member of this body");
  return members;
}

maintenance::Resolution read_resolution(const ApiRequest& request) {
  using Verdict = protocol::Resolve::Verdict;
  auto members = read_body(request, {"verdict", "reason", "legacy_id", "version", "seen_at", "unchecked"});
  const auto verdict = named<Verdict>(members["verdict"]);
  require(verdict.has_value(), "verdict must be retry, gone or exists");
  protocol::Resolve said{.verdict = *verdict, .legacy_id = members["legacy_id"], .reason = members["reason"]};
  maintenance::check_reason(said.reason);
  require(said.legacy_id.empty() == (verdict != Verdict::exists),
          "legacy_id goes with the verdict exists, and with no other");
  if (members.contains("version")) said.seen_version = members["version"];
  if (members.contains("seen_at")) {
    said.seen_at = parse_time(members["seen_at"]);
    require(said.seen_at.has_value(), "seen_at must be a time");
  }
  return {std::move(said), request.caller.name, members["unchecked"] == "true"};
}

}  // namespace order_proxy::admin

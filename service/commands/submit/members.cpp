#include "commands/submit/members.hpp"

#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include "util/json/value.hpp"
#include "util/text/units.hpp"

namespace order_proxy::submit {

// `JsonValue::parse` limits nesting, and a result is one level deeper than the answer that it holds.
Members::Members(std::string_view json) {
  constexpr unsigned kFlags = rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag;
  rapidjson::MemoryStream stream(json.data(), json.size());
  rapidjson::BaseReaderHandler<> ignore_all;
  if (rapidjson::Reader().Parse<kFlags>(stream, ignore_all).IsError()) return;
  const JsonValue whole = JsonValue::of_checked(json.substr(0, stream.Tell()));
  if (!whole.is_object()) return;
  whole.for_each_child([&](const JsonValue::Child& member) {
    if (member.value.text() != "null") values_.emplace(member.name, member.value.text());
    return true;
  });
}

std::string_view Members::raw(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::string_view{} : found->second;
}

std::string Members::text(std::string_view name) const {
  return raw(name).starts_with('"') ? read_string(raw(name)) : "";
}

std::int64_t Members::count(std::string_view name) const {
  return parse_count(raw(name)).value_or(0);
}

}  // namespace order_proxy::submit

#include "commands/submit/members.hpp"

#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include "util/json/reader.hpp"
#include "util/text/units.hpp"

namespace order_proxy::submit {
namespace {

/// A SAX handler that cuts out the text from each outer name to the end of its value.
struct Cutter : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Cutter> {
  explicit Cutter(std::string_view text) : json(text), stream(text.data(), text.size()) {}

  bool Default() { return end_value(stream.Tell()); }
  bool Null() const { return depth > 0; }
  bool Key(const char* data, rapidjson::SizeType size, bool /*copy*/) {
    if (depth > 1) return true;
    name.assign(data, size);
    after_name = stream.Tell();
    return true;
  }
  bool StartObject() { return ++depth > 0; }
  bool StartArray() { return depth++ > 0; }
  // The iterative reader reports a closing bracket before it has passed it.
  bool EndObject(rapidjson::SizeType /*members*/) { return --depth == 0 || end_value(stream.Tell() + 1); }
  bool EndArray(rapidjson::SizeType elements) { return EndObject(elements); }

  bool end_value(std::size_t end) {
    if (depth == 1) values.emplace(name, trimmed(json.substr(after_name, end - after_name), ": \t\r\n"));
    return depth > 0;
  }

  std::string_view json;
  rapidjson::MemoryStream stream;
  int depth = 0;
  std::string name;
  std::size_t after_name = 0;
  std::map<std::string, std::string_view, std::less<>> values;
};

}  // namespace

Members::Members(std::string_view json) {
  constexpr unsigned kFlags = rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag;
  Cutter cutter(json);
  if (!rapidjson::Reader().Parse<kFlags>(cutter.stream, cutter).IsError()) values_ = std::move(cutter.values);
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

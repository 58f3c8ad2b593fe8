#include "util/json/writer.hpp"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "order_proxy/values.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy {

std::string json_object(std::span<const Field> fields, Nulls nulls) {
  rapidjson::StringBuffer buffer(nullptr, 512);
  rapidjson::Writer<rapidjson::StringBuffer> writer(buffer);
  writer.StartObject();
  for (const auto& [name, value] : fields) {
    if (nulls == Nulls::omit && std::holds_alternative<std::nullptr_t>(value)) continue;
    writer.Key(name.data(), name.size());
    std::visit(
        Match{
            [&](std::nullptr_t) { writer.Null(); },
            [&](bool flag) { writer.Bool(flag); },
            [&](std::int64_t number) { writer.Int64(number); },
            [&](double number) { writer.Double(number); },
            [&](std::string_view text) { writer.String(text.empty() ? "" : text.data(), text.size()); },
            [&](RawJson raw) { writer.RawValue(raw.text.data(), raw.text.size(), rapidjson::kObjectType); },
        },
        value);
  }
  writer.EndObject();
  return as_utf8({buffer.GetString(), buffer.GetSize()});
}

std::string json_string(std::string_view text) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer>(buffer).String(text.empty() ? "" : text.data(), text.size());
  return as_utf8({buffer.GetString(), buffer.GetSize()});
}

}  // namespace order_proxy

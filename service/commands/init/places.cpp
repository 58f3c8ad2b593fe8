#include "commands/init/places.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "util/document/node.hpp"
#include "util/http/charset.hpp"
#include "util/json/writer.hpp"

namespace order_proxy::probing {
namespace {

Place place_within(const Place& parent, bool is_array, std::string_view name) {
  std::string step = "/";
  for (const char c : name) {
    if (c == '~' || c == '/') {
      step += c == '~' ? "~0" : "~1";
    } else {
      step += c;
    }
  }
  Place place = parent;
  place.pointer += step;
  if (parent.list) place.in_element += step;
  if (is_array) {
    place.list = parent.list.value_or(parent.pointer);
  } else {
    place.column += step;
    place.name = name;
  }
  return place;
}

}  // namespace

Places places_in(std::string_view body, BodyFormat format) {
  Places places;
  std::deque<std::pair<Place, Node>> waiting;
  if (const auto whole = Node::parse(body, format)) waiting.emplace_back(Place{}, *whole);
  for (; !waiting.empty(); waiting.pop_front()) {
    Place& place = waiting.front().first;
    const Node& node = waiting.front().second;
    const std::size_t before = waiting.size();
    node.for_each_child([&](std::string_view name, const Node& child) {
      waiting.emplace_back(place_within(place, node.is_array(), name), child);
      return true;
    });
    const auto text = node.text();
    if (place.pointer.empty() || (!text && waiting.size() > before)) continue;
    place.value = text ? *text : node.source();
    place.json = format == BodyFormat::json ? node.source() : json_string(place.value);
    places.push_back(std::move(place));
  }
  return places;
}

Places places_in(const CallResult& result) {
  if (!result.response) return {};
  return places_in(in_utf8(result.response)->body,
                   is_xml(result.response->headers) ? BodyFormat::xml : BodyFormat::json);
}

Places places_in(const Record& record) {
  if (!record.is_xml) return places_in(record.text, BodyFormat::json);
  Places places = places_in(record.text, BodyFormat::xml);
  for (Place& place : places) place.pointer.erase(0, place.pointer.find('/', 1));
  return places;
}

std::string shape_of(const CallResult& result) {
  const std::string* type = result.response ? find_header(result.response->headers, "Content-Type") : nullptr;
  std::string shape = fmt::format("{} {}", result.status(), type != nullptr ? *type : "");
  for (const Place& place : places_in(result)) shape += " " + place.pointer;
  return shape;
}

bool has_place(const Places& places, const Place& wanted) {
  return std::ranges::any_of(places, [&](const Place& place) {
    return place.pointer == wanted.pointer && place.json == wanted.json;
  });
}

}  // namespace order_proxy::probing

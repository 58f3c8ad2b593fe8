#include "commands/init/places.hpp"

#include <algorithm>
#include <deque>

#include "core/protocol/reference.hpp"
#include "util/http/charset.hpp"
#include "util/json/value.hpp"

namespace order_proxy::probing {
namespace {

std::string pointer_step(std::string_view name) {
  std::string step = "/";
  for (const char c : name) {
    if (c == '~' || c == '/') {
      step += c == '~' ? "~0" : "~1";
    } else {
      step += c;
    }
  }
  return step;
}

Place place_within(const Place& parent, bool is_array, const std::string& name) {
  Place place{.pointer = parent.pointer + pointer_step(name), .name = name, .list = parent.list};
  if (parent.list) {
    place.in_element = parent.in_element + pointer_step(name);
  } else if (is_array) {
    place.list = parent.pointer;
  }
  return place;
}

}  // namespace

std::vector<Place> places_in(std::string_view json) {
  std::vector<Place> places;
  std::deque<std::pair<Place, JsonValue>> waiting;
  if (const auto whole = JsonValue::parse(json)) waiting.emplace_back(Place{}, *whole);
  for (; !waiting.empty(); waiting.pop_front()) {
    auto& [place, value] = waiting.front();
    for (const JsonValue::Child& child : value.children())
      waiting.emplace_back(place_within(place, value.is_array(), child.name), child.value);
    place.is_boolean = value.text() == "true" || value.text() == "false";
    if (const auto text = value.string_or_integer(); text || place.is_boolean) {
      place.value = text.value_or(std::string(value.text()));
      places.push_back(std::move(place));
    }
  }
  return places;
}

std::vector<Place> places_in(const CallResult& result) {
  return result.response ? places_in(in_utf8(result.response)->body) : std::vector<Place>{};
}

bool shows_only(const CallResult& result, const Reference& reference) {
  if (!is_success(result.status())) return false;
  const auto is_ours = [fence = protocol::fence_of(reference)](const Place& place) {
    return protocol::fence_of({place.value}) == fence;
  };
  const std::vector<Place> places = places_in(result);
  const auto ours = std::ranges::find_if(places, is_ours);
  if (ours == places.end()) return false;
  const auto is_anothers = [&](const Place& place) {
    return place.list && place.list == ours->list && place.in_element == ours->in_element && !is_ours(place);
  };
  return std::ranges::none_of(places, is_anothers);
}

}  // namespace order_proxy::probing

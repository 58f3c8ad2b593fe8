#include "commands/init/rules.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "commands/init/guesses.hpp"
#include "util/http/charset.hpp"
#include "util/json/writer.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::probing {
namespace {

constexpr std::size_t kLongestQuote = 200;

/// Whether `body` in an entry can ask for this value.
bool is_comparable(const Place& place) {
  const std::string& json = place.json;
  return json.size() <= kLongestQuote && is_utf8(json) &&
         (json.starts_with('"') || json == "true" || json == "false" || json == "{}" || json == "[]" ||
          (json.size() < 19 && json.find_first_not_of("-0123456789") == std::string::npos));
}

std::string with_body(const CallResult& answer, const Places& places) {
  return fmt::format("status = {}, body = {}", answer.status(), toml_of(places));
}

std::string with_words(const CallResult& answer, std::string_view words) {
  return fmt::format("status = {}, contains = {}", answer.status(), json_string(words));
}

std::string body_of(const CallResult& result) {
  return result.response ? std::string(trimmed(in_utf8(result.response)->body, " \t\r\n")) : "";
}

}  // namespace

std::string toml_of(const Places& places) {
  std::vector<std::string> members;
  for (const Place& place : places) {
    members.push_back(json_string(place.pointer) + " = " +
                      (place.json.starts_with('"') ? json_string(place.value) : place.json));
  }
  return fmt::format("{{ {} }}", fmt::join(members, ", "));
}

Setting answer_rule(Verb verb, const std::string& conditions, Meaning means, std::string why) {
  const std::string table = verb == Verb::post ? "create" : verb == Verb::lookup ? "lookup" : "delete";
  return {table + ".answers",
          {fmt::format("{{ {}, means = \"{}\" }}", conditions, name_of(means))},
          std::move(why)};
}

Conditions conditions_of_failure(const CallResult& answer, const CallResult& success) {
  if (!is_success(answer.status())) return std::nullopt;
  const Places places = places_in(answer);
  const Places good = places_in(success);
  for (const Place& place : places) {
    if (says_failure(place) && !has_place(good, place)) return with_body(answer, {place});
  }
  for (const Place& place : places) {
    const std::string member = error_member_of(place);
    if (member.empty()) continue;
    // With their punctuation, these words cannot come from a consumer's text that a success repeats.
    for (const std::string& words : {'"' + member + "\":", '"' + member + "\" :", '<' + member + '>',
                                     '<' + member + ' ', "</" + member + '>'}) {
      if (body_of(answer).find(words) != std::string::npos &&
          body_of(success).find(words) == std::string::npos)
        return with_words(answer, words);
    }
  }
  return std::nullopt;
}

Conditions conditions_of_duplicate(const CallResult& answer, const CallResult& success) {
  const std::string words = words_for_duplicate(body_of(answer));
  if (words.empty() || answer.status() > 500 || body_of(success).find(words) != std::string::npos)
    return std::nullopt;
  if (!is_success(answer.status())) return with_words(answer, words);
  // A success may repeat what the consumer wrote, so words alone do not tell a refusal from it.
  const Places places = places_in(answer);
  const auto failure = std::ranges::find_if(places, says_failure);
  if (failure == places.end()) return std::nullopt;
  return with_words(answer, words) + ", body = " + toml_of({*failure});
}

Conditions conditions_of_cause(const CallResult& answer, const std::vector<CallResult>& others,
                               std::string_view mark, const Places& sent) {
  for (const Place& place : places_in(answer)) {
    const auto has_it = [&](const CallResult& other) { return has_place(places_in(other), place); };
    const auto is_its_source = [&](const Place& field) {
      return field.value == place.value && field.name.find(place.name) != std::string::npos;
    };
    if (may_name_cause(place.name) && is_comparable(place) && place.value.find(mark) == std::string::npos &&
        std::ranges::none_of(others, has_it) && std::ranges::none_of(sent, is_its_source))
      return with_body(answer, {place});
  }
  return std::nullopt;
}

Conditions conditions_of_miss(const CallResult& miss, const CallResult& other_miss, const CallResult& hit) {
  const int status = miss.status();
  const bool may_be_a_miss =
      status == 200 || status == 204 || status == 400 || status == 404 || status == 410;
  if (!may_be_a_miss || other_miss.status() != status) return std::nullopt;
  if (status == 204) return "status = 204";
  // A web page or an empty body could be a gateway's.
  const std::string body = body_of(miss);
  Places places = places_in(miss);
  if (places.empty() && body != "{}" && body != "null") return std::nullopt;
  const Places again = places_in(other_miss);
  const Places found = places_in(hit);
  std::erase_if(places, [&](const Place& place) {
    // A time may stand still between two misses, so only emptiness and a message count.
    const bool is_telling = place.json == "{}" || place.json == "[]" || may_name_cause(place.name) ||
                            (place.value == "0" && std::ranges::count(usual_totals(miss), place.pointer) > 0);
    return !is_telling || !is_comparable(place) || !has_place(again, place) || has_place(found, place);
  });
  if (!places.empty()) return with_body(miss, places);
  if (body != body_of(other_miss) || body.size() > kLongestQuote || !is_utf8(body)) return std::nullopt;
  return fmt::format("status = {}, equals = {}", status, json_string(body));
}

}  // namespace order_proxy::probing

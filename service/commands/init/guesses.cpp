#include "commands/init/guesses.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace order_proxy::probing {
namespace {

/// FIELD stands for the name of the reference.
constexpr auto kSearches = std::to_array<std::string_view>({
    "FIELD={reference}",                 // Django, Feathers, json-server, Sails
    "$filter=FIELD eq '{reference}'",    // OData
    R"(where={"FIELD":"{reference}"})",  // Parse, Eve
    "FIELD=eq.{reference}",              // PostgREST
    "filter[FIELD]={reference}",         // JSON:API
    "filter[where][FIELD]={reference}",  // LoopBack
    R"(filter={"where":{"FIELD":"{reference}"}})",
    "filter[FIELD][_eq]={reference}",    // Directus
    "filters[FIELD][$eq]={reference}",   // Strapi
    "where[FIELD][equals]={reference}",  // Payload
    R"(filter=FIELD="{reference}")",     // PocketBase
});

/// The longer phrases come first, since a rule should match as little else as it can.
constexpr auto kWordsForDuplicate = std::to_array<std::string_view>(
    {"already exists", "exists already", "already been taken", "already in use", "must be unique",
     "unique constraint", "duplicate key", "duplicate entry", "duplicate value", "duplicate id", "not unique",
     "duplicate"});

}  // namespace

std::vector<std::string> usual_lookups(const Url& create_url, const std::vector<std::string>& fields) {
  constexpr std::string_view kField = "FIELD";
  std::vector<std::string> urls;
  for (const std::string& field : fields) {
    for (const std::string_view search : kSearches) {
      const std::string query =
          std::string(search).replace(search.find(kField), kField.size(), percent_encoded(field));
      urls.push_back(create_url.with_query(query).text());
    }
  }
  std::ranges::move(usual_paths(create_url, "{reference}"), std::back_inserter(urls));
  return urls;
}

std::vector<std::string> usual_paths(const Url& create_url, std::string_view placeholder) {
  std::string_view base = create_url.path;
  std::vector<std::string_view> shapes{"{}/{}", "{}/{}/", "{}({})", "{}('{}')"};
  if (base.ends_with('/')) std::swap(shapes[0], shapes[1]);
  if (base.ends_with(".json")) shapes.insert(shapes.begin(), "{}/{}.json");
  base = base.substr(0, base.ends_with(".json") ? base.rfind('.') : base.find_last_not_of('/') + 1);

  std::vector<std::string> urls;
  for (const std::string_view shape : shapes) {
    Url url = create_url;
    url.path = fmt::format(fmt::runtime(shape), base, placeholder);
    urls.push_back(url.text());
  }
  return urls;
}

std::optional<int> rank_as_id(std::string_view name) {
  const std::string word = ascii_lowered(std::string(trimmed(name, "_")));
  if (word == "id" || word == "objectid" || word == "pk") return 0;
  if (word.ends_with("id")) return word.starts_with("order") ? 1 : 2;
  const auto ends = [&](const char* ending) { return word.ends_with(ending); };
  return std::ranges::any_of(std::array{"number", "no", "nr", "key", "code"}, ends) ? std::optional(3)
                                                                                    : std::nullopt;
}

std::vector<AnswerRule> rules_for_duplicate(const CallResult& success, const CallResult& duplicate) {
  if (!duplicate.response || duplicate.meaning == Meaning::duplicate || duplicate.status() > 500) return {};
  // An answer such as {"success": false} comes with a 2xx, and for other refusals too.
  std::vector<PointedValue> failure;
  const std::vector<Place> good = places_in(success);
  for (const Place& place : places_in(duplicate)) {
    const auto same = std::ranges::find(good, place.pointer, &Place::pointer);
    const std::string name = ascii_lowered(place.name);
    if (is_success(duplicate.status()) && (name == "success" || name == "ok") && place.value == "false" &&
        same != good.end() && same->value == "true")
      failure = {{*JsonPointer::parse(place.pointer), "false"}};
  }

  std::vector<AnswerRule> rules;
  const std::string said = ascii_lowered(duplicate.response->body);
  const auto* const words = std::ranges::find_if(kWordsForDuplicate, [&](std::string_view phrase) {
    return said.find(phrase) != std::string::npos &&
           ascii_lowered(success.response->body).find(phrase) == std::string::npos;
  });
  // A success may repeat what the consumer wrote, so words alone do not tell a refusal from it.
  if (words != kWordsForDuplicate.end() && (!is_success(duplicate.status()) || !failure.empty())) {
    const std::string as_written = duplicate.response->body.substr(said.find(*words), words->size());
    rules.push_back({{duplicate.status()}, as_written, "", failure, Meaning::duplicate});
  }
  if (!failure.empty()) rules.push_back({{duplicate.status()}, "", "", failure, Meaning::rejected});
  return rules;
}

}  // namespace order_proxy::probing

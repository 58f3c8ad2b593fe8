#include "commands/init/guesses.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "util/http/headers.hpp"

namespace order_proxy::probing {
namespace {

/// A query. It has one `term` for each part of the reference, with the field's name for {0} and the part for
/// {1}.
struct Search {
  std::string_view term;
  std::string_view joint = "&";
  std::string_view whole = "{}";
};

constexpr auto kSearches = std::to_array<Search>({
    // Redmine. It takes the next search too, but then leaves out what is closed.
    {"f[]={0}&op[{0}]==&v[{0}][]={1}"},
    {"{0}={1}"},                              // Django, Feathers, json-server, Sails
    {"{0} eq '{1}'", " and ", "$filter={}"},  // OData
    {R"("{0}":"{1}")", ",", "where={{{}}}"},  // Parse, Eve
    {"{0}=eq.{1}"},                           // PostgREST
    {"filter[{0}]={1}"},                      // JSON:API
    {"filter[where][{0}]={1}"},               // LoopBack
    {R"("{0}":"{1}")", ",", R"(filter={{"where":{{{}}}}})"},
    {"filter[{0}][_eq]={1}"},                 // Directus
    {"filters[{0}][$eq]={1}"},                // Strapi
    {"where[{0}][equals]={1}"},               // Payload
    {R"({0}="{1}")", "%26%26", "filter={}"},  // PocketBase
});

// In these lists, a word stands for each spelling that differs from it only in letter case and punctuation.

constexpr std::string_view kIds = "id objectid pk";
constexpr std::string_view kWrappersOfIds = "result data value";
/// `count` is not among them, since it often counts the records of one page only.
constexpr std::string_view kTotals =
    "total totalcount totalitems totaldocs totalelements totalrecords totalresults totalrows totalsize "
    "odatacount xtotal xtotalcount xwptotal xpaginationtotalcount";
constexpr std::string_view kDeleted =
    "cancelled canceled deleted void voided archived removed inactive trash trashed";
constexpr std::string_view kFlagsOfDeletion =
    "deleted isdeleted cancelled iscancelled canceled archived isarchived";
constexpr std::string_view kFlagsOfLife = "active isactive enabled";
constexpr std::string_view kHarmless = "test istest testmode sandbox draft isdraft dryrun mode status state";
constexpr std::string_view kFlagsOfSuccess = "success ok";
constexpr std::string_view kOutcomes = "status result outcome";
constexpr std::string_view kFailures = "error fail failed failure nok";
constexpr std::string_view kErrors = "error errors fault exception";
constexpr std::string_view kCauses =
    "code errorcode error errors message msg detail reason title faultstring";

/// The longer phrases come first, since a rule should match as little else as it can.
constexpr auto kWordsForDuplicate = std::to_array<std::string_view>(
    {"already exists", "exists already", "already been taken", "already in use", "must be unique",
     "unique constraint", "duplicate key", "duplicate entry", "duplicate value", "duplicate id", "not unique",
     "duplicate"});

std::string word_of(std::string_view text) {
  std::string word = ascii_lowered(std::string(text));
  std::erase_if(word, [](unsigned char c) { return std::isalnum(c) == 0; });
  return word;
}

bool is_among(std::string_view words, std::string_view text) {
  return std::ranges::count(split(words, ' '), word_of(text)) > 0;
}

std::vector<std::string> placeholders_of(const Resource& resource) {
  const std::size_t parts = resource.shape.reference.size();
  if (parts == 1) return {"{reference}"};
  std::vector<std::string> placeholders(parts);
  for (std::size_t n = 0; n < parts; ++n) placeholders[n] = fmt::format("{{reference.{}}}", n + 1);
  return placeholders;
}

}  // namespace

Url collection_of(const Resource& resource) {
  Url url = resource.legacy_url;
  if (const std::size_t brace = url.path.find('{'); brace != std::string::npos)
    url.path.erase(url.path.find_last_of("/(", brace));
  if (url.query.find('{') != std::string::npos) url.query.clear();
  return url;
}

std::vector<std::string> usual_lookups(const Resource& resource,
                                       const std::vector<std::vector<std::string>>& namings) {
  const std::vector<std::string> placeholders = placeholders_of(resource);
  std::vector<std::string> urls;
  for (const std::vector<std::string>& fields : namings) {
    for (const Search& search : kSearches) {
      std::vector<std::string> terms(fields.size());
      for (std::size_t n = 0; n < fields.size(); ++n)
        terms[n] = fmt::format(fmt::runtime(search.term), percent_encoded(fields[n]), placeholders[n]);
      const std::string query =
          fmt::format(fmt::runtime(search.whole), fmt::to_string(fmt::join(terms, search.joint)));
      urls.push_back(collection_of(resource).with_query(query).text());
    }
  }
  std::ranges::move(usual_paths(resource, false), std::back_inserter(urls));
  return urls;
}

std::vector<std::string> usual_paths(const Resource& resource, bool is_by_id) {
  Url url = collection_of(resource);
  std::string base = url.path;
  std::vector<std::string> shapes{"{}/{}", "{}/{}/", "{}({})", "{}('{}')"};
  if (base.ends_with('/')) std::swap(shapes[0], shapes[1]);
  if (base.ends_with(".json") || base.ends_with(".xml")) {
    shapes.insert(shapes.begin(), "{}/{}" + base.substr(base.rfind('.')));
    base.erase(base.rfind('.'));
  }
  base.erase(base.find_last_not_of('/') + 1);

  std::vector<std::string> urls;
  if (!is_by_id && !resource.create_url.slots().empty()) urls.push_back(resource.create_url.source());
  const std::string order = is_by_id ? "{id}" : fmt::to_string(fmt::join(placeholders_of(resource), "/"));
  for (const std::string& shape : shapes) {
    url.path = fmt::format(fmt::runtime(shape), base, order);
    urls.push_back(url.text());
  }
  return urls;
}

std::optional<int> rank_as_id(std::string_view name) {
  const std::string word = word_of(name);
  if (is_among(kIds, word)) return 0;
  if (word.ends_with("id")) return word.starts_with("order") ? 1 : 2;
  const auto ends = [&](const char* ending) { return word.ends_with(ending); };
  if (std::ranges::any_of(std::array{"number", "no", "nr", "key", "code"}, ends)) return 3;
  return word.empty() || is_among(kWrappersOfIds, word) ? std::optional(4) : std::nullopt;
}

std::vector<std::string> usual_totals(const CallResult& list) {
  std::vector<std::string> totals;
  const Places places = places_in(list);
  // Django's `count` stands beside `next`, and a list with a next page is never taken for whole.
  const bool names_next_page = std::ranges::count(places, "/next", &Place::pointer) > 0;
  for (const Place& place : places) {
    if (!place.list && (is_among(kTotals, place.name) || (names_next_page && place.pointer == "/count")))
      totals.push_back(place.pointer);
  }
  for (const Header& header : list.response->headers) {
    if (is_among(kTotals, header.name)) totals.push_back(header.name);
  }
  return totals;
}

std::optional<Place> sign_of_deletion(const Record& before, const Record& after) {
  const Places old = places_in(before);
  for (const Place& place : places_in(after)) {
    const bool says_deleted = is_among(kDeleted, place.value) ||
                              (is_among(kFlagsOfDeletion, place.name) && is_among("true 1", place.value)) ||
                              (is_among(kFlagsOfLife, place.name) && is_among("false 0", place.value));
    if (says_deleted && !place.list && !has_place(old, place)) return place;
  }
  return std::nullopt;
}

bool may_mark_as_harmless(std::string_view name) {
  return is_among(kHarmless, name.substr(name.rfind('[') + 1));
}

bool says_failure(const Place& place) {
  return !place.list && ((is_among(kFlagsOfSuccess, place.name) && place.value == "false") ||
                         (is_among(kOutcomes, place.name) && is_among(kFailures, place.value)));
}

std::string error_member_of(const Place& place) {
  if (word_of(place.value).empty() || is_among("null false 0", place.value)) return "";
  for (const std::string_view step : split(place.column, '/')) {
    if (is_among(kErrors, step)) return std::string(step);
  }
  return "";
}

bool may_name_cause(std::string_view name) {
  return is_among(kCauses, name);
}

std::string words_for_duplicate(const std::string& body) {
  const std::string said = ascii_lowered(body);
  for (const std::string_view phrase : kWordsForDuplicate) {
    if (const std::size_t at = said.find(phrase); at != std::string::npos)
      return body.substr(at, phrase.size());
  }
  return "";
}

bool is_session(const Header& header) {
  return header.is("Cookie") || word_of(header.name).find("session") != std::string::npos ||
         ascii_lowered(header.value).starts_with("session ");
}

}  // namespace order_proxy::probing

#include <fmt/format.h>

#include <algorithm>

#include "commands/init/discovery.hpp"
#include "commands/init/guesses.hpp"
#include "core/protocol/reference.hpp"
#include "util/http/template.hpp"

namespace order_proxy::probing {
namespace {

// Ranks beyond those of `rank_as_id`.
constexpr int kRankOfTheReference = 9;
constexpr int kPenaltyIfNotInRecord = 10;

/// Values that differ between the canaries, and so may be their ids.
struct IdCandidate {
  Both<std::string> values;
  std::string name;
  std::optional<std::string> in_answer;  ///< A pointer into the answer to the POST.
  std::optional<std::string> in_record;  ///< A pointer into the lookup's record.
  int rank = 0;
};

/// Finds the id and the URL together, since the proof of an id is that a URL with it shows the canary.
class DeleteFinder {
 public:
  explicit DeleteFinder(Study& study) : study_(study) {}

  bool find() {
    const std::vector<IdCandidate> candidates = id_candidates();
    const bool is_given = draft_.is_given("delete-url") || draft_.is_given("no-delete");
    const auto leads_to_canary = [&](const IdCandidate& id) {
      if (!is_given) return id.values[0] != canaries_[0].reference.text && find_delete_url(&id);
      study_.assume(draft_);
      return prober_.policy().deletes_by_id && prober_.is_seen_at_delete_url(canaries_[0], id.values[0]);
    };
    const auto proven = std::ranges::find_if(candidates, leads_to_canary);
    const bool has_url = is_given || proven != candidates.end() || find_delete_url(nullptr);
    const IdCandidate* id = proven != candidates.end() ? &*proven
                            : candidates.empty()       ? nullptr
                                                       : candidates.data();
    adopt_id(id);
    study_.assume(draft_);

    if (!has_url) {
      return report_.wrong(
          "delete URL",
          "No usual URL shows the canary, so the proxy cannot delete, and no DELETE was sent. Give "
          "--delete-url, with {id} or {reference}. If the legacy cannot delete at all, see --no-delete.");
    }
    const bool is_only_a_guess =
        proven == candidates.end() && !draft_.is_given("legacy-id") && (id == nullptr || id->rank > 0);
    if (is_given && prober_.policy().deletes_by_id && is_only_a_guess)
      return report_.wrong(
          "id", creations_[0],
          "Nothing shows which value --delete-url takes for {id}, so no DELETE was sent. Give --legacy-id.");
    if (is_given) prober_.know(Prober::DeleteUrl::given);
    return true;
  }

 private:
  /// Adds the members of two JSON texts that could be ids, and notes where they stand.
  void add_candidates(std::vector<IdCandidate>& all, const Both<std::string>& json,
                      std::optional<std::string> IdCandidate::* where) const {
    const std::vector<Place> others = places_in(json[1]);
    for (const Place& place : places_in(json[0])) {
      const auto other = std::ranges::find(others, place.pointer, &Place::pointer);
      if (other == others.end() || other->value == place.value || protocol::flaw_of_reference(place.value))
        continue;
      const Both<std::string> values{place.value, other->value};
      auto known = std::ranges::find(all, values, &IdCandidate::values);
      if (known == all.end()) {
        // The reference itself is the last resort.
        const auto rank = place.value == canaries_[0].reference.text ? std::optional(kRankOfTheReference)
                                                                     : rank_as_id(place.name);
        if (!rank) continue;
        known = all.insert(all.end(), {.values = values, .name = place.name, .rank = *rank});
      }
      if (!((*known).*where)) (*known).*where = place.pointer;
    }
  }

  [[nodiscard]] std::string location_of(std::size_t n) const {
    const std::string* location = find_header(creations_.at(n).response->headers, "Location");
    return location != nullptr && creations_.at(n).meaning == Meaning::created ? *location : "";
  }

  [[nodiscard]] Both<std::string> ids_in_location() const {
    return {last_segment(location_of(0)), last_segment(location_of(1))};
  }

  [[nodiscard]] std::vector<IdCandidate> id_candidates() const {
    if (draft_.is_given("legacy-id") && !creations_[0].legacy_id.empty()) {
      std::vector<IdCandidate> given{{.values = {creations_[0].legacy_id, creations_[1].legacy_id}}};
      add_candidates(given, study_.records, &IdCandidate::in_record);
      given.resize(1);
      return given;
    }
    std::vector<IdCandidate> all;
    if (const Both<std::string> ids = ids_in_location(); ids[0] != ids[1])
      all.push_back({.values = ids, .rank = ids[0] == canaries_[0].reference.text ? kRankOfTheReference : 1});
    if (creations_[0].meaning == Meaning::created)
      add_candidates(all, {creations_[0].response->body, creations_[1].response->body},
                     &IdCandidate::in_answer);
    add_candidates(all, study_.records, &IdCandidate::in_record);
    // What the record does not show is more likely the id of a request than of an order.
    const bool has_records = !study_.records[0].empty();
    std::ranges::stable_sort(all, {}, [&](const IdCandidate& id) {
      return id.rank + (has_records && !id.in_record ? kPenaltyIfNotInRecord : 0);
    });
    return all;
  }

  /// The URLs that may lead to one order by its id, or by its reference if there is no candidate.
  [[nodiscard]] std::vector<std::string> delete_urls_to_try(const IdCandidate* id) const {
    const std::string placeholder = id != nullptr ? "{id}" : "{reference}";
    std::vector<std::string> urls = usual_paths(study_.create_url, placeholder);
    // Only its path is taken from Location, so that the credential goes to no other host.
    const std::string value = id != nullptr ? id->values[0] : canaries_[0].reference.text;
    std::string path = path_of(location_of(0));
    if (const std::size_t at = path.rfind(value); at != std::string::npos)
      urls.push_back(
          Url{study_.create_url.origin, path.replace(at, value.size(), placeholder), study_.create_url.query}
              .text());
    // On other legacies than PostgREST, a DELETE of the collection may ignore its filter and remove every
    // order.
    const Template lookup = draft_.config().only_resource().lookup_url;
    const bool is_path = lookup.holds(Template::Placeholder::reference, Template::Part::path);
    if (id == nullptr && (is_path || lookup.source().ends_with("=eq.{reference}")))
      urls.push_back(lookup.source());
    return urls;
  }

  bool find_delete_url(const IdCandidate* id) {
    for (const std::string& url : delete_urls_to_try(id)) {
      Config guess = draft_.config();
      guess.resources.front().delete_url = Template::of_url(url);
      prober_.use(guess);
      const auto shows_canary = [&](std::size_t n) {
        return prober_.is_seen_at_delete_url(canaries_.at(n), id != nullptr ? id->values.at(n) : "");
      };
      if (!shows_canary(0) || !shows_canary(1)) continue;
      draft_.set("delete-url", url,
                 "Removes an order that no consumer was told of. A GET of this URL showed the canary.");
      report_.ok("delete URL", url + " shows the canary");
      prober_.know(Prober::DeleteUrl::guessed);
      return true;
    }
    return false;
  }

  void adopt_id(const IdCandidate* id) {
    const bool is_in_location = id != nullptr && id->values == ids_in_location();
    if (id != nullptr && id->in_answer) {
      draft_.set("legacy-id", *id->in_answer,
                 "The order's id in the answer to a POST. A 2xx without it confirms nothing.");
    } else if (is_in_location) {
      draft_.set(
          "legacy-id", "/id",
          "The answer to a POST names the order's id in Location, which is read if the body has none here.");
    } else {
      draft_.set("legacy-id", "none", "The answer to a POST names no id.");
    }
    const std::optional<JsonPointer> in_answer =
        Draft(draft_).set("lookup-id", "/id").config().only_resource().dialect.id;
    const std::string in_record = id != nullptr ? id->in_record.value_or("none") : "none";
    if (!study_.records[0].empty() && in_record != (in_answer ? in_answer->text : "none"))
      draft_.set("lookup-id", in_record, "The order's id in a record that the lookup shows.");
    for (const std::size_t n : {0, 1}) {
      if (id != nullptr) prober_.note_id(canaries_.at(n), id->values.at(n));
    }
    report_.ok("id", id == nullptr
                         ? "the orders show no id"
                         : fmt::format("the canaries have the ids {}", fmt::join(id->values, " and ")));
  }

  Study& study_;
  Prober& prober_ = study_.bench.prober;
  Report& report_ = study_.bench.report;
  Draft& draft_ = study_.draft;
  const Both<Canary>& canaries_ = study_.canaries;
  const Both<CallResult>& creations_ = study_.creations;
};

}  // namespace

bool find_id_and_delete_url(Study& study) {
  return DeleteFinder(study).find();
}

}  // namespace order_proxy::probing

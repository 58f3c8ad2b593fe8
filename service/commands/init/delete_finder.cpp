#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "commands/init/discovery.hpp"
#include "commands/init/guesses.hpp"
#include "core/protocol/reference.hpp"

namespace order_proxy::probing {
namespace {

// Ranks beyond those of `rank_as_id`.
constexpr int kRankOfTheReference = 9;
constexpr int kPenaltyIfNotInRecord = 10;
constexpr int kNoRank = 100;

/// Values that differ between the canaries, and so may be their ids.
struct IdCandidate {
  Both<std::string> values;
  std::optional<std::string> in_answer;  ///< A pointer into the answer to the POST.
  std::optional<std::string> in_record;  ///< A pointer into the lookup's record.
  int rank = kNoRank;
};

/// Finds the id and the URL together, since the proof of an id is that a URL with it shows the canary.
class DeleteFinder {
 public:
  explicit DeleteFinder(Study& study) : study_(study) {}

  bool find() {
    if (const std::string& id = creation(0).legacy_id;
        draft_.is_given("legacy-id") && !id.empty() && id == creation(1).legacy_id) {
      for (const Placement& placed : study_.placed) prober_.note_id(placed.canary, "");
      return bench_.report.wrong(
          "id", creation(0),
          fmt::format("Both test orders have {} at --legacy-id, so that is not their id. Mend --legacy-id.",
                      id));
    }
    const std::vector<IdCandidate> candidates = id_candidates();
    const bool is_given = draft_.is_given("delete-url") || draft_.is_given("no-delete");
    const auto leads_to_canary = [&](const IdCandidate& id) {
      if (!is_given) return id.rank != kRankOfTheReference && find_delete_url(&id);
      return prober_.policy().deletes_by_id && is_shown(0, &id);
    };
    const auto proven = std::ranges::find_if(candidates, leads_to_canary);
    const bool has_url =
        is_given || proven != candidates.end() || find_delete_url(nullptr) ||
        bench_.mend_spelling("delete URL", canary(0), [&] { return find_delete_url(nullptr); });
    const IdCandidate* id = proven != candidates.end() ? &*proven
                            : candidates.empty()       ? nullptr
                                                       : candidates.data();
    bench_.assume(draft_);
    if (is_given && prober_.policy().deletes_by_id && proven == candidates.end() && !named_ids()) {
      return bench_.report.wrong("id", creation(0),
                                 "Nothing shows which value --delete-url takes for {id}, so no DELETE was "
                                 "sent. Give --legacy-id, or --lookup-id if only the lookup shows the id.");
    }
    adopt_id(id);
    if (is_given) prober_.know(Prober::DeleteUrl::given);
    return has_url ||
           bench_.report.wrong(
               "delete URL",
               "No usual URL shows the test order, so the proxy cannot delete, and no DELETE was sent. Give "
               "--delete-url, with {id} or {reference}. If the legacy cannot delete at all, see "
               "--no-delete." +
                   doubt_about_signs(canary(0)));
  }

 private:
  [[nodiscard]] const Canary& canary(std::size_t n) const { return study_.placed.at(n).canary; }
  [[nodiscard]] const CallResult& creation(std::size_t n) const { return study_.placed.at(n).creation; }
  [[nodiscard]] bool has_records() const { return !study_.records[0].text.empty(); }

  bool is_shown(std::size_t n, const IdCandidate* id) {
    const Target target{id != nullptr ? id->values.at(n) : "", study_.records.at(n).values};
    return prober_.shows_only(prober_.look_at_delete_url(canary(n), target), canary(n));
  }

  /// The reference itself is the last resort.
  [[nodiscard]] int rank_of(const std::string& value, std::optional<int> by_name) const {
    return canary(0).has_mark(value) ? kRankOfTheReference : by_name.value_or(kNoRank);
  }

  /// Adds the values that differ between two bodies, and notes where they stand.
  void add_candidates(std::vector<IdCandidate>& all, const Both<Places>& places,
                      std::optional<std::string> IdCandidate::* where) const {
    for (const Place& place : places[0]) {
      const auto other = std::ranges::find(places[1], place.pointer, &Place::pointer);
      if (other == places[1].end() || other->value == place.value || protocol::flaw_of_reference(place.value))
        continue;
      const Both<std::string> values{place.value, other->value};
      auto known = std::ranges::find(all, values, &IdCandidate::values);
      if (known == all.end()) known = all.insert(all.end(), {.values = values});
      const int rank = rank_of(place.value, rank_as_id(place.name));
      if (!((*known).*where) || rank < known->rank) (*known).*where = place.pointer;
      known->rank = std::min(known->rank, rank);
    }
  }

  [[nodiscard]] std::string location_of(std::size_t n) const {
    const std::string* location = find_header(creation(n).response->headers, "Location");
    return location != nullptr && creation(n).meaning == Meaning::created ? *location : "";
  }

  [[nodiscard]] Both<std::string> ids_in_location() const {
    return {last_segment(location_of(0)), last_segment(location_of(1))};
  }

  /// The ids that stand where the operator says.
  [[nodiscard]] std::optional<Both<std::string>> named_ids() const {
    if (draft_.is_given("legacy-id") && !creation(0).legacy_id.empty())
      return Both<std::string>{creation(0).legacy_id, creation(1).legacy_id};
    if (draft_.is_given("lookup-id") && !study_.records[0].id.empty())
      return Both<std::string>{study_.records[0].id, study_.records[1].id};
    return std::nullopt;
  }

  [[nodiscard]] std::vector<IdCandidate> id_candidates() const {
    const Both<Places> records{places_in(study_.records[0]), places_in(study_.records[1])};
    std::vector<IdCandidate> all;
    const auto named = named_ids();
    if (named) all.push_back({.values = *named, .rank = rank_of(named->front(), 0)});
    if (const Both<std::string> ids = ids_in_location(); ids[0] != ids[1])
      all.push_back({.values = ids, .rank = rank_of(ids[0], 1)});
    if (creation(0).meaning == Meaning::created)
      add_candidates(all, {places_in(creation(0)), places_in(creation(1))}, &IdCandidate::in_answer);
    add_candidates(all, records, &IdCandidate::in_record);
    if (named) all.resize(1);
    std::erase_if(all, [](const IdCandidate& id) { return id.rank == kNoRank; });
    // What the record does not show is more likely the id of a request than of an order.
    std::ranges::stable_sort(all, {}, [&](const IdCandidate& id) {
      return id.rank + (has_records() && !id.in_record ? kPenaltyIfNotInRecord : 0);
    });
    return all;
  }

  /// The URLs that may lead to one order by its id, or by its reference if there is no candidate.
  [[nodiscard]] std::vector<std::string> delete_urls_to_try(const IdCandidate* id) const {
    const Resource resource = draft_.resource();
    std::vector<std::string> urls = usual_paths(resource, id != nullptr);
    // Only its path is taken from Location, so that the credential goes to no other host.
    const std::string value = id != nullptr ? id->values[0] : canary(0).reference.text;
    Url located = collection_of(resource);
    located.path = path_of(location_of(0));
    if (const std::size_t at = located.path.rfind(value); at != std::string::npos) {
      located.path.replace(at, value.size(), id != nullptr ? "{id}" : "{reference}");
      urls.push_back(located.text());
    }
    // On other legacies than PostgREST, a DELETE of the collection may ignore its filter and remove every
    // order.
    const std::string& lookup = resource.lookup_url.source();
    if (id == nullptr && has_records() && resource.dialect.lookup_is_exact &&
        resource.dialect.lookup.method == "GET" &&
        (resource.policy.looks_up_by_path || lookup.find("=eq.{reference") != std::string::npos))
      urls.push_back(lookup);
    return urls;
  }

  bool find_delete_url(const IdCandidate* id) {
    // The prober may be trying a spelling that the draft does not have yet.
    Config guess = draft_.config();
    guess.resources.front() = prober_.resource();
    for (const std::string& url : delete_urls_to_try(id)) {
      guess.resources.front().delete_url = Template::of_url(url);
      prober_.use(guess);
      if (!is_shown(0, id) || !is_shown(1, id)) continue;
      draft_.set({"delete-url",
                  {url},
                  "Removes an order that no consumer was told of. A GET of this URL showed the test order."});
      bench_.report.ok("delete URL", url + " shows the test order");
      prober_.know(Prober::DeleteUrl::guessed);
      return true;
    }
    return false;
  }

  void adopt_id(const IdCandidate* id) {
    Setting in_answer{"legacy-id", {"none"}, "The answer to a POST names no id."};
    if (id != nullptr && id->in_answer) {
      in_answer = {"legacy-id",
                   {*id->in_answer},
                   "The order's id in the answer to a POST. A 2xx without it confirms nothing."};
    } else if (id != nullptr && id->values == ids_in_location()) {
      in_answer = {
          "legacy-id",
          {"/id"},
          "The answer to a POST names the order's id in Location, which is read if the body has none here."};
    }
    draft_.set(in_answer);
    const auto by_default = draft_.with({"lookup-id", {"/id"}}).resource().dialect.id;
    const std::string in_record = id != nullptr ? id->in_record.value_or("none") : "none";
    if (has_records() && in_record != (by_default ? by_default->text : "none"))
      draft_.set({"lookup-id", {in_record}, "The order's id in a record that the lookup shows."});
    bench_.assume(draft_);
    if (id == nullptr)
      return bench_.report.ok("id", "none was recognised. If orders have one, give --legacy-id");
    for (const std::size_t n : {0, 1}) prober_.note_id(canary(n), id->values.at(n));
    bench_.report.ok("id", fmt::format("the test orders have the ids {}", fmt::join(id->values, " and ")));
  }

  Study& study_;
  Bench& bench_ = study_.bench;
  Prober& prober_ = bench_.prober;
  Draft& draft_ = bench_.draft;
};

}  // namespace

bool find_id_and_delete_url(Study& study) {
  return DeleteFinder(study).find();
}

}  // namespace order_proxy::probing

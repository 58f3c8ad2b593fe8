#include "commands/init/discovery.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "commands/init/guesses.hpp"
#include "core/protocol/reference.hpp"
#include "util/http/template.hpp"

namespace order_proxy::probing {
namespace {

/// Something of each of the two canaries.
template <class T>
using Both = std::array<T, 2>;

/// Values that differ between the canaries, and so may be their ids.
struct IdCandidate {
  Both<std::string> values;
  std::string name;
  std::optional<std::string> in_answer;  ///< A pointer into the answer to the POST.
  std::optional<std::string> in_record;  ///< A pointer into the lookup's record.
  int rank = 0;
};

class Discovery {
 public:
  Discovery(const Bench& bench, Draft& draft)
      : bench_(bench),
        prober_(bench.prober),
        report_(bench.report),
        draft_(draft),
        create_url_(Url::parse(prober_.settings().legacy_url)),
        canaries_{bench.sample.canary(0), bench.sample.canary(1)} {}

  bool run() {
    if (!chosen_references_are_free() || !place_canaries()) return false;
    const bool has_lookup = draft_.is_given("no-lookup") || find_lookup();
    // Also without a lookup, so that the canaries can be removed.
    const bool can_delete = find_id_and_delete_url();
    if (!has_lookup || !can_delete || !learn_duplicate()) return false;
    return prober_.policy().no_delete ||
           (remove(bench_, "delete", canaries_[0]) && remove(bench_, "delete", canaries_[1]));
  }

 private:
  /// The names under which the sample and the answer have the reference.
  [[nodiscard]] std::vector<std::string> fields() const {
    const JsonPointer pointer = *JsonPointer::parse(prober_.settings().reference);
    std::vector<std::string> names{pointer.steps.back()};
    const auto add = [&](const std::string& name) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    };
    add(fmt::to_string(fmt::join(pointer.steps, ".")));
    for (const Place& place : places_in(creations_[0])) {
      if (place.value == canaries_[0].reference.text) add(place.name);
    }
    return names;
  }

  [[nodiscard]] std::vector<std::string> lookups_to_try() const {
    return draft_.is_given("lookup-url") ? std::vector{draft_.settings().lookup_url}
                                         : usual_lookups(create_url_, fields());
  }

  /// Has the prober work by a trial draft.
  void assume(Draft draft) { prober_.use(draft.settings()); }

  bool chosen_references_are_free() {
    for (const Canary& canary : canaries_) {
      for (const std::string& url : canary.is_random ? std::vector<std::string>{} : lookups_to_try()) {
        assume(Draft(draft_).set("lookup-url", url));
        const CallResult result = prober_.look_up(canary);
        if (is_success(result.status()) && shows_in_a_record(result, canary))
          return report_.wrong("lookup first", result, "This reference is in use. Choose another --canary.");
      }
    }
    return true;
  }

  static bool shows_in_a_record(const CallResult& result, const Canary& canary) {
    return std::ranges::count(places_in(result), canary.reference.text, &Place::value) > 0;
  }

  bool place_canaries() {
    // Until the id is found, any 2xx that is no web page counts as a success.
    Settings settings = draft_.settings();
    if (!draft_.is_given("legacy-id")) settings.dialect.id.reset();
    prober_.use(settings);
    for (const std::size_t n : {0, 1}) {
      const auto creation = place(bench_, "create", canaries_.at(n));
      if (!creation) return false;
      creations_.at(n) = *creation;
    }
    return true;
  }

  bool find_lookup() {
    const Instant give_up_at = std::chrono::steady_clock::now() + prober_.policy().deadline;
    for (;; std::this_thread::sleep_for(std::chrono::seconds{1})) {
      if (std::ranges::any_of(lookups_to_try(), [&](const std::string& url) { return try_lookup(url); }))
        return true;
      if (creations_[1].meaning != Meaning::accepted || std::chrono::steady_clock::now() > give_up_at) break;
    }
    return report_.wrong("lookup", telling_answer_,
                         ignores_filter_ ? "The legacy ignores the filter: its search shows orders that were "
                                           "not asked for, and no usual way of "
                                           "asking finds one order alone. If there is another way, give "
                                           "--lookup-url. If there is none, see --no-lookup."
                                         : "No lookup finds one canary, and nothing for a reference that is "
                                           "free. If the legacy has one, give it "
                                           "as --lookup-url, and describe under [lookup] how it answers a "
                                           "miss. If it has none, see --no-lookup.");
  }

  /// Tries each way of reading the answer that the canary's place in it suggests.
  bool try_lookup(const std::string& url) {
    Draft guess = draft_;
    guess.set("lookup-url", url, "Finds the order with a reference. It showed one canary and not the other.");
    assume(guess);
    const CallResult answer = prober_.look_up(canaries_[0]);
    const std::vector<Place> places = places_in(answer);
    if (!telling_answer_.response) telling_answer_ = answer;
    if (!is_success(answer.status())) return false;

    for (const Place& place : places) {
      if (place.value != canaries_[0].reference.text) continue;
      Draft reading = guess;
      if (place.list)
        reading.set("lookup-items", place.list->empty() ? "/" : *place.list,
                    place.list->empty() ? "The lookup's answer is itself the list of records."
                                        : "The list of records in the lookup's answer.");
      const std::string& pointer = place.list ? place.in_element : place.pointer;
      if (pointer.empty()) continue;
      if (pointer != prober_.settings().reference)
        reading.set("lookup-reference", pointer, "The reference in a record that the lookup shows.");
      if (adopt_if_it_filters(reading)) return true;
    }
    // A record may show only its id.
    if (!shows_in_a_record(answer, canaries_[0]) && adopt_if_it_filters(guess)) return true;
    const CallResult unasked = prober_.look_up(bench_.sample.random_canary());
    if (!ignores_filter_ && is_success(unasked.status()) &&
        std::ranges::any_of(places_in(unasked), [](const Place& place) { return place.list.has_value(); })) {
      ignores_filter_ = true;
      telling_answer_ = unasked;
    }
    return false;
  }

  bool adopt_if_it_filters(const Draft& reading) {
    assume(reading);
    Both<std::string> records;
    for (const std::size_t n : {0, 1}) {
      const CallResult seen = prober_.look_up(canaries_.at(n));
      if (seen.meaning != Meaning::found || seen.records.size() != 1 ||
          shows_in_a_record(seen, canaries_.at(1 - n)))
        return false;
      records.at(n) = seen.records[0].json;
    }
    if (const CallResult miss = prober_.look_up(bench_.sample.random_canary());
        miss.meaning != Meaning::absent) {
      if (!ignores_filter_) telling_answer_ = miss;
      return false;
    }
    draft_ = reading;
    records_ = records;
    report_.ok("lookup", prober_.settings().lookup_url + " finds one canary and not the other");
    return true;
  }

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
        const auto rank =
            place.value == canaries_[0].reference.text ? std::optional(9) : rank_as_id(place.name);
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
      add_candidates(given, records_, &IdCandidate::in_record);
      given.resize(1);
      return given;
    }
    std::vector<IdCandidate> all;
    if (const Both<std::string> ids = ids_in_location(); ids[0] != ids[1])
      all.push_back({.values = ids, .rank = ids[0] == canaries_[0].reference.text ? 9 : 1});
    if (creations_[0].meaning == Meaning::created)
      add_candidates(all, {creations_[0].response->body, creations_[1].response->body},
                     &IdCandidate::in_answer);
    add_candidates(all, records_, &IdCandidate::in_record);
    // What the record does not show is more likely the id of a request than of an order.
    const bool has_records = !records_[0].empty();
    std::ranges::stable_sort(
        all, {}, [&](const IdCandidate& id) { return id.rank + (has_records && !id.in_record ? 10 : 0); });
    return all;
  }

  /// The URLs that may lead to one order by its id, or by its reference if there is no candidate.
  [[nodiscard]] std::vector<std::string> delete_urls_to_try(const IdCandidate* id) const {
    const std::string placeholder = id != nullptr ? "{id}" : "{reference}";
    std::vector<std::string> urls = usual_paths(create_url_, placeholder);
    // Only its path is taken from Location, so that the credential goes to no other host.
    const std::string value = id != nullptr ? id->values[0] : canaries_[0].reference.text;
    std::string path = path_of(location_of(0));
    if (const std::size_t at = path.rfind(value); at != std::string::npos)
      urls.push_back(
          Url{create_url_.origin, path.replace(at, value.size(), placeholder), create_url_.query}.text());
    // On other legacies than PostgREST, a DELETE of the collection may ignore its filter and remove every
    // order.
    const std::string lookup = draft_.settings().lookup_url;
    const bool is_path =
        !lookup.empty() && Template::of_url(lookup).holds_in_path(Template::Placeholder::reference);
    if (id == nullptr && (is_path || lookup.ends_with("=eq.{reference}"))) urls.push_back(lookup);
    return urls;
  }

  bool find_delete_url(const IdCandidate* id) {
    for (const std::string& url : delete_urls_to_try(id)) {
      Settings guess = draft_.settings();
      guess.delete_url = url;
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
    const std::optional<JsonPointer> in_answer = Draft(draft_).set("lookup-id", "/id").settings().dialect.id;
    const std::string in_record = id != nullptr ? id->in_record.value_or("none") : "none";
    if (!records_[0].empty() && in_record != (in_answer ? in_answer->text : "none"))
      draft_.set("lookup-id", in_record, "The order's id in a record that the lookup shows.");
    for (const std::size_t n : {0, 1}) {
      if (id != nullptr) prober_.note_id(canaries_.at(n), id->values.at(n));
    }
    report_.ok("id", id == nullptr
                         ? "the orders show no id"
                         : fmt::format("the canaries have the ids {}", fmt::join(id->values, " and ")));
  }

  bool find_id_and_delete_url() {
    const std::vector<IdCandidate> candidates = id_candidates();
    const bool is_given = draft_.is_given("delete-url") || draft_.is_given("no-delete");
    const auto leads_to_canary = [&](const IdCandidate& id) {
      if (!is_given) return id.values[0] != canaries_[0].reference.text && find_delete_url(&id);
      assume(draft_);
      return prober_.policy().deletes_by_id && prober_.is_seen_at_delete_url(canaries_[0], id.values[0]);
    };
    const auto proven = std::ranges::find_if(candidates, leads_to_canary);
    const bool has_url = is_given || proven != candidates.end() || find_delete_url(nullptr);
    const IdCandidate* id = proven != candidates.end() ? &*proven
                            : candidates.empty()       ? nullptr
                                                       : candidates.data();
    adopt_id(id);
    assume(draft_);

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

  bool learn_duplicate() {
    const CallResult duplicate = prober_.create(canaries_[0]);
    const std::vector<AnswerRule> rules = rules_for_duplicate(creations_[0], duplicate);
    if (rules.empty()) return duplicate.meaning != Meaning::created || check_duplicate(bench_, duplicate);
    for (const AnswerRule& rule : rules) draft_.describe_create(rule);
    assume(draft_);
    report_.ok("duplicate",
               fmt::format("a duplicate gets {}{}", duplicate.status(),
                           rules[0].contains.empty() ? "" : " and \"" + rules[0].contains + "\""));
    return true;
  }

  const Bench& bench_;
  Prober& prober_;
  Report& report_;
  Draft& draft_;
  const Url create_url_;
  const Both<Canary> canaries_;
  Both<CallResult> creations_;
  Both<std::string> records_;  ///< As the lookup shows the canaries.
  CallResult telling_answer_;  ///< The one that best shows why no lookup was found.
  bool ignores_filter_ = false;
};

}  // namespace

bool discover(const Bench& bench, Draft& draft) {
  return Discovery(bench, draft).run();
}

}  // namespace order_proxy::probing

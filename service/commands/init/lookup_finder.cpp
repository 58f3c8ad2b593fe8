#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "commands/init/discovery.hpp"
#include "commands/init/guesses.hpp"

namespace order_proxy::probing {
namespace {

bool shows_in_a_record(const CallResult& result, const Canary& canary) {
  return std::ranges::count(places_in(result), canary.reference.text, &Place::value) > 0;
}

class LookupFinder {
 public:
  explicit LookupFinder(Study& study) : study_(study) {}

  bool chosen_references_are_free() {
    for (const Canary& canary : canaries_) {
      for (const std::string& url : canary.is_random ? std::vector<std::string>{} : lookups_to_try()) {
        study_.assume(Draft(draft_).set("lookup-url", url));
        const CallResult result = prober_.look_up(canary);
        if (is_success(result.status()) && shows_in_a_record(result, canary))
          return report_.wrong("lookup first", result, "This reference is in use. Choose another --canary.");
      }
    }
    return true;
  }

  bool find() {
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

 private:
  /// The names under which the sample and the answer have the reference.
  [[nodiscard]] std::vector<std::string> fields() const {
    const JsonPointer& pointer = prober_.resource().shape.reference.front();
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
    return draft_.is_given("lookup-url") ? std::vector{draft_.config().only_resource().lookup_url.source()}
                                         : usual_lookups(study_.create_url, fields());
  }

  /// Tries each way of reading the answer that the canary's place in it suggests.
  bool try_lookup(const std::string& url) {
    Draft guess = draft_;
    guess.set("lookup-url", url, "Finds the order with a reference. It showed one canary and not the other.");
    study_.assume(guess);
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
      if (pointer != prober_.resource().shape.reference.front().text)
        reading.set("lookup-reference", pointer, "The reference in a record that the lookup shows.");
      if (adopt_if_it_filters(reading)) return true;
    }
    // A record may show only its id.
    if (!shows_in_a_record(answer, canaries_[0]) && adopt_if_it_filters(guess)) return true;
    const CallResult unasked = prober_.look_up(study_.bench.sample.random_canary());
    if (!ignores_filter_ && is_success(unasked.status()) &&
        std::ranges::any_of(places_in(unasked), [](const Place& place) { return place.list.has_value(); })) {
      ignores_filter_ = true;
      telling_answer_ = unasked;
    }
    return false;
  }

  bool adopt_if_it_filters(const Draft& reading) {
    study_.assume(reading);
    Both<std::string> records;
    for (const std::size_t n : {0, 1}) {
      const CallResult seen = prober_.look_up(canaries_.at(n));
      if (seen.meaning != Meaning::found || seen.records.size() != 1 ||
          shows_in_a_record(seen, canaries_.at(1 - n)))
        return false;
      records.at(n) = seen.records[0].text;
    }
    if (const CallResult miss = prober_.look_up(study_.bench.sample.random_canary());
        miss.meaning != Meaning::absent) {
      if (!ignores_filter_) telling_answer_ = miss;
      return false;
    }
    draft_ = reading;
    study_.records = records;
    report_.ok("lookup", prober_.resource().lookup_url.source() + " finds one canary and not the other");
    return true;
  }

  Study& study_;
  Prober& prober_ = study_.bench.prober;
  Report& report_ = study_.bench.report;
  Draft& draft_ = study_.draft;
  const Both<Canary>& canaries_ = study_.canaries;
  const Both<CallResult>& creations_ = study_.creations;
  CallResult telling_answer_;  ///< The one that best shows why no lookup was found.
  bool ignores_filter_ = false;
};

}  // namespace

bool check_chosen_references(Study& study) {
  return LookupFinder(study).chosen_references_are_free();
}

bool find_lookup(Study& study) {
  return LookupFinder(study).find();
}

}  // namespace order_proxy::probing

#include <fmt/format.h>

#include <algorithm>

#include "commands/init/discovery.hpp"
#include "commands/init/trial.hpp"
#include "util/http/charset.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::probing {
namespace {

class LookupFinder {
 public:
  explicit LookupFinder(Study& study) : study_(study) {}

  bool find() {
    const Instant give_up_at =
        in(study_.placed[1].creation.meaning == Meaning::accepted ? bench_.policy().deadline : Duration{});
    const auto finds_a_filter = [&](const Draft& base) {
      return std::ranges::any_of(urls_, [&](const std::string& url) { return try_lookup(base, url, false); });
    };
    do {
      if (finds_a_filter(bench_.draft)) return true;
    } while (pause_before(give_up_at));
    for (const Setting& spelling : bench_.spellings_of(first_)) {
      if (!finds_a_filter(bench_.draft.with(spelling))) continue;
      bench_.report.ok("lookup", spelling.why);
      return true;
    }
    if (unfiltered_url_ && try_lookup(bench_.draft, *unfiltered_url_, true)) return true;
    bench_.assume(bench_.draft);
    if (!bench_.reports_error_in_success(study_.placed[0])) return report_best_guess();
    bench_.prober.doubt_latest_post(study_.placed[1].canary);
    return false;
  }

 private:
  /// How far a guess got. A later value is further.
  enum class Reach { no_answer, no_canary, no_filter, no_reading, no_miss };

  void note(Reach reach, const std::string& url, const CallResult& answer) {
    if (best_ && reach <= best_->reach) return;
    best_ = {reach, url, answer};
  }

  [[nodiscard]] std::string advice_for(Reach reach, bool is_given) const {
    switch (reach) {
      case Reach::no_answer:
      case Reach::no_canary: break;
      case Reach::no_filter:
        return "The legacy ignores the filter, and nothing shows that its list holds all orders. If there is "
               "another way to ask, give --lookup-url. If the list is never split into pages, set total = "
               "\"unpaged\" in [lookup]. Else see --no-lookup.";
      case Reach::no_reading:
        return "The answer mentions the test order, but not as one record. Give --lookup-items and "
               "--lookup-reference.";
      case Reach::no_miss:
        return "It finds one test order and not the other, but this is its answer for a free reference. "
               "Describe that answer as absent under [lookup].";
    }
    return fmt::format(
        "No lookup shows the test order, whose POST was answered with: {}. If that is an error, check the "
        "sample and --header. If the legacy has {} lookup, give it as --lookup-url. If it has none, see "
        "--no-lookup.{}",
        excerpt_of(study_.placed[0].creation), is_given ? "another" : "a", doubt_about_signs(first_));
  }

  bool report_best_guess() {
    const bool is_given = bench_.draft.is_given("lookup-url");
    return bench_.report.wrong(
        "lookup", best_->answer,
        fmt::format("{} {}. {}", is_given ? "The --lookup-url is" : "The best guess was", best_->url,
                    advice_for(best_->reach, is_given)));
  }

  /// The draft, with `lookup-items` and `lookup-reference` for an answer that has these `places`. Its record
  /// of the canary starts at the pointer `prefix`, and has the canary's mark at `hit`.
  [[nodiscard]] Draft reading_of(Draft draft, const Places& places, const Place& hit,
                                 const std::string& items, const std::string& prefix) const {
    if (!items.empty()) {
      draft.set({"lookup-items",
                 {items},
                 items == "/" ? "The lookup's answer is itself the list of records."
                              : "The list of records in the lookup's answer."});
    }
    std::vector<std::string> pointers;
    std::vector<std::string> usual;
    const std::vector<std::string_view> parts = first_.reference.parts();
    for (std::size_t n = 0; n < parts.size(); ++n) {
      const JsonPointer& own = bench_.prober.resource().shape.reference[n];
      const Place* shown = parts[n] == first_.mark ? &hit : nullptr;
      for (const Place& place : places) {
        const bool is_likelier =
            shown == nullptr || (shown != &hit && own.text.find(place.name) != std::string::npos);
        if (place.pointer.starts_with(prefix + "/") && folded(place.value) == folded(parts[n]) && is_likelier)
          shown = &place;
      }
      pointers.push_back(shown != nullptr ? shown->pointer.substr(prefix.size()) : own.text);
      usual.push_back(own.text);
    }
    if (pointers != usual)
      draft.set({"lookup-reference", pointers, "The reference in a record that the lookup shows."});
    return draft;
  }

  /// Each way of reading the answer that the canary's place in it suggests.
  [[nodiscard]] std::vector<Draft> readings_of(const Draft& guess, const CallResult& answer) const {
    std::vector<Draft> readings;
    const Places places = places_in(answer);
    // An id that equals a plain reference may spell another one differently, so the field itself goes first.
    Places hits = places;
    std::ranges::stable_partition(hits, [&](const Place& hit) { return hit.name == bench_.sample.field(); });
    for (const Place& hit : hits) {
      if (!first_.has_mark(hit.value) || (hit.list && hit.in_element.empty())) continue;
      if (hit.list) {
        const std::string element = hit.pointer.substr(0, hit.pointer.size() - hit.in_element.size());
        readings.push_back(reading_of(guess, places, hit, hit.list->empty() ? "/" : *hit.list, element));
        continue;
      }
      // XML does not say which element is repeated, so each above the reference is tried, but for the root.
      const std::string& path = hit.pointer;
      for (std::size_t end = path.rfind('/'); is_xml(answer.response->headers) && end > path.find('/', 1);
           end = path.rfind('/', end - 1))
        readings.push_back(reading_of(guess, places, hit, path.substr(0, end), path.substr(0, end)));
      readings.push_back(reading_of(guess, places, hit, "", ""));
    }
    // A record may show only its id.
    if (readings.empty()) readings.push_back(guess);
    return readings;
  }

  bool try_lookup(const Draft& base, const std::string& url, bool may_list_all) {
    const Draft guess = base.with(
        {"lookup-url",
         {url},
         may_list_all ? "Lists all orders. No usual way of asking for one of them worked."
                      : "Finds the order with a reference. It showed one test order and not the other."});
    bench_.assume(guess);
    const CallResult hit = bench_.prober.look_up(first_);
    note(is_success(hit.status()) ? Reach::no_canary : Reach::no_answer, url, hit);
    if (!mentions(hit, first_) && hit.meaning != Meaning::found) return false;
    if (!may_list_all && mentions(hit, study_.placed[1].canary)) {
      // Of the guesses that filter nothing, the plainest is kept.
      if (!unfiltered_url_ || (url.find('?') != std::string::npos && url.size() < unfiltered_url_->size()))
        unfiltered_url_ = url;
      return false;
    }

    const Both<CallResult> hits{hit, bench_.prober.look_up(study_.placed[1].canary)};
    const Both<CallResult> misses{bench_.prober.look_up(free_[0]), bench_.prober.look_up(free_[1])};
    std::vector<Draft> readings = readings_of(guess, hit);
    std::erase_if(readings, [&](const Draft& reading) { return !records_of(reading, hits); });
    if (readings.empty() && mentions(hit, first_)) note(Reach::no_reading, url, hit);
    // A reading that needs no further setting is the best.
    for (const Draft& reading : readings) {
      if (adopt(reading, hits, misses)) return true;
    }
    for (const Draft& reading : readings) {
      const auto setting = may_list_all ? total_for(reading, free_[0], misses[0]) : miss_rule(misses, hit);
      if (setting && adopt(reading.with(*setting), hits, misses)) return true;
      note(may_list_all ? Reach::no_filter : Reach::no_miss, url, misses[0]);
    }
    return false;
  }

  static std::optional<Setting> miss_rule(const Both<CallResult>& misses, const CallResult& hit) {
    // An answer that lists other orders is no miss, whatever it has in common with the next.
    const Places found = places_in(hit);
    const auto is_of_a_record = [&](const Place& place) {
      return place.list && std::ranges::count(found, place.column, &Place::column) > 0;
    };
    const Conditions conditions = conditions_of_miss(misses[0], misses[1], hit);
    if (!conditions || std::ranges::any_of(places_in(misses[0]), is_of_a_record)) return std::nullopt;
    return answer_rule(Verb::lookup, *conditions, Meaning::absent,
                       "The lookup's answer for a reference that no order has.");
  }

  /// The one record that each answer has of its canary, if it has.
  [[nodiscard]] std::optional<Both<Record>> records_of(const Draft& reading,
                                                       const Both<CallResult>& hits) const {
    Both<Record> records;
    for (const std::size_t n : {0, 1}) {
      const CallResult seen = reread(reading.config(), Verb::lookup, study_.placed.at(n).canary, hits.at(n));
      if (seen.meaning != Meaning::found || seen.records.size() != 1) return std::nullopt;
      records.at(n) = seen.records[0];
    }
    return records[0].text != records[1].text ? std::optional(records) : std::nullopt;
  }

  bool adopt(const Draft& reading, const Both<CallResult>& hits, const Both<CallResult>& misses) {
    const auto records = records_of(reading, hits);
    for (const std::size_t n : {0, 1}) {
      if (!records ||
          reread(reading.config(), Verb::lookup, free_.at(n), misses.at(n)).meaning != Meaning::absent)
        return false;
    }
    bench_.assume(bench_.draft = reading);
    study_.records = *records;
    bench_.report.ok("lookup", bench_.prober.resource().lookup_url.source() + " finds each test order");
    if (mentions(hits[0], study_.placed[1].canary)) {
      bench_.report.warn(
          "lookup",
          "The lookup lists other orders too. Once they no longer fit on one page, the proxy cannot "
          "tell that a reference is free, and places no more orders. Give a --lookup-url that filters.");
    }
    return true;
  }

  struct Best {
    Reach reach;
    std::string url;
    CallResult answer;  ///< The answer that shows why the guess got no further.
  };

  Study& study_;
  Bench& bench_ = study_.bench;
  const Canary& first_ = study_.placed[0].canary;
  const Both<Canary> free_{bench_.likely_free(), bench_.likely_free()};
  const std::vector<std::string> urls_ = bench_.lookups_to_try(study_.placed.data());
  std::optional<std::string> unfiltered_url_;
  std::optional<Best> best_;
};

}  // namespace

bool find_lookup(Study& study) {
  return LookupFinder(study).find();
}

}  // namespace order_proxy::probing

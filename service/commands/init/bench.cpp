#include "commands/init/bench.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "commands/init/guesses.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::probing {
namespace {

std::string_view why_not_created(const CallResult& result) {
  switch (result.meaning) {
    case Meaning::unsent: return "The legacy cannot be reached. Check --legacy-url.";
    case Meaning::unauthorized: return "The legacy refuses the client key. Check --header.";
    case Meaning::no_route: return "The legacy takes no orders at this URL. Check --legacy-url.";
    case Meaning::later: return "The legacy keeps asking for another try. Run this again later.";
    case Meaning::duplicate:
      return "The legacy has this order already, and it was left alone. If the reference is new, the unique "
             "field is another one: check --reference.";
    case Meaning::rejected:
      return "The legacy refuses the sample. If it minds the form of the reference, choose two with "
             "--canary.";
    default: break;
  }
  if (result.status() / 100 == 3)
    return "The proxy follows no redirect. Give --legacy-url the URL that this one leads to.";
  if (is_success(result.status())) {
    return "The answer has no usable id, so nothing shows that an order was made. Point --legacy-id at the "
           "id, or say --legacy-id none. If this is an error, check the sample, and describe the answer "
           "under [create].";
  }
  return "The legacy failed. Check the sample, and --legacy-url down to its last slash. Unless a lookup "
         "shows the test order, nothing says whose order a DELETE would hit, and none is sent.";
}

}  // namespace

std::string doubt_about_signs(const Canary& canary) {
  if (std::ranges::none_of(canary.mark, is_unusual)) return "";
  return fmt::format(
      " Or the legacy mishandles a character in \"{}\". Take it out of --reference-characters if it is "
      "there, and "
      "try a sample without it.",
      canary.mark);
}

Bench::Bench(Mode mode, Draft& settings, Sample order, Report& lines)
    : draft(settings),
      sample(std::move(order)),
      report(lines),
      prober(draft.config(), mode == Mode::init ? Prober::DeleteUrl::unknown : Prober::DeleteUrl::given),
      mode_(mode) {
  // A URL that was given for {reference} may take an id in truth, and a short number may be a real order's
  // id.
  const bool may_hit_an_id =
      sample.has_only_digits() && !policy().deletes_by_id && (!is_init() || draft.is_given("delete-url"));
  prefers_lookalikes_ = (sample.has_roomy_shape() && !may_hit_an_id) || !fits(sample.padded());
}

bool Bench::fits(const Canary& canary) const {
  return code_points(canary.mark).size() <= prober.resource().shape.reference_length;
}

void Bench::need(std::string_view step, const Setting& setting) {
  if (is_init() && !draft.is_given(setting.name)) {
    report.ok(step, setting.why);
  } else {
    report.wrong(step, setting.why + " " + setting.instruction());
  }
  assume(draft.set(setting));
}

void Bench::offer(std::string_view step, const Setting& setting) {
  if (is_init() && !draft.is_given(setting.name)) return need(step, setting);
  report.warn(step, setting.why + " " + setting.instruction());
}

CallResult Bench::describe(std::string_view step, Verb verb, const Canary& canary, const CallResult& answer,
                           const Conditions& conditions, Meaning means, const std::string& why) {
  if (!conditions || answer.meaning == means) return answer;
  const Setting rule = answer_rule(verb, *conditions, means, why);
  CallResult described = reread(draft.with(rule).config(), verb, canary, answer);
  if (described.meaning != means) return answer;
  // The proxy acts on these meanings, and would confirm, delete or forget the wrong thing.
  const bool misleads = takes_order(answer.meaning) || answer.meaning == Meaning::absent ||
                        (!policy().has_lookup && answer.meaning != Meaning::rejected);
  misleads ? need(step, rule) : offer(step, rule);
  return described;
}

CallResult Bench::describe_failure(std::string_view step, const Canary& canary, const CallResult& answer,
                                   const Conditions& failure) {
  return describe(
      step, Verb::post, canary, answer, failure, Meaning::rejected,
      fmt::format("The legacy refuses an order with a {} and an error in its body.", answer.status()));
}

std::vector<Setting> Bench::spellings_of(const Canary& canary) const {
  const std::string& text = canary.reference.text;
  const Dialect dialect = draft.resource().dialect;
  std::vector<Setting> spellings;
  for (const auto& [name, letter_case] :
       {std::pair{"lower", LetterCase::lower}, {"upper", LetterCase::upper}}) {
    if (dialect.letter_case == LetterCase::kept && in_case(text, letter_case) != text) {
      spellings.push_back({"lookup.case",
                           {fmt::format("\"{}\"", name)},
                           fmt::format("The legacy saves references in {} case.", name)});
    }
  }
  if (text.find_first_of("'\\") == std::string::npos) return spellings;
  if (!dialect.lookup.escapes_by_backslash)
    spellings.push_back({"lookup.escape", {R"("backslash")"}, "The lookup escapes by a backslash."});
  if (!dialect.removal.escapes_by_backslash)
    spellings.push_back({"delete.escape", {R"("backslash")"}, "The DELETE escapes by a backslash."});
  return spellings;
}

bool Bench::mend_spelling(std::string_view step, const Canary& canary, const std::function<bool()>& reaches) {
  for (const Setting& spelling : spellings_of(canary)) {
    assume(draft.with(spelling));
    if (!reaches()) continue;
    need(step, spelling);
    return true;
  }
  assume(draft);
  return false;
}

std::vector<std::string> Bench::lookups_to_try(const Placement* first) const {
  const Resource resource = draft.resource();
  if (!resource.policy.has_lookup) return {};
  if (draft.has("lookup-url")) return {resource.lookup_url.source()};
  // A field may go by its own name, by its path, or by the name that the answer to the POST has for it.
  std::vector<std::vector<std::string>> namings(3);
  const Places answer = first != nullptr ? places_in(first->creation) : Places{};
  for (const JsonPointer& pointer : resource.shape.reference) {
    const std::string& step = pointer.steps.back();
    const std::string name(trimmed(std::string_view(step).substr(step.rfind('[') + 1), "]@"));
    const auto echo = std::ranges::find_if(answer, [&](const Place& place) {
      return step == sample.field() && place.value == first->canary.mark;
    });
    namings[0].push_back(name);
    namings[1].push_back(fmt::to_string(fmt::join(pointer.steps, ".")));
    namings[2].push_back(echo != answer.end() ? echo->name : name);
  }
  if (namings[2] == namings[0]) namings.pop_back();
  if (namings[1] == namings[0]) namings.erase(namings.begin() + 1);
  return usual_lookups(resource, namings);
}

// This must work before it is known how to read the lookup's answers. A 404 at a guess proves nothing.
Bench::Use Bench::use_of(const Canary& canary) {
  const auto is_of_an_order = [&](const Place& place) { return place.list || place.name == sample.field(); };
  const bool is_guessing = !draft.has("lookup-url");
  Use use = Use::unknown;
  for (const std::string& url : lookups_to_try()) {
    if (is_guessing) assume(draft.with({"lookup-url", {url}}));
    const CallResult result = prober.look_up(canary);
    const Places places = places_in(result);
    if (!is_guessing && result.meaning == Meaning::absent) return Use::free;
    if (!is_success(result.status())) continue;
    if (mentions(result, canary) || (!is_guessing && result.meaning == Meaning::found)) {
      use = Use::taken;
      break;
    }
    const std::string excerpt = excerpt_of(result);
    const bool is_data = !places.empty() || result.status() == 204 || excerpt == "[]" || excerpt == "{}";
    if (is_data && std::ranges::none_of(places, is_of_an_order) && !conditions_of_failure(result))
      use = Use::free;
  }
  if (is_guessing) assume(draft);
  return use;
}

void Bench::avoid_unroutable_signs() {
  if (std::ranges::none_of(sample.mark(), is_unusual)) return;
  if (!policy().looks_up_by_path && !policy().deletes_by_path) return;
  sample.keeps_signs = false;
  const CallResult plain = prober.look_by_path(sample.padded());
  sample.keeps_signs = true;
  const CallResult punctuated = prober.look_by_path(sample.padded());
  if (plain.status() == 404 && punctuated.response)
    sample.keeps_signs = shape_of(punctuated) == shape_of(plain);
}

Canary Bench::likely_free() {
  constexpr int kTries = 30;
  for (int tries = 0; prefers_lookalikes_ && tries < kTries; ++tries) {
    Canary lookalike = sample.lookalike();
    const Use use = lookalike.mark == sample.mark() ? Use::taken : use_of(lookalike);
    if (use == Use::free || (use == Use::unknown && lookalike.is_unguessable)) return lookalike;
    if (use == Use::unknown) break;
  }
  return sample.padded();
}

Canary Bench::canary(std::size_t n) {
  if (n < sample.chosen().size()) return sample.chosen()[n];
  const Canary order = likely_free();
  const bool is_free = order.is_unguessable || (prober.lookup_has_found() && prober.misses(order));
  return is_free ? order : sample.padded();
}

std::optional<Placement> Bench::place(std::string_view step, std::size_t n) {
  const bool is_chosen = n < sample.chosen().size();
  Canary order = canary(n);
  if (is_chosen && use_of(order) == Use::taken) {
    report.wrong(step,
                 fmt::format("The reference {} is in use. Choose another --canary.", order.reference.text));
    return std::nullopt;
  }
  // Cut short by the legacy, a padded reference might be a real order's.
  if (!fits(order)) {
    report.wrong(step, "So short a reference may be a real order's. Choose two unused ones with --canary.");
    return std::nullopt;
  }
  CallResult creation = prober.create(order);
  const auto may_mind_the_form = [&] {
    return !success.response && !is_chosen &&
           (creation.meaning == Meaning::rejected || creation.status() == 500);
  };
  if (may_mind_the_form() && !sample.keeps_signs) {
    sample.keeps_signs = true;
    if (Canary other = canary(n); fits(other)) creation = prober.create(order = std::move(other));
  }
  if (may_mind_the_form()) {
    prefers_lookalikes_ = !prefers_lookalikes_;
    const Canary other = canary(n);
    if (other.mark.size() != order.mark.size()) creation = prober.create(order = other);
  }
  if (!takes_order(creation.meaning)) {
    if (!reports_error_in_success({order, creation})) report.wrong(step, creation, why_not_created(creation));
    return std::nullopt;
  }
  Placement placement{order, creation};
  // With a lookup, the caller finds out whether the order is there all the same.
  if (!policy().has_lookup && reports_error_in_success(placement)) return std::nullopt;
  if (!success.response) success = creation;
  if (!conditions_of_failure(creation))
    report.ok(step, fmt::format("{}: {}", order.reference.text, outcome_of(creation)));
  if (creation.ended - creation.started > policy().deadline)
    report.warn(step, "An order took longer than --deadline, so its consumer would have got a 504 first.");
  return placement;
}

bool Bench::reports_error_in_success(const Placement& placement) {
  if (!conditions_of_failure(placement.creation)) return false;
  report.wrong("create", fmt::format("The legacy answers {} with an error: {}", placement.creation.status(),
                                     excerpt_of(placement.creation)));
  report.say(
      "Check the sample and --header. If the legacy minds the form of the reference, choose two with "
      "--canary.");
  prober.doubt_latest_post(placement.canary);
  return true;
}

bool Bench::is_sure_refusal(const CallResult& answer, bool lookup_agrees) const {
  if (!is_success(answer.status())) return true;
  if (policy().has_lookup) return lookup_agrees;
  const auto& id = prober.resource().dialect.id;
  const auto is_id = [&](const Place& place) {
    return id && place.pointer == id->text && place.json != "null";
  };
  return !takes_order(answer.meaning) && find_header(answer.response->headers, "Location") == nullptr &&
         std::ranges::none_of(places_in(answer), is_id);
}

CallResult Bench::try_to_place(std::string_view step, const Canary& canary) {
  CallResult creation = prober.create(canary);
  const Conditions failure = conditions_of_failure(creation, success);
  if (!failure) return creation;
  const Meaning seen = prober.look_up(canary).meaning;
  if (seen == Meaning::found) return creation;
  prober.doubt_latest_post(canary);
  if (!is_sure_refusal(creation, seen == Meaning::absent)) return creation;
  if (!takes_order(creation.meaning) && creation.meaning != Meaning::unknown) return creation;
  return describe_failure(step, canary, creation, failure);
}

Prober::Removal Bench::try_to_remove(const Canary& canary) {
  Prober::Removal removal = prober.remove(canary);
  if (removal.sign_of_deletion) {
    need("delete", {"lookup.skip",
                    {toml_of({*removal.sign_of_deletion})},
                    fmt::format("The lookup still shows a deleted order, with {} at {}.",
                                removal.sign_of_deletion->json, removal.sign_of_deletion->pointer)});
    return prober.remove(canary);
  }
  // Another spelling of a short reference may be a real order's.
  if (removal.is_done() || !canary.is_unguessable || policy().deletes_by_id ||
      (removal.result.meaning != Meaning::absent && removal.result.status() != 400))
    return removal;
  Prober::Removal mended;
  return mend_spelling("delete", canary, [&] { return (mended = prober.remove(canary)).is_done(); })
             ? mended
             : removal;
}

bool Bench::remove(std::string_view step, const Canary& canary) {
  const Prober::Removal removal = try_to_remove(canary);
  const bool is_missed = removal.result.meaning == Meaning::absent || removal.result.status() == 400;
  return report.expect(step, removal.result, removal.is_done(),
                       removal.advice + (is_missed ? doubt_about_signs(canary) : ""));
}

}  // namespace order_proxy::probing

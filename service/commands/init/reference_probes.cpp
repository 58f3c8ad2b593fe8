#include "commands/init/reference_probes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <ranges>

#include "commands/init/places.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::probing {
namespace {

using Outcome = SignFinding::Outcome;

constexpr std::string_view kUsualSigns = "-_ '&+#%?:,ë/.";
/// Follows each sign. After `%`, it shows a legacy that decodes twice.
constexpr std::string_view kAfterSign = "41";

/// Each character of the text that is no ASCII letter or digit, once.
std::vector<std::string> signs_in(std::string_view text) {
  std::vector<std::string> signs;
  while (!text.empty()) {
    const auto continues = [](unsigned char byte) { return (byte & 0xC0U) == 0x80; };
    const std::string sign(text.begin(), std::find_if_not(text.begin() + 1, text.end(), continues));
    if (std::isalnum(static_cast<unsigned char>(sign[0])) == 0 && std::ranges::count(signs, sign) == 0)
      signs.push_back(sign);
    text.remove_prefix(sign.size());
  }
  return signs;
}

Canary renamed(Canary canary, std::string reference) {
  canary.reference.text = std::move(reference);
  return canary;
}

/// The status and the form of a body, without the values that differ from one answer to the next.
std::string shape_of(const CallResult& result) {
  const std::string* type = result.response ? find_header(result.response->headers, "Content-Type") : nullptr;
  std::string shape = fmt::format("{} {}", result.status(), type != nullptr ? *type : "");
  for (const Place& place : places_in(result)) shape += " " + place.pointer;
  return shape;
}

class ReferenceProbes {
 public:
  ReferenceProbes(const Bench& bench, Findings& findings)
      : bench_(bench), prober_(bench.prober), policy_(bench.prober.policy()), findings_(findings) {}

  void run() {
    if (findings_.holds_reference_in_path)
      plain_miss_ = shape_of(look_by_path(bench_.sample.random_canary()));
    measure_length();
    measure_signs();
  }

 private:
  CallResult look_by_path(const Canary& canary) {
    const bool may_get_delete_url = policy_.deletes_by_path && !policy_.deletes_by_id;
    if (may_get_delete_url && !policy_.looks_up_by_path) return prober_.look_at_delete_url(canary, "");
    return policy_.has_lookup ? prober_.look_up(canary) : CallResult{};
  }

  /// Why the calls about this free reference would not get through to the orders, if GETs can tell. A router
  /// that turns a path away says 404 too, but in other words than the legacy has for a missing order.
  std::optional<std::string> why_out_of_reach(const Canary& canary) {
    if (policy_.has_lookup) {
      const CallResult result = prober_.look_up(canary);
      if (result.meaning != Meaning::absent) return "its lookup gets " + outcome_of(result);
    }
    if (!findings_.holds_reference_in_path) return std::nullopt;
    const CallResult result = look_by_path(canary);
    if (shape_of(result) == plain_miss_) return std::nullopt;
    return fmt::format("its path gets a {} that is not the answer for a missing order", result.status());
  }

  [[nodiscard]] Canary canary_of_length(std::size_t length) const {
    const std::size_t stem = bench_.sample.random_canary().reference.text.size();
    return bench_.sample.random_canary(std::string(length - std::min(length, stem), 'X'));
  }

  void measure_length() {
    const std::size_t shortest = canary_of_length(0).reference.text.size();
    std::size_t length = prober_.resource().shape.reference_length;
    if (length <= shortest) return;
    if (why_out_of_reach(canary_of_length(length))) {
      const auto is_in_reach = [&](std::size_t size) { return !why_out_of_reach(canary_of_length(size)); };
      const auto sizes = std::views::iota(shortest + 1, length + 1);
      length = shortest + (std::ranges::partition_point(sizes, is_in_reach) - sizes.begin());
      findings_.longest_reference = length;
    }
    // A legacy may refuse the very long, and still cut what it lets in.
    while (length > shortest && !try_length(length)) length /= 2;
  }

  /// Returns whether the legacy took the order.
  bool try_length(std::size_t length) {
    const Canary canary = canary_of_length(length);
    const CallResult creation = prober_.create(canary);
    if (creation.meaning == Meaning::failed) prober_.remove(canary);
    if (!takes_order(creation.meaning)) return false;

    const Canary stored = renamed(canary, stored_reference(canary, creation));
    if (stored.reference != canary.reference) {
      findings_.longest_reference = stored.reference.text.size();
      prober_.note_cut(canary, stored.reference);
    }
    if (const Prober::Removal removal = prober_.remove(stored); !removal.is_done()) {
      bench_.report.wrong(
          "length", removal.result,
          fmt::format("An order with a reference of {} characters was placed, but could not be deleted. Set "
                      "--reference-length to the most that the legacy stores.",
                      length));
    }
    return true;
  }

  std::string stored_reference(const Canary& canary, const CallResult& creation) {
    const std::string& whole = canary.reference.text;
    const std::size_t shortest = canary_of_length(0).reference.text.size();
    const CallResult seen = policy_.has_lookup ? prober_.look_up_after(creation, canary) : CallResult{};
    if (seen.meaning == Meaning::found) return whole;
    for (const CallResult* answer : {&seen, &creation}) {
      for (const Place& place : places_in(*answer)) {
        if (place.value.size() >= shortest && place.value != whole && whole.starts_with(place.value))
          return place.value;
      }
    }
    for (std::size_t length = shortest; policy_.has_lookup && length < whole.size(); ++length) {
      if (prober_.look_up(renamed(canary, whole.substr(0, length))).meaning == Meaning::found)
        return whole.substr(0, length);
    }
    return whole;
  }

  /// Whether a path with a dot leads to the order whose reference ends before the dot.
  bool cuts_at_the_dot() {
    const Canary plain = bench_.sample.random_canary();
    const bool is_placed = prober_.create(plain).meaning == Meaning::created;
    const bool cuts =
        is_placed && std::ranges::any_of(std::array{".41", ".json"}, [&](const char* ending) {
          return is_success(look_by_path(renamed(plain, plain.reference.text + ending)).status());
        });
    if (is_placed) prober_.remove(plain);
    return cuts;
  }

  /// What can be said of a sign without placing an order that has it.
  std::optional<SignFinding> judge_from_afar(const std::string& sign) {
    if (auto why = why_out_of_reach(bench_.sample.random_canary(sign + std::string(kAfterSign))))
      return SignFinding{sign, Outcome::missed, std::move(*why)};
    if (!findings_.holds_reference_in_path) return std::nullopt;
    if (sign == "." && cuts_at_the_dot())
      return SignFinding{sign, Outcome::missed, "its path leads to another order"};
    const bool is_expected =
        !policy_.reference_characters ||
        (*policy_.reference_characters + bench_.sample.reference().text).find(sign) != std::string::npos;
    if (!policy_.has_lookup && !is_expected) return SignFinding{sign, Outcome::untried};
    return std::nullopt;
  }

  /// Places, finds and deletes one order whose reference holds all these signs.
  SignFinding try_signs(const std::vector<std::string>& signs) {
    std::string ending;
    for (const std::string& sign : signs) ending.append(sign).append(kAfterSign);
    const Canary canary = bench_.sample.random_canary(ending);
    const CallResult creation = prober_.create(canary);
    if (creation.meaning == Meaning::failed) prober_.remove(canary);
    if (!takes_order(creation.meaning)) return {signs[0], Outcome::refused};

    const CallResult seen = policy_.has_lookup ? prober_.look_up_after(creation, canary) : CallResult{};
    const Prober::Removal removal = prober_.remove(canary);
    if (policy_.has_lookup && seen.meaning != Meaning::found)
      return {signs[0], Outcome::missed, "the lookup of an order that exists gets " + outcome_of(seen), true};
    if (!removal.is_done())
      return {signs[0], Outcome::missed, "its DELETE ends with " + outcome_of(removal.result)};
    return {signs[0], Outcome::works};
  }

  void measure_signs() {
    const std::string all =
        bench_.sample.reference().text + policy_.reference_characters.value_or("") + std::string(kUsualSigns);
    std::vector<std::string> open;
    for (const std::string& sign : signs_in(all)) {
      if (auto finding = judge_from_afar(sign)) {
        findings_.signs.push_back(std::move(*finding));
      } else {
        open.push_back(sign);
      }
    }
    // The dot goes last, since routers take what follows the last dot for a format.
    std::ranges::stable_partition(open, [](const std::string& sign) { return sign != "."; });
    // Each canary is a real order, so one for all signs is tried first.
    const std::size_t length =
        canary_of_length(0).reference.text.size() + open.size() * (1 + kAfterSign.size());
    const bool all_work =
        open.size() > 1 &&
        length <= findings_.longest_reference.value_or(prober_.resource().shape.reference_length) &&
        try_signs(open).outcome == Outcome::works;
    for (const std::string& sign : open)
      findings_.signs.push_back(all_work ? SignFinding{sign, Outcome::works} : try_signs({sign}));
  }

  const Bench& bench_;
  Prober& prober_;
  const Policy& policy_;
  Findings& findings_;
  std::string plain_miss_;  ///< The shape of the answer for a missing order whose reference is plain.
};

}  // namespace

void measure_references(const Bench& bench, Findings& findings) {
  ReferenceProbes(bench, findings).run();
}

}  // namespace order_proxy::probing

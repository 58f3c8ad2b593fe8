#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <ranges>
#include <span>

#include "commands/init/reach_tester.hpp"
#include "commands/init/trial.hpp"
#include "core/protocol/reference.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::probing {
namespace {

/// The dot goes last, since routers take what follows the last dot for a format.
constexpr std::string_view kUsualSigns = "-_ '\"&+#%?:,;|\\ë/.";
/// More warnings about signs than this become one.
constexpr std::size_t kMostWarnings = 3;
/// `reference-characters` cannot be empty, and naming a digit adds nothing to what the proxy trusts.
constexpr std::string_view kNoSigns = "0";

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

/// What follows a separator must be no real order's reference or id. After `%`, 41 shows a legacy that
/// decodes twice.
std::string ending_with(std::span<const std::string> signs) {
  std::string ending;
  for (const std::string& sign : signs)
    ending += sign + (kSeparators.find(sign) != std::string::npos ? unguessable_digits() : "41");
  return ending;
}

class ReferenceProbes : ReachTester {
 public:
  ReferenceProbes(Bench& bench, const Canary& reached, bool id_is_reference)
      : ReachTester(bench, id_is_reference), reached_(reached.mark) {}

  void run() {
    // Without a DELETE every canary stays at the legacy, so only the likeliest fault is probed.
    if (policy().no_delete) return probe_case();
    if (!sample_.has_only_digits()) probe_length();
    probe_case();
    if (anchor_.mark.size() <= longest_) {
      const CallResult creation = bench_.try_to_place("characters", anchor_);
      has_anchor_ = takes_order(creation.meaning);
      if (has_anchor_) prober_.look_up_after(creation, anchor_);
    }
    probe_signs();
    credit_reached_signs();
    const bool rounds = probe_rounding();
    bench_.try_to_remove(anchor_);
    judge_signs(rounds);
  }

 private:
  void probe_case() {
    const Canary plain = bench_.canary(SIZE_MAX);
    std::string mixed = plain.mark;
    int letters = 0;
    for (char& c : mixed) {
      if (std::isalpha(static_cast<unsigned char>(c)) != 0)
        c = static_cast<char>(letters++ % 2 == 0 ? std::toupper(c) : std::tolower(c));
    }
    Outcome outcome = letters > 1 ? try_out("letter case", sample_.renamed(plain, mixed)) : Outcome{};
    std::string tried = letters > 1 ? mixed : "";
    if (!outcome.is_taken && anchor_.mark.size() + 2 <= longest_) {
      const Canary longer = sample_.padded("aB");
      outcome = try_out("letter case", longer);
      if (tried.empty()) tried = longer.mark;
    }
    if (!outcome.is_taken) {
      report_.ok("letter case", tried.empty() ? "not tried, since a reference has no room for letters"
                                              : "not tested, since the legacy did not take " + tried);
    } else if (!outcome.miss) {
      report_.ok("letter case", "a reference in mixed case is reached");
    } else {
      judge("letter case", "in mixed case", *outcome.miss, "Mend case in [lookup].");
    }
  }

  void probe_length() {
    const std::size_t shortest = anchor_.mark.size();
    const std::size_t allowed = prober_.resource().shape.reference_length;
    const auto of_length = [&](std::size_t length) {
      return sample_.padded(std::string(length - shortest, 'X'));
    };
    const auto is_in_reach = [&](std::size_t length) { return !miss_from_afar(of_length(length)); };
    // The other parts of the reference take some of the room.
    std::size_t length =
        std::min(allowed, protocol::kMaxReferenceBytes - (anchor_.reference.text.size() - shortest));
    if (length <= shortest) return;
    std::size_t longest = allowed;
    if (!is_in_reach(length)) {
      const auto lengths = std::views::iota(shortest + 1, length + 1);
      longest = length = shortest + (std::ranges::partition_point(lengths, is_in_reach) - lengths.begin());
    }
    // A legacy may refuse the very long, and still cut what it lets in.
    for (; length > shortest; length /= 2) {
      const Outcome outcome = try_out("length", of_length(length));
      if (!outcome.is_taken) continue;
      if (outcome.stored.size() < length) {
        longest = outcome.stored.size();
      } else if (outcome.miss) {
        report_.wrong("length",
                      fmt::format("A reference of {} characters is out of reach: {}. Set --reference-length "
                                  "to the most that the legacy stores.",
                                  length, outcome.miss->evidence));
      }
      break;
    }
    longest_ = longest;
    if (longest == allowed) return;
    bench_.need(
        "length",
        {"reference-length",
         {std::to_string(longest)},
         fmt::format(
             "A reference of more than {} characters is cut short or out of reach{}, so it gets 400.",
             longest,
             std::ranges::any_of(anchor_.mark, is_unusual) ? " if its last word is the long one" : "")});
  }

  /// Whether a path with a long number leads to the order of a number close by.
  bool probe_rounding() {
    if (!holds_path() || (policy().reference_characters && !has_long_number())) return false;
    const std::string number =
        has_long_number() ? sample_.padded().mark : "91" + unguessable_digits() + "00000";
    const Canary round = sample_.renamed(anchor_, number);
    if (!takes_order(bench_.try_to_place("long numbers", round).meaning)) return false;
    const Canary neighbour = sample_.renamed(round, number.substr(0, number.size() - 1) + "1");
    const bool rounds = is_success(prober_.look_by_path(neighbour).status());
    bench_.try_to_remove(round);
    if (rounds) {
      judge("long numbers", "of 16 digits or more", {Verb::remove, "its path leads to another order", true},
            policy().reference_characters
                ? ""
                : "Name the characters in --reference-characters, in place of 'any'.");
    }
    return rounds;
  }

  [[nodiscard]] bool has_long_number() const {
    return sample_.has_only_digits() && !protocol::is_addressable_in_path({sample_.mark()}, Policy{});
  }

  /// Each canary is a real order, so signs are tried together, and apart only if that fails.
  void try_signs(std::span<const std::string> signs) {
    const Canary canary = sample_.padded(ending_with(signs));
    const Outcome outcome =
        has_anchor_ && canary.mark.size() <= longest_ ? try_out("characters", canary) : Outcome{};
    if (signs.size() > 1 && (!outcome.is_taken || outcome.miss)) {
      // After a refusal the signs are halved. After a miss each is tried alone, since every canary that
      // holds the sign at fault may be left behind.
      const std::size_t step = outcome.miss ? 1 : (signs.size() + 1) / 2;
      for (std::size_t at = 0; at < signs.size(); at += step)
        try_signs(signs.subspan(at, std::min(step, signs.size() - at)));
      return;
    }
    if (outcome.miss) misses_.emplace_back(signs[0], *outcome.miss);
    for (const std::string& sign : signs) working_ += outcome.is_taken && !outcome.miss ? sign : "";
  }

  void probe_signs() {
    const std::string expected =
        sample_.mark() + reached_ + policy().reference_characters.value_or(std::string(kUsualSigns));
    std::vector<std::string> open;
    for (const std::string& sign : signs_in(std::string(kUsualSigns) + expected)) {
      if (sign == "/" && !anchor_.reference.text.ends_with(anchor_.mark)) continue;
      // These references start with the anchor's, so a legacy that cuts them at the sign shows the anchor.
      const Canary canary = sample_.extended(anchor_, ending_with({&sign, 1}));
      auto miss = miss_from_afar(canary);
      if (!miss && sign == ".") miss = miss_from_afar(sample_.extended(anchor_, ".json"));
      const auto is_in_reach = [&] { return !miss_from_afar(canary); };
      if (miss && (sign == "'" || sign == "\\") && bench_.mend_spelling("characters", canary, is_in_reach))
        miss.reset();
      if (miss) {
        misses_.emplace_back(sign, *miss);
      } else if (policy().has_lookup || !holds_path() || expected.find(sign) != std::string::npos) {
        open.push_back(sign);
      } else {
        // Without a lookup, a canary that the DELETE missed would be left behind.
        untried_ += sign;
      }
    }
    std::ranges::stable_partition(open, [](const std::string& sign) { return sign != "."; });
    if (!open.empty()) try_signs(open);
  }

  /// The signs of a canary that was found and deleted work, though the legacy may refuse them in other
  /// places. Only a miss that the proxy would not notice counts against them.
  void credit_reached_signs() {
    for (const std::string& sign : signs_in(reached_)) {
      std::erase_if(misses_, [&](const auto& miss) { return miss.first == sign && !miss.second.is_silent; });
      if (!is_missed(sign) && working_.find(sign) == std::string::npos) working_ += sign;
    }
  }

  [[nodiscard]] bool is_missed(const std::string& sign) const {
    return std::ranges::any_of(misses_, [&](const auto& miss) { return miss.first == sign; });
  }

  /// Whether the proxy trusts this call to reach the order of a reference with this sign.
  [[nodiscard]] bool is_trusted(Verb call, const std::string& sign, const Policy& settings) const {
    const bool is_by_path =
        puts_by_path_ || (call == Verb::lookup ? settings.looks_up_by_path : deletes_by_path_);
    if (is_by_path) return protocol::is_addressable_in_path({sign}, settings);
    return (call == Verb::remove && !settings.deletes_by_query) ||
           protocol::is_addressable_in_search({sign}, settings);
  }

  /// `remedy` is empty if the proxy does not trust the call with such a reference.
  void judge(std::string_view step, std::string_view kind, const Miss& miss, std::string_view remedy) {
    const std::string fact = fmt::format("A reference {} is out of reach: {}.", kind, miss.evidence);
    if (miss.is_silent && !remedy.empty()) {
      report_.wrong(
          step, fmt::format("{} The proxy would leave a ghost order, or delete another. {}", fact, remedy));
    } else {
      report_.warn(step, fact + " Such an order cannot be placed, or will be stuck if its answer is lost.");
    }
  }

  /// The value of `reference-characters` that trusts what works, and nothing that fails.
  [[nodiscard]] std::string characters_to_trust(bool rounds) const {
    const bool is_in_path = holds_path() || puts_by_path_;
    if (is_in_path && has_long_number() && !rounds && misses_.empty() && untried_.empty()) return "any";
    if (is_in_path && !working_.empty()) return working_;
    if (is_in_path && (is_missed("-") || is_missed("_"))) return std::string(kNoSigns);
    std::string signs = *Policy{}.reference_characters;
    for (const std::string& sign : signs_in(working_))
      signs += protocol::is_addressable_in_search({sign}, Policy{}) ? "" : sign;
    return signs;
  }

  void judge_misses() {
    Policy wary = policy();
    wary.reference_characters = "";
    std::vector<std::pair<std::string, Miss>> harmless;
    for (const auto& [sign, miss] : misses_) {
      if (!miss.is_silent || !is_trusted(miss.call, sign, policy())) {
        harmless.emplace_back(sign, miss);
        continue;
      }
      judge("characters", fmt::format("with \"{}\"", sign), miss,
            is_trusted(miss.call, sign, wary) ? "Mend --lookup-url, --delete-url, or escape in [lookup]."
                                              : "Take it out of --reference-characters.");
    }
    if (harmless.size() <= kMostWarnings) {
      for (const auto& [sign, miss] : harmless)
        judge("characters", fmt::format("with \"{}\"", sign), miss, "");
      return;
    }
    std::string signs;
    for (const auto& miss : harmless) signs += miss.first;
    auto [sign, example] = harmless.front();
    example.evidence = fmt::format("with \"{}\", for example, {}", sign, example.evidence);
    judge("characters", fmt::format("with any of \"{}\"", signs), example, "");
  }

  void judge_signs(bool rounds) {
    if (!working_.empty())
      report_.ok("characters", fmt::format("references with any of {} are reached", working_));
    const std::string trusted = characters_to_trust(rounds);
    if (bench_.is_init() && trusted != Policy{}.reference_characters) {
      bench_.assume(bench_.draft.set(
          {"reference-characters",
           {trusted},
           trusted == kNoSigns
               ? "No punctuation was seen to work. This setting cannot be empty, so it names a digit."
               : "The lookup and the DELETE were seen to reach references with these characters."}));
    }
    judge_misses();
    std::string stuck = untried_;
    for (const std::string& sign : signs_in(working_)) {
      const bool lookup_is_trusted = !policy().has_lookup || is_trusted(Verb::lookup, sign, policy());
      if (!lookup_is_trusted || !is_trusted(Verb::remove, sign, policy())) stuck += sign;
    }
    if (stuck.empty()) return;
    report_.warn(
        "characters",
        fmt::format("An order with any of {} in its reference will be stuck if its answer is lost. "
                    "To have the proxy trust them, add them to --reference-characters, and run check.",
                    stuck));
  }

  const std::string reached_;  ///< The mark of a canary that has been found and deleted.
  Report& report_ = bench_.report;
  const bool puts_by_path_ =
      prober_.resource().create_url.holds(Template::Placeholder::reference, Template::Part::path);
  bool has_anchor_ = false;
  std::size_t longest_ = prober_.resource().shape.reference_length;
  std::string working_;
  std::string untried_;
  std::vector<std::pair<std::string, Miss>> misses_;  ///< By sign.
};

}  // namespace

void probe_references(Bench& bench, const Canary& reached, bool id_is_reference) {
  ReferenceProbes(bench, reached, id_is_reference).run();
}

}  // namespace order_proxy::probing

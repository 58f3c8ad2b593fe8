#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace order_proxy {

using Duration = std::chrono::milliseconds;
/// Deadlines and windows run on this clock. It means nothing outside one process.
using Instant = std::chrono::steady_clock::time_point;
/// For the audit trail, the queue and retention. It may step, so no promise rests on it.
using WallTime = std::chrono::sys_time<Duration>;

inline constexpr Duration kForever = Duration::max();

/// A string that cannot be passed where another kind of string is meant.
template <class Tag>
struct Name {
  std::string text;
  auto operator<=>(const Name&) const = default;
};

/// The order's unique field, exactly as the consumer wrote it, or several fields joined by `/`. It is known
/// by its text alone.
struct Reference {
  std::string text;
  std::size_t joints = 0;  ///< How many of the first slashes join parts. Any others belong to the last part.

  /// Nothing if a part other than the last holds a slash: the text would then be another reference's.
  static std::optional<Reference> of_parts(const std::vector<std::string>& parts) {
    Reference reference{.joints = parts.size() - 1};
    for (std::size_t n = 0; n < reference.joints; ++n) {
      if (parts[n].find('/') != std::string::npos) return std::nullopt;
      reference.text += parts[n] + '/';
    }
    reference.text += parts.back();
    return reference;
  }
  /// Views of `text`.
  [[nodiscard]] std::vector<std::string_view> parts() const {
    std::vector<std::string_view> all{text};
    while (all.size() <= joints && all.back().find('/') != std::string::npos) {
      const std::string_view rest = all.back();
      all.back() = rest.substr(0, rest.find('/'));
      all.push_back(rest.substr(rest.find('/') + 1));
    }
    return all;
  }

  bool operator==(const Reference& other) const { return text == other.text; }
  auto operator<=>(const Reference& other) const { return text <=> other.text; }
};

/// A reference with letter case, accents and all else folded away that a database might ignore. The prefix of
/// its resource comes first.
using FenceName = Name<struct FenceTag>;
/// A keyed digest of the client key headers, or the name that a gateway gave. Empty for an import.
using ConsumerId = Name<struct ConsumerTag>;
/// A kind of thing that is placed at a legacy, such as `order` or `refund`. It starts with a small letter.
using ResourceName = Name<struct ResourceTag>;
/// The one resource of settings that name none, and of the ledgers of earlier releases.
inline const ResourceName kDefaultResource{"order"};

/// Key material or a password. It has no formatter, so it cannot reach a log by accident.
class Secret {
 public:
  Secret() = default;
  explicit Secret(std::string bytes) : bytes_(std::move(bytes)) {}
  [[nodiscard]] const std::string& reveal() const { return bytes_; }

 private:
  std::string bytes_;
};

using Digest = std::array<unsigned char, 16>;

/// Grows with time: the milliseconds since 1970, shifted left by `kOrderIdShift`, plus a counter.
using OrderId = std::int64_t;
inline constexpr int kOrderIdShift = 20;

constexpr OrderId first_order_id(WallTime time) {
  return time.time_since_epoch().count() << kOrderIdShift;
}

/// Every write of a fence draws a new random version, so a writer can recognise its own write.
using Version = std::int64_t;
inline constexpr Version kNeverWritten = 0;

/// An enum that is stored or shown specialises this with its names, in the order of its values.
template <class Enum>
inline constexpr std::array<std::string_view, 0> kNames{};

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return kNames<Enum>.at(static_cast<std::size_t>(value));
}

template <class Enum>
constexpr std::optional<Enum> named(std::string_view name) {
  const auto found = std::ranges::find(kNames<Enum>, name);
  if (found == kNames<Enum>.end()) return std::nullopt;
  return static_cast<Enum>(found - kNames<Enum>.begin());
}

constexpr char ascii_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

inline std::string ascii_lowered(std::string text) {
  std::ranges::transform(text, text.begin(), ascii_lower);
  return text;
}

constexpr bool same_but_for_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, ascii_lower, ascii_lower);
}

constexpr std::string_view trimmed(std::string_view text, std::string_view blanks = " \t") {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Joins lambdas into one visitor for `std::visit`.
template <class... Cases>
struct Match : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Match(Cases...) -> Match<Cases...>;

}  // namespace order_proxy

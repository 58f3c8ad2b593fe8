#include "util/json/canonical.hpp"

#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>
#include <array>
#include <utility>

#include "util/text/units.hpp"

namespace order_proxy {
namespace {

/// A longer container is replaced by its digest, so that nesting does not copy it once per level.
constexpr std::size_t kLongestInline = 512;
constexpr std::int64_t kLargestExponent = 1'000'000'000'000;

}  // namespace

class Canonical::Hash {
 public:
  Hash() { crypto_generichash_init(&state_, nullptr, 0, crypto_generichash_BYTES); }

  void add(std::string_view bytes) {
    crypto_generichash_update(&state_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  }
  std::array<unsigned char, crypto_generichash_BYTES> finish() {
    std::array<unsigned char, crypto_generichash_BYTES> digest{};
    crypto_generichash_final(&state_, digest.data(), digest.size());
    return digest;
  }

 private:
  crypto_generichash_state state_{};
};

// Room for an ordinary order, which then needs no further allocation.
Canonical::Canonical() {
  form_.reserve(2 * kLongestInline);
  containers_.reserve(8);
}

void Canonical::literal(char letter) {
  hash_long_array();
  form_ += letter;
}

// As significant digits and a power of ten: 10.50, 10.5 and 1.05e1 are all 105e-1.
void Canonical::number(std::string_view spelling) {
  hash_long_array();
  const std::size_t e = std::ranges::find(spelling, 'e', ascii_lower) - spelling.begin();
  const std::string_view mantissa = spelling.substr(0, e);
  const std::string_view power = e == spelling.size() ? "0" : spelling.substr(e + 1);
  const auto magnitude = e == spelling.size() ? std::optional<std::int64_t>(0)
                                              : parse_count(power.substr(power.find_first_not_of("+-")));
  if (!magnitude || *magnitude > kLargestExponent) {
    fmt::format_to(std::back_inserter(form_), "N{};", spelling);
    return;
  }

  std::string digits;
  std::ranges::copy_if(mantissa, std::back_inserter(digits), [](char c) { return c != '-' && c != '.'; });
  const std::size_t point = mantissa.find('.');
  const auto fraction =
      static_cast<std::int64_t>(point == std::string_view::npos ? 0 : mantissa.size() - point - 1);
  const auto trailing_zeros = static_cast<std::int64_t>(digits.size() - (digits.find_last_not_of('0') + 1));
  const std::string_view significant = trimmed(digits, "0");

  form_ += 'n';
  if (!significant.empty()) {
    if (mantissa.starts_with('-')) form_ += '-';
    form_ += significant;
    form_ += 'e';
    form_ += std::to_string((power.starts_with('-') ? -*magnitude : *magnitude) - fraction + trailing_zeros);
  }
  form_ += ';';
}

void Canonical::string(std::string_view text) {
  hash_long_array();
  const fmt::format_int size(text.size());
  form_ += 's';
  form_.append(size.data(), size.size());
  form_ += ':';
  form_ += text;
}

void Canonical::long_string(std::string_view text) {
  if (text.size() <= kLongestInline) return string(text);
  Hash hash;
  hash.add(text);
  const auto digest = hash.finish();
  literal('h');
  form_.append(digest.begin(), digest.end());
}

void Canonical::key(std::string_view name) {
  const std::size_t begin = form_.size();
  string(name);
  members_.push_back({static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(form_.size() - begin)});
}

void Canonical::open(char bracket) {
  hash_long_array();
  containers_.push_back({form_.size(), members_.size(), bracket == '['});
  form_ += bracket;
}

void Canonical::close(char bracket) {
  Container& container = containers_.back();
  if (members_.size() > container.first_member + 1) sort_members(container);
  members_.resize(container.first_member);
  form_ += bracket;
  if (container.hash || form_.size() - container.begin > kLongestInline) {
    move_to_hash(container);
    const auto digest = container.hash->finish();
    form_ += '#';
    form_.append(digest.begin(), digest.end());
  }
  containers_.pop_back();
}

// The elements of an array keep their order, so a long one need never be in memory as a whole.
void Canonical::hash_long_array() {
  if (containers_.empty()) return;
  Container& container = containers_.back();
  if (container.is_array && form_.size() - container.begin > kLongestInline) move_to_hash(container);
}

void Canonical::move_to_hash(Container& container) {
  if (!container.hash) container.hash = std::make_shared<Hash>();
  container.hash->add(std::string_view(form_).substr(container.begin));
  form_.resize(container.begin);
}

// Members of one name keep their order, since it decides which of them a parser takes.
void Canonical::sort_members(Container& object) {
  const auto first = members_.begin() + static_cast<std::ptrdiff_t>(object.first_member);
  for (auto member = first; member != members_.end(); ++member) {
    const auto next = std::next(member);
    member->size =
        (next != members_.end() ? next->begin : static_cast<std::uint32_t>(form_.size())) - member->begin;
  }
  const std::string_view form = form_;
  std::ranges::sort(first, members_.end(), {}, [&](const Member& member) {
    return std::pair{form.substr(member.begin, member.key_size), member.begin};
  });

  std::string sorted = "{";
  sorted.reserve(kLongestInline);
  if (form.size() - object.begin > kLongestInline) {
    object.hash = std::make_shared<Hash>();
    object.hash->add(std::exchange(sorted, ""));
  }
  for (auto member = first; member != members_.end(); ++member) {
    const std::string_view text = form.substr(member->begin, member->size);
    if (object.hash) {
      object.hash->add(text);
    } else {
      sorted += text;
    }
  }
  form_.resize(object.begin);
  form_ += sorted;
}

}  // namespace order_proxy

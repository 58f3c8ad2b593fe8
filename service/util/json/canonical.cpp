#include "util/json/canonical.hpp"

#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>
#include <array>
#include <span>

#include "util/text/units.hpp"

namespace order_proxy {
namespace {

/// A longer container is replaced by its digest, so that nesting does not copy it once per level.
constexpr std::size_t kLongestInline = 512;
constexpr std::int64_t kLargestExponent = 1'000'000'000'000;

}  // namespace

// As significant digits and a power of ten: 10.50, 10.5 and 1.05e1 are all 105e-1.
void Canonical::number(std::string_view spelling) {
  const std::size_t e = std::min(spelling.find_first_of("eE"), spelling.size());
  const std::string_view mantissa = spelling.substr(0, e);
  const std::string_view power = e == spelling.size() ? "0" : spelling.substr(e + 1);
  const auto magnitude = parse_count(power.substr(power.find_first_not_of("+-")));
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
  form_ += 's';
  form_ += std::to_string(text.size());
  form_ += ':';
  form_ += text;
}

void Canonical::key(std::string_view name) {
  const std::size_t begin = form_.size();
  string(name);
  members_.push_back({.begin = begin, .key_size = form_.size() - begin});
}

void Canonical::open(char bracket) {
  containers_.push_back({form_.size(), members_.size()});
  form_ += bracket;
}

void Canonical::close(char bracket) {
  const auto [begin, first_member] = containers_.back();
  containers_.pop_back();
  if (members_.size() > first_member + 1) sort_members(first_member);
  members_.resize(first_member);
  form_ += bracket;
  if (form_.size() - begin <= kLongestInline) return;

  std::array<unsigned char, crypto_generichash_BYTES> digest{};
  crypto_generichash(digest.data(), digest.size(), reinterpret_cast<const unsigned char*>(&form_[begin]),
                     form_.size() - begin, nullptr, 0);
  form_.resize(begin);
  form_ += '#';
  form_.append(digest.begin(), digest.end());
}

// Members of one name keep their order, since it decides which of them a parser takes.
void Canonical::sort_members(std::size_t first) {
  const std::span members = std::span(members_).subspan(first);
  const std::size_t begin = members.front().begin;
  for (std::size_t n = 0; n < members.size(); ++n) {
    members[n].size = (n + 1 < members.size() ? members[n + 1].begin : form_.size()) - members[n].begin;
  }
  const std::string_view form = form_;
  std::ranges::stable_sort(members, {},
                           [&](const Member& member) { return form.substr(member.begin, member.key_size); });

  std::string sorted;
  sorted.reserve(form.size() - begin);
  for (const Member& member : members) sorted += form.substr(member.begin, member.size);
  form_.replace(begin, sorted.size(), sorted);
}

}  // namespace order_proxy

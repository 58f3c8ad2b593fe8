#include "core/protocol/reference.hpp"

#include <algorithm>
#include <cctype>

#include "util/crypto/digest.hpp"
#include "util/http/url.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::protocol {
namespace {

/// A double holds every number of 15 digits, but not every one of 16.
constexpr std::size_t kFewestDigitsRounded = 16;
constexpr std::size_t kMostControls = 3;

bool has_control_character(std::string_view text) {
  unsigned char previous = 0;
  for (const unsigned char byte : text) {
    const bool is_c1 = previous == 0xC2 && byte >= 0x80 && byte <= 0x9F;  // U+0080 to U+009F in UTF-8
    if (byte < 0x20 || byte == 0x7F || is_c1) return true;
    previous = byte;
  }
  return false;
}

bool is_named(char32_t code, const Policy& policy) {
  return code_points(*policy.reference_characters).find(code) != std::u32string::npos;
}

bool is_safe_in_path(std::string_view text, const Policy& policy) {
  if (text.size() >= kFewestDigitsRounded && text.find_first_not_of("0123456789") == std::string_view::npos)
    return false;
  return std::ranges::all_of(code_points(text), [&](char32_t code) {
    return (code < 0x80 && std::isalnum(static_cast<int>(code)) != 0) || is_named(code, policy);
  });
}

}  // namespace

std::optional<std::string_view> flaw_of_reference(std::string_view text) {
  if (text.size() > kMaxReferenceBytes) return "is longer than 255 bytes";
  if (has_control_character(text)) return "holds a control character";
  if (trimmed(text).empty()) return "is empty or only spaces";
  if (text.starts_with('/') || text.ends_with('/')) return "starts or ends with a slash";
  if (has_dot_segment(text)) return "is or holds the path segment '.' or '..'";
  return std::nullopt;
}

std::optional<std::string_view> flaw_of_parts(const Reference& reference) {
  if (const auto flaw = flaw_of_reference(reference.text)) return flaw;
  const auto parts = reference.parts();
  if (parts.size() <= reference.joints) return "has too few parts: they are joined by '/'";
  if (std::ranges::any_of(parts, [](auto part) { return flaw_of_reference(part).has_value(); }))
    return "has an empty part";
  return std::nullopt;
}

bool is_addressable_in_path(const Reference& reference, const Policy& policy) {
  if (!policy.reference_characters) return true;
  if (reference.joints == 0 || policy.parts_in_paths.contains(0))
    return is_safe_in_path(reference.text, policy);
  std::size_t number = 0;
  for (const std::string_view part : reference.parts()) {
    if (policy.parts_in_paths.contains(++number) && !is_safe_in_path(part, policy)) return false;
  }
  return is_addressable_in_search(reference, policy);
}

bool is_addressable_in_search(const Reference& reference, const Policy& policy) {
  return !policy.reference_characters || std::ranges::all_of(code_points(reference.text), [&](char32_t code) {
    const bool is_risky = code < 0x80 ? std::u32string_view(U",;|\\").find(code) != std::u32string_view::npos
                                      : policy.changes_case;
    return !is_risky || is_named(code, policy);
  });
}

std::vector<QueryParameter> parameters_of(std::string_view query) {
  std::vector<QueryParameter> parameters;
  while (!query.empty()) {
    const std::string_view text = query.substr(0, query.find_first_of("&;"));
    query.remove_prefix(std::min(text.size() + 1, query.size()));
    if (text.empty()) continue;
    const std::size_t equals = text.find('=');
    parameters.push_back({.name = percent_decoded(text.substr(0, equals)),
                          .has_value = text.find_first_not_of('=', equals) != std::string_view::npos});
  }
  return parameters;
}

// The ledger keeps digests, since even a name may be a secret.
std::vector<Digest> query_names_of(const Order& order) {
  std::vector<Digest> names = order.progress.query_names;
  if (!names.empty() || !order.envelope) return names;
  for (const QueryParameter& parameter : parameters_of(order.envelope->query))
    names.push_back(plain_digest(parameter.name));
  return names;
}

bool may_have_other_tenant(const Order& order, const Policy& policy) {
  return std::ranges::any_of(query_names_of(order), [&](const Digest& name) {
    return std::ranges::count(policy.harmless_query, name, plain_digest) == 0;
  });
}

bool lookup_addresses(const Order& order, const Policy& policy) {
  const auto is_addressable = policy.looks_up_by_path ? is_addressable_in_path : is_addressable_in_search;
  return is_addressable(order.reference, policy) && !may_have_other_tenant(order, policy);
}

bool Control::is_shown_by(const CallResult& result) const {
  return std::ranges::any_of(result.records,
                             [&](const Record& one) { return !ids_differ(one.id, legacy_id); });
}

std::vector<Control> pick_controls(const std::vector<Order>& latest_confirmed, const Order& order,
                                   const Policy& policy) {
  std::vector<Control> controls;
  for (const Order& other : latest_confirmed) {
    if (other.id != order.id && other.progress.route == policy.route && lookup_addresses(other, policy))
      controls.push_back({other.reference, other.legacy_id});
    if (controls.size() == kMostControls) break;
  }
  return controls;
}

FenceName fence_of(const Reference& reference, const ResourceName& resource) {
  std::string name = fence_prefix(resource);
  if (reference.joints == 0) return {name + folded(reference.text)};
  for (const std::string_view part : reference.parts()) name += folded(part) + '/';
  name.pop_back();
  return {std::move(name)};
}

FenceName fence_of_order(const Order& order) {
  return fence_of(order.reference, order.resource);
}

std::string fence_prefix(const ResourceName& resource) {
  if (resource == kDefaultResource) return "";
  std::string prefix = resource.text + ':';
  for (char& c : prefix) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return prefix;
}

ResourceName resource_of(const FenceName& fence) {
  const std::string& name = fence.text;
  if (name.empty() || ascii_lower(name.front()) == name.front()) return kDefaultResource;
  return {ascii_lowered(name.substr(0, name.find(':')))};
}

}  // namespace order_proxy::protocol

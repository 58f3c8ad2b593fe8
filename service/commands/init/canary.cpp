#include "commands/init/canary.hpp"

#include <fmt/format.h>

#include <cctype>
#include <random>
#include <stdexcept>

#include "core/protocol/payload.hpp"
#include "core/protocol/reference.hpp"
#include "util/json/writer.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::check {
namespace {

constexpr int kMostPlacesTried = 1000;

/// Digits for a sample that has digits, since its legacy may take nothing else. Fifteen still fit a double.
std::string random_reference(const Reference& like) {
  std::random_device device;
  const auto number =
      std::uniform_int_distribution<std::int64_t>(100'000'000'000'000, 899'999'999'999'999)(device);
  const bool is_numeric = like.text.find_first_not_of("0123456789") == std::string::npos;
  if (is_numeric) return std::to_string(number);

  // The sample's punctuation is tried too: some servers answer 404 to every URL with an encoded slash.
  std::string reference = fmt::format("CHECK-{:012X}", number % (1L << 48));
  for (const char sign : like.text) {
    const bool is_plain = static_cast<signed char>(sign) < ' ' || std::isalnum(sign) != 0;
    if (!is_plain && reference.find(sign) == std::string::npos) reference += {sign, '0'};
  }
  return reference;
}

std::string as_in_json(std::string_view text) {
  const std::string quoted = json_string(text);
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace

Canary make_canary(const std::string& sample, const JsonPointer& pointer,
                   const std::optional<std::string>& chosen) {
  const auto read = read_payload(sample, pointer);
  if (const auto* bad = std::get_if<BadPayload>(&read)) {
    throw std::runtime_error("the proxy would refuse the sample: " + bad->reason);
  }
  const Reference& original = std::get<Payload>(read).reference;
  const Reference reference{chosen.value_or(random_reference(original))};
  if (const auto flaw = protocol::flaw_of_reference(reference.text))
    throw std::runtime_error(fmt::format("--canary {}", *flaw));

  // Other fields may hold the same text. The right place is the one at which the pointer then finds the new.
  const std::string old_text = as_in_json(original.text);
  std::size_t at = sample.find(old_text);
  for (int tries = 0; at != std::string::npos && tries < kMostPlacesTried;
       ++tries, at = sample.find(old_text, at + 1)) {
    std::string body = std::string(sample).replace(at, old_text.size(), as_in_json(reference.text));
    const auto changed = read_payload(body, pointer);
    if (const auto* payload = std::get_if<Payload>(&changed);
        payload != nullptr && payload->reference == reference) {
      return {reference, std::make_shared<const std::string>(std::move(body)), !chosen};
    }
  }
  throw std::runtime_error(
      fmt::format("cannot put '{}' at {} in the sample: give it a plain string there, such as \"SAMPLE\"",
                  printable(reference.text), pointer.text));
}

}  // namespace order_proxy::check

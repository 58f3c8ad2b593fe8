#include "commands/init/canary.hpp"

#include <fmt/format.h>

#include <random>
#include <stdexcept>

#include "core/protocol/payload.hpp"
#include "core/protocol/reference.hpp"
#include "util/json/value.hpp"
#include "util/json/writer.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::probing {

Sample::Sample(std::string body, JsonPointer pointer, std::shared_ptr<const Envelope> envelope,
               const std::vector<std::string>& chosen)
    : body_(std::move(body)), pointer_(std::move(pointer)), envelope_(std::move(envelope)) {
  const auto read = read_payload(body_, {.reference = {pointer_}});
  if (const auto* bad = std::get_if<BadPayload>(&read))
    throw std::runtime_error("the proxy would refuse the sample: " + bad->reason);
  reference_ = std::get<Payload>(read).reference;
  for (const std::string& reference : chosen) {
    if (const auto flaw = protocol::flaw_of_reference(reference))
      throw std::runtime_error(fmt::format("--canary {}", *flaw));
    chosen_.push_back(under(reference, false));
  }
}

bool Sample::is_numeric() const {
  return reference_.text.find_first_not_of("0123456789") == std::string::npos;
}

Canary Sample::canary(std::size_t place) const {
  return place < chosen_.size() ? chosen_[place] : random_canary();
}

Canary Sample::random_canary(std::string_view ending) const {
  // Fifteen digits still fit a double.
  std::random_device device;
  const auto number =
      std::uniform_int_distribution<std::int64_t>(100'000'000'000'000, 899'999'999'999'999)(device);
  const std::string stem =
      is_numeric() ? std::to_string(number) : fmt::format("CHECK{:010X}", number % (1L << 40));
  return under(stem + std::string(ending), true);
}

Canary Sample::under(const std::string& reference, bool is_random) const {
  const std::string_view old = JsonValue::parse(body_).value().at(pointer_).value().text();
  std::string body = body_;
  body.replace(old.data() - body_.data(), old.size(),
               old.starts_with('"') ? json_string(reference) : reference);
  const auto read = read_payload(body, {.reference = {pointer_}});
  if (const auto* payload = std::get_if<Payload>(&read);
      payload == nullptr || payload->reference.text != reference) {
    throw std::runtime_error(
        fmt::format("cannot put '{}' at {} in the sample: give it a plain string there, such as \"SAMPLE\"",
                    printable(reference), pointer_.text));
  }
  return {{reference}, std::make_shared<const std::string>(std::move(body)), envelope_, is_random};
}

}  // namespace order_proxy::probing

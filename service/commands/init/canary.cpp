#include "commands/init/canary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <random>
#include <stdexcept>
#include <utility>

#include "commands/init/guesses.hpp"
#include "core/protocol/payload.hpp"
#include "util/document/node.hpp"
#include "util/json/writer.hpp"

namespace order_proxy::probing {
namespace {

/// So many random characters make a reference that no other order has.
constexpr std::size_t kUnguessable = 9;
/// With fewer random characters than this, a real order is likely to have the reference, now or soon.
constexpr std::size_t kRoomy = 5;
constexpr std::string_view kDigits = "0123456789";

char random_from(char first, char last) {
  std::random_device device;
  return static_cast<char>(std::uniform_int_distribution<int>(first, last)(device));
}

/// Where the text has digits, or letters if it has no digit.
std::vector<std::size_t> free_positions(std::string_view text) {
  std::vector<std::size_t> digits;
  std::vector<std::size_t> letters;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (std::isdigit(static_cast<unsigned char>(text[at])) != 0) digits.push_back(at);
    if (std::isalpha(static_cast<unsigned char>(text[at])) != 0) letters.push_back(at);
  }
  return digits.empty() ? letters : digits;
}

std::string scrambled(std::string text) {
  const std::vector<std::size_t> positions = free_positions(text);
  for (const std::size_t at : positions) {
    char& c = text[at];
    if (c > '9') {
      c = c < 'a' ? random_from('A', 'Z') : random_from('a', 'z');
    } else if (at != positions.front()) {
      c = random_from('0', '9');
    } else if (positions.size() <= kUnguessable) {
      // Real references count upwards, so high numbers are the last to be used. A longer number keeps its
      // first digit, so that it still fits the legacy's integers.
      c = random_from(positions.size() < kRoomy ? '1' : '9', '9');
    }
  }
  // This number lies above 2^53, and yet a router that rounds it to a double leaves it as it is.
  if (is_number(text) && text.size() >= 16)
    text = fmt::format("{:0<{}}", "91" + text.substr(2, 6), text.size());
  return text;
}

std::string made_unguessable(std::string text, bool needs_digits) {
  if (free_positions(text).empty() || (needs_digits && text.find_first_of(kDigits) == std::string::npos))
    text += '0';
  const std::vector<std::size_t> positions = free_positions(text);
  text.insert(positions.back(), kUnguessable - std::min(kUnguessable, positions.size()),
              text[positions.back()]);
  return scrambled(text);
}

}  // namespace

bool is_unusual(unsigned char c) {
  return std::isalnum(c) == 0 && c != '-' && c != '_';
}

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of(kDigits) == std::string::npos;
}

std::string unguessable_digits() {
  return scrambled(std::string(kUnguessable, '0'));
}

Sample::Sample(std::string body, OrderShape shape, std::shared_ptr<const Envelope> envelope,
               const std::vector<std::string>& chosen)
    : body_(std::move(body)), shape_(std::move(shape)), envelope_(std::move(envelope)) {
  // In a form, the line break at the end of the file would be part of the last field.
  if (shape_.format == BodyFormat::form) body_.erase(body_.find_last_not_of("\r\n") + 1);
  const auto parts_in = [&](const std::string& order, std::string_view what) {
    const auto read = read_payload(order, shape_);
    if (const auto* bad = std::get_if<BadPayload>(&read))
      throw std::runtime_error(fmt::format("the proxy would refuse {}: {}", what, bad->reason));
    const auto parts = std::get<Payload>(read).reference.parts();
    return std::vector<std::string>(parts.begin(), parts.end());
  };
  parts_ = parts_in(body_, "the sample");
  varied_ = parts_.size() - 1;
  for (std::size_t n = 0; n < parts_.size(); ++n) {
    if (parts_[n].find_first_of(kDigits) != std::string::npos) varied_ = n;
  }
  for (const std::string& text : chosen) {
    const Reference reference{text, parts_.size() - 1};
    const auto parts = reference.parts();
    if (parts.size() != parts_.size())
      throw std::runtime_error(fmt::format("--canary needs {} parts, with / between them", parts_.size()));
    chosen_.push_back(under({parts.begin(), parts.end()}, false));
    parts_in(*chosen_.back().body, "--canary " + printable(text));
  }
}

bool Sample::has_roomy_shape() const {
  return free_positions(mark()).size() >= kRoomy && std::ranges::none_of(mark(), is_unusual);
}

Canary Sample::lookalike() const {
  return renamed(under(parts_, free_positions(mark()).size() >= kUnguessable), scrambled(mark()));
}

Canary Sample::padded(std::string_view ending) const {
  std::string model = mark();
  if (!keeps_signs) std::erase_if(model, is_unusual);
  if (std::ranges::all_of(model, is_unusual)) model.insert(0, "0");
  const bool has_digits = model.find_first_of(kDigits) != std::string::npos;
  std::string text;
  bool may_stand_alone = true;
  for (auto at = model.begin(); at != model.end();) {
    if (is_unusual(*at)) {
      may_stand_alone |= kSeparators.find(*at) != std::string::npos;
      text += *at++;
      continue;
    }
    const auto end = std::find_if(at, model.end(), is_unusual);
    const std::string piece(std::exchange(at, end), end);
    text += std::exchange(may_stand_alone, false) ? made_unguessable(piece, has_digits) : piece;
  }
  return extended(renamed(under(parts_, true), text), ending);
}

Canary Sample::extended(const Canary& canary, std::string_view ending) const {
  const auto closes = [](unsigned char c) { return c < 0x80 && is_unusual(c); };
  std::string text = canary.mark;
  std::size_t end = text.size();
  while (end > 0 && closes(text[end - 1])) --end;
  return renamed(canary, text.insert(end, ending));
}

Canary Sample::renamed(Canary canary, const std::string& mark) const {
  const auto old = canary.reference.parts();
  std::vector<std::string> parts(old.begin(), old.end());
  parts.at(varied_) = mark;
  Canary other = under(parts, canary.is_unguessable);
  other.envelope = std::move(canary.envelope);
  return other;
}

std::optional<Canary> Sample::spoilt(Canary canary) const {
  const std::string& pointer = shape_.reference[varied_].text;
  const std::string parent = pointer.substr(0, pointer.rfind('/') + 1);
  std::string body = *canary.body;
  constexpr int kMostFields = 20;
  int spoilt_fields = 0;
  for (const Place& place : places_in(*canary.body, shape_.format)) {
    const JsonPointer at = *JsonPointer::parse(place.pointer);
    const auto node = Node::parse(body, shape_.format)->at(at);
    if (!place.pointer.starts_with(parent) || !node || !node->text() || may_mark_as_harmless(place.name) ||
        std::ranges::count(shape_.reference, at) > 0 ||
        std::ranges::count(shape_.only, at, &PointedValue::pointer) > 0)
      continue;
    body = with_text(body, at, is_number(place.value) ? "invalid" : "");
    if (++spoilt_fields == kMostFields) break;
  }
  if (body == *canary.body) return std::nullopt;
  canary.body = std::make_shared<const std::string>(std::move(body));
  return canary;
}

Canary Sample::under(const std::vector<std::string>& parts, bool is_unguessable) const {
  std::string body = body_;
  for (std::size_t n = 0; n < parts.size(); ++n) {
    if (parts[n] != parts_[n]) body = with_text(body, shape_.reference[n], parts[n]);
  }
  return {.reference = {fmt::to_string(fmt::join(parts, "/")), parts.size() - 1},
          .mark = parts[varied_],
          .body = std::make_shared<const std::string>(std::move(body)),
          .envelope = envelope_,
          .is_unguessable = is_unguessable};
}

std::string Sample::with_text(const std::string& body, const JsonPointer& pointer,
                              const std::string& text) const {
  const auto whole = Node::parse(body, shape_.format);
  const auto node = whole ? whole->at(pointer) : std::nullopt;
  if (!node)
    throw std::runtime_error(fmt::format("cannot change {} in the sample: save it as UTF-8", pointer.text));
  // A JSON number stays a number if the text is one.
  const bool needs_quotes = shape_.format == BodyFormat::json && !node->source().starts_with('"') &&
                            (!is_number(text) || text.starts_with('0'));
  return node->body_with(needs_quotes ? json_string(text) : text);
}

}  // namespace order_proxy::probing

#include "util/json/reader.hpp"

#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/pointer.h>
#include <rapidjson/reader.h>

#include <utility>

#include "util/document/trail.hpp"
#include "util/json/canonical.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy {
namespace {

/// A SAX handler that limits the depth, and feeds a canonical form if it is given one.
class Scanner : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Scanner> {
 public:
  explicit Scanner(Canonical* canonical = nullptr, std::span<const JsonPointer> ignored = {})
      : canonical_(canonical), ignores_any_(!ignored.empty()), next_(ignored) {
    levels_.reserve(8);
  }

  std::string whole_string;  ///< What the text says, if it is one string.
  bool is_too_deep = false;

  bool Null() { return literal('z'); }
  bool Bool(bool truth) { return literal(truth ? 't' : 'f'); }
  bool RawNumber(const char* data, rapidjson::SizeType size, bool /*copy*/) {
    if (begin_value()) canonical_->number({data, size});
    return true;
  }
  bool String(const char* data, rapidjson::SizeType size, bool /*copy*/) {
    if (levels_.empty()) whole_string.assign(data, size);
    if (begin_value()) canonical_->string({data, size});
    return true;
  }
  bool Key(const char* data, rapidjson::SizeType size, bool /*copy*/) {
    if (ignores_any_) next_ = levels_.back().ignored.into({data, size});
    if (counts(next_)) canonical_->key({data, size});
    return true;
  }
  bool StartObject() { return open('{'); }
  bool EndObject(rapidjson::SizeType /*members*/) { return close('}'); }
  bool StartArray() { return open('['); }
  bool EndArray(rapidjson::SizeType /*elements*/) { return close(']'); }

 private:
  struct Level {
    bool is_array = false;
    Trail ignored;
    std::size_t index = 0;
  };

  [[nodiscard]] bool counts(const Trail& ignored) const {
    return canonical_ != nullptr && !ignored.has_arrived();
  }

  /// Whether the value that begins goes into the canonical form.
  bool begin_value() {
    if (ignores_any_ && !levels_.empty() && levels_.back().is_array)
      next_ = levels_.back().ignored.into(std::to_string(levels_.back().index++));
    return counts(next_);
  }
  bool literal(char letter) {
    if (begin_value()) canonical_->literal(letter);
    return true;
  }
  bool open(char bracket) {
    is_too_deep = levels_.size() == kMaxNesting;
    if (begin_value()) canonical_->open(bracket);
    levels_.push_back({.is_array = bracket == '[', .ignored = next_});
    return !is_too_deep;
  }
  bool close(char bracket) {
    if (counts(levels_.back().ignored)) canonical_->close(bracket);
    levels_.pop_back();
    return true;
  }

  Canonical* canonical_;
  bool ignores_any_;
  std::vector<Level> levels_;
  Trail next_;  ///< Of the value that comes next.
};

std::optional<BadPayload> scan(std::string_view body, Scanner& scanner) {
  using namespace rapidjson;
  body = without_byte_order_mark(body);
  MemoryStream stream(body.data(), body.size());
  // The parser recurses, but the scanner stops it at `kMaxNesting`.
  constexpr unsigned kFlags = kParseNumbersAsStringsFlag;
  constexpr unsigned kValidating = kFlags | kParseValidateEncodingFlag;
  // Checking the encoding is a quarter of the work, and ASCII needs none of it.
  const ParseResult result =
      is_ascii(body) ? Reader{}.Parse<kFlags>(stream, scanner) : Reader{}.Parse<kValidating>(stream, scanner);
  if (scanner.is_too_deep)
    return BadPayload{fmt::format("the body is nested more than {} deep", kMaxNesting)};
  if (result.IsError()) {
    return BadPayload{fmt::format("the body is not JSON, at byte {}: {}", result.Offset(),
                                  GetParseError_En(result.Code()))};
  }
  // RapidJSON takes a NUL for the end.
  if (stream.Tell() != body.size())
    return BadPayload{fmt::format("the body is not JSON, at byte {}", stream.Tell())};
  return std::nullopt;
}

}  // namespace

std::optional<JsonPointer> JsonPointer::parse(const std::string& text) {
  if (!text.empty() && !text.starts_with('/')) return std::nullopt;
  const rapidjson::Pointer parsed(text.data(), text.size());
  if (!parsed.IsValid()) return std::nullopt;
  JsonPointer pointer{.text = text};
  for (std::size_t n = 0; n < parsed.GetTokenCount(); ++n) {
    pointer.steps.emplace_back(parsed.GetTokens()[n].name, parsed.GetTokens()[n].length);
  }
  return pointer;
}

std::variant<std::string, BadPayload> canonical_form(std::string_view body,
                                                     std::span<const JsonPointer> ignored) {
  Canonical canonical;
  Scanner scanner(&canonical, ignored);
  if (auto bad = scan(body, scanner)) return std::move(*bad);
  return std::move(canonical).take();
}

std::string read_string(std::string_view json) {
  Scanner scanner;
  return scan(json, scanner) ? "" : std::move(scanner.whole_string);
}

std::optional<BadPayload> flaw_of_json(std::string_view body) {
  Scanner scanner;
  return scan(body, scanner);
}

}  // namespace order_proxy

#include "util/json/reader.hpp"

#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/pointer.h>
#include <rapidjson/reader.h>

#include <utility>

#include "util/json/canonical.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy {
namespace {

const JsonPointer kWhole;

/// A SAX handler that follows a pointer, and feeds a canonical form if it is given one.
class Scanner : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Scanner> {
 public:
  Scanner(const JsonPointer& pointer, Canonical* canonical) : pointer_(pointer), canonical_(canonical) {}

  bool found = false;
  std::optional<std::string> value;  ///< If what was found is a string or an integer.
  std::string complaint;

  bool Null() { return literal('z'); }
  bool Bool(bool truth) { return literal(truth ? 't' : 'f'); }
  bool RawNumber(const char* data, rapidjson::SizeType size, bool /*copy*/) {
    const std::string_view spelling(data, size);
    if (begin_value() && spelling.find_first_of(".eE") == std::string_view::npos) value = spelling;
    if (canonical_ != nullptr) canonical_->number(spelling);
    return true;
  }
  bool String(const char* data, rapidjson::SizeType size, bool /*copy*/) {
    if (begin_value()) value.emplace(data, size);
    if (canonical_ != nullptr) canonical_->string({data, size});
    return true;
  }
  bool Key(const char* data, rapidjson::SizeType size, bool /*copy*/) {
    if (canonical_ != nullptr) canonical_->key({data, size});
    Level& level = levels_.back();
    next_is_on_path_ = level.on_path && pointer_.steps[levels_.size() - 1] == std::string_view(data, size);
    if (!next_is_on_path_ || !std::exchange(level.taken, true)) return true;
    complaint = fmt::format("a member on the way to {} occurs twice", pointer_.text);
    return false;
  }
  bool StartObject() { return open('{'); }
  bool EndObject(rapidjson::SizeType /*members*/) { return close('}'); }
  bool StartArray() { return open('['); }
  bool EndArray(rapidjson::SizeType /*elements*/) { return close(']'); }

 private:
  struct Level {
    bool is_array = false;
    bool on_path = false;  ///< The pointer leads further into this container.
    bool taken = false;
    std::size_t index = 0;
  };

  /// Whether the value that begins is the one pointed to.
  bool begin_value() {
    if (!levels_.empty() && levels_.back().is_array) {
      Level& level = levels_.back();
      next_is_on_path_ = level.on_path && pointer_.steps[levels_.size() - 1] == std::to_string(level.index++);
    }
    const bool is_target = next_is_on_path_ && levels_.size() == pointer_.steps.size();
    found = found || is_target;
    return is_target;
  }
  bool literal(char letter) {
    begin_value();
    if (canonical_ != nullptr) canonical_->literal(letter);
    return true;
  }
  bool open(char bracket) {
    if (levels_.size() == kMaxNesting) {
      complaint = fmt::format("the body is nested more than {} deep", kMaxNesting);
      return false;
    }
    const bool is_target = begin_value();
    levels_.push_back({.is_array = bracket == '[', .on_path = next_is_on_path_ && !is_target});
    if (canonical_ != nullptr) canonical_->open(bracket);
    return true;
  }
  bool close(char bracket) {
    levels_.pop_back();
    if (canonical_ != nullptr) canonical_->close(bracket);
    return true;
  }

  const JsonPointer& pointer_;
  Canonical* canonical_;
  std::vector<Level> levels_;
  bool next_is_on_path_ = true;
};

std::optional<BadPayload> scan(std::string_view body, Scanner& scanner) {
  using namespace rapidjson;
  body = without_byte_order_mark(body);
  MemoryStream stream(body.data(), body.size());
  constexpr unsigned kFlags = kParseIterativeFlag | kParseNumbersAsStringsFlag;
  constexpr unsigned kValidating = kFlags | kParseValidateEncodingFlag;
  // Checking the encoding is a quarter of the work, and ASCII needs none of it.
  const ParseResult result =
      is_ascii(body) ? Reader{}.Parse<kFlags>(stream, scanner) : Reader{}.Parse<kValidating>(stream, scanner);
  if (!scanner.complaint.empty()) return BadPayload{scanner.complaint};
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

std::variant<Scanned, BadPayload> scan_json(std::string_view body, const JsonPointer& pointer) {
  Canonical canonical;
  Scanner scanner(pointer, &canonical);
  if (auto bad = scan(body, scanner)) return std::move(*bad);
  return Scanned{scanner.found, std::move(scanner.value), std::move(canonical).take()};
}

std::variant<std::string, BadPayload> canonical_form(std::string_view body) {
  Canonical canonical;
  Scanner scanner(kWhole, &canonical);
  if (auto bad = scan(body, scanner)) return std::move(*bad);
  return std::move(canonical).take();
}

std::string read_string(std::string_view json) {
  Scanner scanner(kWhole, nullptr);
  return scan(json, scanner) ? "" : scanner.value.value_or("");
}

std::optional<BadPayload> flaw_of_json(std::string_view body) {
  Scanner scanner(kWhole, nullptr);
  return scan(body, scanner);
}

}  // namespace order_proxy

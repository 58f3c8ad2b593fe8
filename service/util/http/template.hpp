#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace order_proxy {

/// A URL or a body with `{reference}` and `{id}` in it. Whatever a value holds, it stays one value: it is
/// escaped for each pair of quotes around its place, and in a URL it is then percent-encoded.
class Template {
 public:
  enum class Placeholder { reference, id };
  enum class Part { path, query, body };

  /// Each throws with what is wrong with the text.
  static Template of_url(const std::string& text);
  static Template of_body(std::string_view text);

  /// The template as it was written. It is empty if there is no template.
  [[nodiscard]] const std::string& source() const { return source_; }
  bool operator==(const Template& other) const { return source_ == other.source_; }
  [[nodiscard]] bool holds(Placeholder placeholder) const;
  [[nodiscard]] bool holds(Placeholder placeholder, Part part) const;

  /// Nothing if a value cannot stand in its place: it is empty, or it is no integer and has no quotes around
  /// it in a body.
  [[nodiscard]] std::optional<std::string> expand(std::string_view reference, std::string_view id) const;

 private:
  struct Slot {
    std::size_t offset = 0;  ///< Where in `text_` the value goes.
    Placeholder placeholder = Placeholder::reference;
    Part part = Part::body;
    std::string quotes;  ///< The quotation marks around it, from the inside out.
  };

  void append(std::string_view text, Part part);

  std::string source_;
  std::string text_;  ///< Without the placeholders.
  std::vector<Slot> slots_;
};

}  // namespace order_proxy

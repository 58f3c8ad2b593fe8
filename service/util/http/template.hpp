#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace order_proxy {

/// A URL, a body or a header's value with placeholders: `{reference}`, `{reference.1}`, `{id}` and
/// `{record:POINTER}`. Other braces are text. Whatever a value holds, it stays one value: it is escaped for
/// each pair of quotes around its place, and then for the URL, the form or the XML in which it stands.
class Template {
 public:
  enum class Placeholder { reference, id, record };
  enum class Part { path, query, header, form, xml, body };

  /// One placeholder, and the place where it stands.
  struct Slot {
    Placeholder placeholder = Placeholder::reference;
    std::size_t number = 0;  ///< Of `{reference.N}`. It is 0 for the whole reference.
    std::string pointer;     ///< Of `{record:POINTER}`.
    Part part = Part::body;
    std::string quotes;  ///< The quotation marks around the place, from the inside out. XML's own are none.
    /// Where no escape is known to work, a value is sent only if it needs none.
    enum class Admits {
      anything,
      no_markup,  ///< In CDATA, or in XML that is embedded as text.
      one_word,   ///< Without quotes of its own in a longer text, which may be a query.
    } admits = Admits::anything;
    std::size_t offset = 0;  ///< Where the value goes in the text without placeholders.

    /// Whether the legacy may read the value as a filter, which it might split at a comma.
    [[nodiscard]] bool is_in_filter() const;
  };

  struct Values {
    std::string reference;
    std::string id;
    std::vector<std::string> reference_parts;
    std::map<std::string, std::string> record;  ///< By pointer.
    bool escapes_by_backslash = false;          ///< Between apostrophes, write `\'` and not `''`.

    /// Empty if there is no value for the slot.
    [[nodiscard]] std::string_view of(const Slot& slot) const;
  };

  /// Each throws with what is wrong with the text.
  static Template of_url(const std::string& text);
  static Template of_header(std::string_view text);
  static Template of_body(std::string_view text, std::string_view content_type = "");

  /// The template as it was written. It is empty if there is no template.
  [[nodiscard]] const std::string& source() const { return source_; }
  bool operator==(const Template& other) const { return source_ == other.source_; }
  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }
  [[nodiscard]] bool holds(Placeholder placeholder) const;
  [[nodiscard]] bool holds(Placeholder placeholder, Part part) const;

  /// Nothing if a value is missing or cannot stand in its place, as text cannot where JSON has no quotes.
  [[nodiscard]] std::optional<std::string> expand(const Values& values) const;

 private:
  void append(std::string_view text, Part part);

  std::string source_;
  std::string text_;  ///< Without the placeholders.
  std::vector<Slot> slots_;
};

}  // namespace order_proxy

#pragma once

#include <string>
#include <vector>

#include "order_proxy/message.hpp"
#include "util/document/shape.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::probing {

/// Signs at which a legacy may split a reference in two.
inline constexpr std::string_view kSeparators = " ,;|";

/// Whether this byte is anything but an ASCII letter, a digit, `-` or `_`.
bool is_unusual(unsigned char c);
bool is_number(std::string_view text);
/// Digits that nobody could guess, and that fit an integer of 32 bits.
std::string unguessable_digits();

/// The sample order under a reference of its own. Messages call it a test order.
struct Canary {
  Reference reference;
  std::string mark;  ///< The part of the reference that tells this canary from others.
  Body body;
  std::shared_ptr<const Envelope> envelope;
  /// Nobody else can have this reference. Otherwise it is short or the operator chose it, and a real order
  /// may have it.
  bool is_unguessable = true;

  /// Whether the text is the mark, in any spelling that a database might take for the same.
  [[nodiscard]] bool has_mark(std::string_view text) const { return folded(text) == folded(mark); }
};

/// Makes canaries. They differ from the sample in nothing but the reference.
class Sample {
 public:
  /// Throws if the proxy would refuse the sample, or one of the `chosen` references does not fit in it.
  Sample(std::string body, OrderShape shape, std::shared_ptr<const Envelope> envelope,
         const std::vector<std::string>& chosen);

  /// The part of the sample's reference that canaries replace: the last part that has a digit.
  [[nodiscard]] const std::string& mark() const { return parts_[varied_]; }
  /// The name of the field that holds that part.
  [[nodiscard]] const std::string& field() const { return shape_.reference[varied_].steps.back(); }
  [[nodiscard]] bool has_only_digits() const { return is_number(mark()); }
  /// Whether references of the sample's shape are many, and have no sign that a legacy might mishandle.
  [[nodiscard]] bool has_roomy_shape() const;
  [[nodiscard]] const std::vector<Canary>& chosen() const { return chosen_; }

  /// The sample's reference with other digits, or with other letters if it has no digit.
  [[nodiscard]] Canary lookalike() const;
  /// The sample's reference, made unguessable before its first unusual sign and after each separator. So a
  /// legacy that cuts or splits it there reaches no real order. The `ending` is added as by `extended`.
  [[nodiscard]] Canary padded(std::string_view ending = "") const;
  /// The canary with a longer mark. Punctuation that closes the mark stays last.
  [[nodiscard]] Canary extended(const Canary& canary, std::string_view ending) const;
  /// The canary under another mark.
  [[nodiscard]] Canary renamed(Canary canary, const std::string& mark) const;
  /// The canary with nonsense in the fields beside its reference. Nothing if the sample has no such field.
  [[nodiscard]] std::optional<Canary> spoilt(Canary canary) const;

  /// Whether padded references have the sample's unusual signs. They do, unless the legacy turns those away.
  bool keeps_signs = true;

 private:
  [[nodiscard]] Canary under(const std::vector<std::string>& parts, bool is_unguessable) const;
  [[nodiscard]] std::string with_text(const std::string& body, const JsonPointer& pointer,
                                      const std::string& text) const;

  std::string body_;
  OrderShape shape_;
  std::shared_ptr<const Envelope> envelope_;
  std::vector<std::string> parts_;
  std::size_t varied_ = 0;
  std::vector<Canary> chosen_;
};

}  // namespace order_proxy::probing

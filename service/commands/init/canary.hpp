#pragma once

#include <string>
#include <vector>

#include "order_proxy/message.hpp"
#include "util/document/shape.hpp"

namespace order_proxy::probing {

/// The sample order under a reference of its own. Messages call it a test order.
struct Canary {
  Reference reference;
  std::string mark;  ///< The part of the reference that tells this canary from others.
  Body body;
  std::shared_ptr<const Envelope> envelope;
  /// Nobody else can have this reference. Otherwise it is short or the operator chose it, and a real order
  /// may have it.
  bool is_unguessable = true;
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
  [[nodiscard]] bool has_only_digits() const;
  /// Whether references of the sample's shape are many, and have no sign that a legacy might mishandle.
  [[nodiscard]] bool has_roomy_shape() const;
  [[nodiscard]] const std::vector<Canary>& chosen() const { return chosen_; }

  /// The sample's reference with other digits, or with other letters if it has no digit.
  [[nodiscard]] Canary lookalike() const;
  /// The same without unusual signs, made long enough to be unguessable, and with this ending.
  [[nodiscard]] Canary padded(std::string_view ending = "") const;
  /// The canary under another mark.
  [[nodiscard]] Canary renamed(Canary canary, const std::string& mark) const;
  /// The canary with nonsense in the fields beside its reference. Nothing if the sample has no such field.
  [[nodiscard]] std::optional<Canary> spoilt(Canary canary) const;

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

bool is_number(std::string_view text);

/// Digits that nobody could guess, and that fit an integer of 32 bits.
std::string unguessable_digits();

}  // namespace order_proxy::probing

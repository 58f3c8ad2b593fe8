#pragma once

#include <string>
#include <vector>

#include "order_proxy/message.hpp"
#include "util/json/reader.hpp"

namespace order_proxy::probing {

/// The sample order under a reference of its own, so that a DELETE of it can hit no real order.
struct Canary {
  Reference reference;
  Body body;
  std::shared_ptr<const Envelope> envelope;
  bool is_random = true;  ///< Else the operator chose the reference, and somebody may be using it.
};

/// Makes canaries. They differ from the sample in nothing but the reference.
class Sample {
 public:
  /// Throws if the proxy would refuse the sample, or one of the `chosen` references does not fit in it.
  Sample(std::string body, JsonPointer pointer, std::shared_ptr<const Envelope> envelope,
         const std::vector<std::string>& chosen);

  [[nodiscard]] const Reference& reference() const { return reference_; }
  /// If so, the legacy may take nothing but digits.
  [[nodiscard]] bool is_numeric() const;

  /// The canary that the operator chose in this place, or else a random one.
  [[nodiscard]] Canary canary(std::size_t place) const;
  /// A random reference with this ending.
  [[nodiscard]] Canary random_canary(std::string_view ending = "") const;

 private:
  [[nodiscard]] Canary under(const std::string& reference, bool is_random) const;

  std::string body_;
  JsonPointer pointer_;
  std::shared_ptr<const Envelope> envelope_;
  Reference reference_;
  std::vector<Canary> chosen_;
};

}  // namespace order_proxy::probing

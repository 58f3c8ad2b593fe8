#pragma once

#include <optional>
#include <string>

#include "order_proxy/values.hpp"

namespace order_proxy {
namespace submit {

enum class Ending {
  unresolved,  ///< Not known. The next run goes on with it.
  accepted,    ///< The proxy's to place.
  placed,
  rejected,
  dropped,  ///< Accepted, and then cancelled or given up: it does not exist.
  invalid,  ///< It cannot be read, and was never sent.
};

}  // namespace submit

template <>
inline constexpr auto kNames<submit::Ending> =
    std::to_array<std::string_view>({"unresolved", "accepted", "placed", "rejected", "dropped", "invalid"});

namespace submit {

/// One line of the results file.
struct Result {
  std::int64_t order = 0;
  std::int64_t line = 0;
  std::string file;  ///< Its name, if the input is a folder.
  Ending outcome = Ending::unresolved;
  int status = 0;
  std::string answer;  ///< As JSON.
  std::string detail;
  std::string reference;  ///< Set once the proxy has accepted the order, which is then only asked about.
  std::string batch;
  std::string key;  ///< The Idempotency-Key. Within a batch it stands for the order's content.

  /// Where it stands in the input, for a message: "line 3", or the name of its file.
  [[nodiscard]] std::string place() const;
  /// Whether the order is known to exist, or may come to without a further request.
  [[nodiscard]] bool stands() const {
    return outcome == Ending::placed || (outcome <= Ending::accepted && !reference.empty());
  }
};

/// With its line break.
std::string to_line(const Result& result);
std::optional<Result> parse_result(std::string_view line);
/// How every line begins, less its digits.
inline constexpr std::string_view kResultShape = R"({"order":,"line":,"outcome":)";

}  // namespace submit
}  // namespace order_proxy

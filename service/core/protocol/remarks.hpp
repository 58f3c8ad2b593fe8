#pragma once

#include <string_view>

namespace order_proxy::protocol {

/// Ends the detail of the event that confirms an order whose sender is no longer there to hear of it.
inline constexpr std::string_view kKeptUnheard = "nobody was waiting, but --no-delete keeps it";

}  // namespace order_proxy::protocol

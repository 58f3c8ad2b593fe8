#pragma once

#include "api/admin/router.hpp"

namespace order_proxy::admin {

/// The files of console/, as the build embedded them, with index.html at `/`.
std::vector<Route> console_routes();

}  // namespace order_proxy::admin

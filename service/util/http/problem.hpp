#pragma once

#include "order_proxy/message.hpp"
#include "util/json/writer.hpp"

namespace order_proxy {

/// An error as RFC 9457 has it. Of the `extensions`, those that are null are left out.
Response problem_details(int status, std::string_view code, std::string_view detail,
                         std::initializer_list<Field> extensions = {});

}  // namespace order_proxy

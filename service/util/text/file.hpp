#pragma once

#include <string>

namespace order_proxy {

/// A small file such as a key or a certificate, less any byte-order mark. Throws with the path and the cause.
std::string read_text_file(const std::string& path);

}  // namespace order_proxy

#pragma once

#include <filesystem>
#include <vector>

#include "commands/submit/entry.hpp"

// A folder with one order in each file.

namespace order_proxy::submit {

/// Sorted by name. It leaves out hidden files, editors' backups, and the results file with its drafts.
std::vector<std::filesystem::path> list_orders(const std::filesystem::path& folder,
                                               const std::filesystem::path& results);

/// The file's first character tells its format. Throws if the file cannot be read.
Entry read_order(const std::filesystem::path& file, std::int64_t number);

}  // namespace order_proxy::submit

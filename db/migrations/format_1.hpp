#pragma once

#include "db/migrations/schema.hpp"

namespace order_proxy::db {

/// Rewrites the records of a ledger of format 1 and folds its fences anew, after the script 002 has run.
void convert_format_1(sql::Connection& connection, const KeySource& keys, const OnProgress& on_progress);

}  // namespace order_proxy::db

#pragma once

#include <memory>

#include "db/drivers/sql.hpp"
#include "db/ledger/sealing.hpp"

namespace order_proxy::db {

/// Makes a ledger in the empty database `to` that holds every row of `from`, reads it back and throws if it
/// differs. One of the two is SQLite. Both are in transactions of the caller's, and need no key. The copy
/// has the format of the original.
void transfer(sql::Connection& from, sql::Connection& to);

/// A temporary copy of a ledger of an earlier format, in today's. Without keys its sealed values cannot be
/// read.
std::unique_ptr<sql::Connection> upgraded_copy(sql::Connection& ledger, const std::optional<Keys>& keys);

}  // namespace order_proxy::db

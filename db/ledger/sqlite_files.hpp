#pragma once

#include <functional>
#include <optional>
#include <string>

#include "db/ledger/open.hpp"

// The parts of backup, restore, copy and rekey that treat a ledger as SQLite's files.

namespace order_proxy::db {

/// Copies one snapshot of the ledger to a new file, which is durable and whole once it has this name.
void write_backup(sql::Connection& ledger, const std::string& path);

/// Puts a copy of `backup` in the ledger's place, once `prepare` has made the copy at the path that it is
/// given fit to be served. Returns the name under which the old ledger is kept, if there was one.
/// A PostgreSQL database must be empty.
std::optional<std::string> replace_ledger(const Location& ledger, const Location& backup,
                                          const std::function<void(const std::string& copy)>& prepare);

/// Copies a ledger that is a file into the empty database `to`, and marks the file as moved to `target`.
void move_ledger(const Location& file, sql::Connection& to, const Location& target);

/// Gives the file a second name, `PATH.LABEL-TIME`, and returns that.
std::string keep_as(const std::string& path, std::string_view label);
/// So that what root makes in the place of the service's file can be opened by the service.
void copy_owner(const std::string& from, const std::string& to);

}  // namespace order_proxy::db

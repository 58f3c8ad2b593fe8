#pragma once

#include <functional>

// SQLite writes each page of a commit to its write-ahead log with two system calls. For a batch of orders,
// those calls cost more than the sync that follows them. So this file gathers them into a few large writes.

namespace order_proxy::sql {

/// The name of the SQLite file system (VFS) under which a connection's writes can be gathered.
const char* gathering_file_system();

/// Gathers this thread's writes to a log while `commit` runs. The commit must be one that syncs. SQLite shows
/// such a commit to other connections only after the sync, and the sync first writes all that is gathered.
void gather_writes(const std::function<void()>& commit);

}  // namespace order_proxy::sql

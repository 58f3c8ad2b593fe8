#pragma once

#include <sqlite3.h>

#include <string>

namespace order_proxy::sql {

/// SQLite writes each page of a commit to its write-ahead log with two system calls, and for a batch of
/// orders those calls cost more than the sync. While this object lives, it stands in for the log's methods,
/// and gathers the pages into a few large writes.
///
/// It may live only during a commit that syncs. SQLite shows such a commit to other connections after the
/// sync, and the sync first writes all that is gathered.
class GatheredWrites : sqlite3_io_methods {
 public:
  explicit GatheredWrites(sqlite3* database);
  GatheredWrites(const GatheredWrites&) = delete;
  GatheredWrites& operator=(const GatheredWrites&) = delete;
  ~GatheredWrites();

 private:
  static GatheredWrites& of(sqlite3_file* log);
  static int gather(sqlite3_file* log, const void* data, int size, sqlite3_int64 offset);
  /// Calls a method that must find the gathered bytes in the file.
  template <auto kMethod, class... Arguments>
  static int flush_and_call(sqlite3_file* log, Arguments... arguments);
  int flush();

  sqlite3_file* log_ = nullptr;
  const sqlite3_io_methods* real_ = nullptr;
  sqlite3_int64 offset_ = 0;  ///< Where `bytes_` belong.
  std::string bytes_;
};

}  // namespace order_proxy::sql

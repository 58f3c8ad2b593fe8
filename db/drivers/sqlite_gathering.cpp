#include "db/drivers/sqlite_gathering.hpp"

namespace order_proxy::sql {
namespace {

/// SQLite's own method takes less than 128 KiB in one write.
constexpr std::size_t kLargestWrite = 120U << 10U;

}  // namespace

GatheredWrites::GatheredWrites(sqlite3* database) : sqlite3_io_methods{} {
  sqlite3_file_control(database, "main", SQLITE_FCNTL_JOURNAL_POINTER, static_cast<void*>(&log_));
  real_ = log_->pMethods;
  static_cast<sqlite3_io_methods&>(*this) = *real_;
  xWrite = gather;
  xRead = flush_and_call<&sqlite3_io_methods::xRead>;
  xSync = flush_and_call<&sqlite3_io_methods::xSync>;
  xFileSize = flush_and_call<&sqlite3_io_methods::xFileSize>;
  xTruncate = flush_and_call<&sqlite3_io_methods::xTruncate>;
  log_->pMethods = this;
}

// After the sync, SQLite writes at most some padding, which repeats the last page.
GatheredWrites::~GatheredWrites() {
  flush();
  log_->pMethods = real_;
}

GatheredWrites& GatheredWrites::of(sqlite3_file* log) {
  return const_cast<GatheredWrites&>(static_cast<const GatheredWrites&>(*log->pMethods));
}

int GatheredWrites::gather(sqlite3_file* log, const void* data, int size, sqlite3_int64 offset) {
  GatheredWrites& self = of(log);
  if (offset != self.offset_ + std::ssize(self.bytes_) || self.bytes_.size() + size > kLargestWrite) {
    if (const int result = self.flush(); result != SQLITE_OK) return result;
    self.offset_ = offset;
  }
  self.bytes_.append(static_cast<const char*>(data), size);
  return SQLITE_OK;
}

template <auto kMethod, class... Arguments>
int GatheredWrites::flush_and_call(sqlite3_file* log, Arguments... arguments) {
  const int result = of(log).flush();
  return result != SQLITE_OK ? result : (of(log).real_->*kMethod)(log, arguments...);
}

int GatheredWrites::flush() {
  if (bytes_.empty()) return SQLITE_OK;
  const int result = real_->xWrite(log_, bytes_.data(), static_cast<int>(bytes_.size()), offset_);
  bytes_.clear();
  return result;
}

}  // namespace order_proxy::sql

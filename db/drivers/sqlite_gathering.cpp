#include "db/drivers/sqlite_gathering.hpp"

#include <sqlite3.h>

#include <memory>
#include <string>

namespace order_proxy::sql {
namespace {

/// SQLite's own file system takes less than 128 KiB in one write.
constexpr std::size_t kLargestWrite = 120U << 10U;

/// Bytes that belong at `offset` in `log`, and have not been written yet.
struct Gathered {
  sqlite3_file* log = nullptr;
  sqlite3_int64 offset = 0;
  std::string bytes;
};
thread_local Gathered* gathered = nullptr;

/// The methods of a log: those of SQLite's own file system, and ours that stand in front of them.
struct LogMethods : sqlite3_io_methods {
  explicit LogMethods(const sqlite3_io_methods& of_system);
  const sqlite3_io_methods& system;
};

const sqlite3_io_methods& system_methods(sqlite3_file* log) {
  return static_cast<const LogMethods*>(log->pMethods)->system;
}

int write_gathered() {
  if (gathered == nullptr || gathered->bytes.empty()) return SQLITE_OK;
  auto& [log, offset, bytes] = *gathered;
  const int result = system_methods(log).xWrite(log, bytes.data(), static_cast<int>(bytes.size()), offset);
  bytes.clear();
  return result;
}

int gather(sqlite3_file* log, const void* data, int size, sqlite3_int64 offset) {
  if (gathered == nullptr) return system_methods(log).xWrite(log, data, size, offset);
  std::string& bytes = gathered->bytes;
  if (log != gathered->log || offset != gathered->offset + std::ssize(bytes) ||
      bytes.size() + size > kLargestWrite) {
    if (const int result = write_gathered(); result != SQLITE_OK) return result;
    gathered->log = log;
    gathered->offset = offset;
  }
  bytes.append(static_cast<const char*>(data), size);
  return SQLITE_OK;
}

/// A method that must find the gathered bytes in the file.
template <auto kMethod, class... Arguments>
int after_writing(sqlite3_file* log, Arguments... arguments) {
  const int result = write_gathered();
  return result != SQLITE_OK ? result : (system_methods(log).*kMethod)(log, arguments...);
}

LogMethods::LogMethods(const sqlite3_io_methods& of_system)
    : sqlite3_io_methods(of_system), system(of_system) {
  xWrite = gather;
  xRead = after_writing<&sqlite3_io_methods::xRead>;
  xSync = after_writing<&sqlite3_io_methods::xSync>;
  xFileSize = after_writing<&sqlite3_io_methods::xFileSize>;
  xTruncate = after_writing<&sqlite3_io_methods::xTruncate>;
}

int open_file(sqlite3_vfs* /*ours*/, const char* name, sqlite3_file* file, int flags, int* granted) {
  sqlite3_vfs* system = sqlite3_vfs_find(nullptr);
  const int result = system->xOpen(system, name, file, flags, granted);
  if (result != SQLITE_OK || (flags & SQLITE_OPEN_WAL) == 0) return result;
  static const LogMethods kMethods(*file->pMethods);
  file->pMethods = &kMethods;
  return SQLITE_OK;
}

}  // namespace

const char* gathering_file_system() {
  static const char* const kName = [] {
    static sqlite3_vfs ours = *sqlite3_vfs_find(nullptr);
    ours.zName = "gathering";
    ours.xOpen = open_file;
    sqlite3_vfs_register(&ours, 0);
    return ours.zName;
  }();
  return kName;
}

void gather_writes(const std::function<void()>& commit) {
  Gathered writes;
  const std::unique_ptr<Gathered, void (*)(Gathered*)> until_the_end(gathered = &writes,
                                                                     [](Gathered*) { gathered = nullptr; });
  commit();
  // All that SQLite can write after the sync is padding, which repeats the last page.
  write_gathered();
}

}  // namespace order_proxy::sql

#pragma once

#include <sqlite3.h>

#include <functional>
#include <map>
#include <mutex>
#include <random>
#include <string>
#include <vector>

namespace order_proxy::test {

/// SQLite's default VFS for as long as it lives. It passes everything on, and keeps track of what a disk
/// would hold if the power failed: only what has been synced is sure to be there.
class Disk {
 public:
  /// Contents by file name.
  using Image = std::map<std::string, std::string>;

  Disk();
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;
  ~Disk();

  /// Each sector that was written but not synced survives with this probability.
  Image after_power_loss(double survival);

  /// Runs on the writer's thread, when a sync is about to begin.
  std::function<void()> before_sync = [] {};

 private:
  struct Change {
    std::size_t offset = 0;
    std::string bytes;  ///< Empty for a truncation.

    void apply_to(std::string& content) const;
  };
  struct File {
    std::string durable;
    std::vector<Change> unsynced;
  };
  struct Handle {
    std::string name;
    const sqlite3_io_methods* real = nullptr;
    sqlite3_io_methods watched{};
  };

  static int open(sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags, int* granted);
  static int remove(sqlite3_vfs* vfs, const char* path, int sync_folder);
  static int write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset);
  static int truncate(sqlite3_file* file, sqlite3_int64 size);
  static int sync(sqlite3_file* file, int flags);

  sqlite3_vfs* real_;
  sqlite3_vfs vfs_;
  std::mutex mutex_;
  std::map<sqlite3_file*, Handle> handles_;
  std::map<std::string, File> files_;
  std::mt19937 random_{1};
};

}  // namespace order_proxy::test

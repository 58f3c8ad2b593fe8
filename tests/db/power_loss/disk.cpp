#include "disk.hpp"

#include <filesystem>

namespace order_proxy::test {
namespace {

constexpr std::size_t kSector = 512;

/// SQLite gives a file's methods nothing but the file.
Disk* disk = nullptr;

std::string file_name(const char* path) {
  return std::filesystem::path(path).filename();
}

}  // namespace

Disk::Disk() : real_(sqlite3_vfs_find(nullptr)), vfs_(*real_) {
  disk = this;
  vfs_.zName = "power-loss";
  vfs_.xOpen = open;
  vfs_.xDelete = remove;
  sqlite3_vfs_register(&vfs_, 1);
}

Disk::~Disk() {
  sqlite3_vfs_unregister(&vfs_);
  sqlite3_vfs_register(real_, 1);
  disk = nullptr;
}

Disk::Image Disk::after_power_loss(double survival) {
  const std::lock_guard lock(mutex_);
  Image image;
  for (const auto& [name, file] : files_) {
    std::string& content = image[name] = file.durable;
    for (const Change& change : file.unsynced) {
      if (std::bernoulli_distribution(survival)(random_)) change.apply_to(content);
    }
  }
  return image;
}

void Disk::Change::apply_to(std::string& content) const {
  if (bytes.empty() || content.size() < offset + bytes.size()) content.resize(offset + bytes.size());
  content.replace(offset, bytes.size(), bytes);
}

int Disk::open(sqlite3_vfs* /*vfs*/, const char* path, sqlite3_file* file, int flags, int* granted) {
  const int result = disk->real_->xOpen(disk->real_, path, file, flags, granted);
  if (result != SQLITE_OK || path == nullptr) return result;

  const std::lock_guard lock(disk->mutex_);
  Handle& handle = disk->handles_[file] = {file_name(path), file->pMethods, *file->pMethods};
  handle.watched.xWrite = write;
  handle.watched.xTruncate = truncate;
  handle.watched.xSync = sync;
  file->pMethods = &handle.watched;
  return result;
}

int Disk::remove(sqlite3_vfs* /*vfs*/, const char* path, int sync_folder) {
  const std::lock_guard lock(disk->mutex_);
  disk->files_.erase(file_name(path));
  return disk->real_->xDelete(disk->real_, path, sync_folder);
}

int Disk::write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
  const std::lock_guard lock(disk->mutex_);
  const Handle& handle = disk->handles_.at(file);
  std::string_view rest(static_cast<const char*>(data), static_cast<std::size_t>(size));
  for (auto at = static_cast<std::size_t>(offset); !rest.empty();) {
    const std::string_view piece = rest.substr(0, kSector - at % kSector);
    disk->files_[handle.name].unsynced.push_back({at, std::string(piece)});
    at += piece.size();
    rest.remove_prefix(piece.size());
  }
  return handle.real->xWrite(file, data, size, offset);
}

int Disk::truncate(sqlite3_file* file, sqlite3_int64 size) {
  const std::lock_guard lock(disk->mutex_);
  const Handle& handle = disk->handles_.at(file);
  disk->files_[handle.name].unsynced.push_back({static_cast<std::size_t>(size)});
  return handle.real->xTruncate(file, size);
}

int Disk::sync(sqlite3_file* file, int /*flags*/) {
  disk->before_sync();
  const std::lock_guard lock(disk->mutex_);
  File& synced = disk->files_[disk->handles_.at(file).name];
  for (const Change& change : synced.unsynced) change.apply_to(synced.durable);
  synced.unsynced.clear();
  return SQLITE_OK;
}

}  // namespace order_proxy::test

#include "db/ledger/sqlite_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "db/drivers/engine.hpp"
#include "db/drivers/sqlite.hpp"
#include "db/ledger/transfer.hpp"
#include "db/migrations/schema.hpp"
#include "order_proxy/clock.hpp"
#include "util/text/units.hpp"

namespace order_proxy::db {
namespace {

namespace fs = std::filesystem;

void transfer_snapshot(sql::Connection& from, sql::Connection& to) {
  const sql::Transaction snapshot(from, sql::Access::read);
  sql::Transaction transaction(to, sql::Access::write);
  transfer(from, to);
  transaction.commit();
}

/// A database under a name of its own, which is removed unless it has been moved on.
class Draft {
 public:
  Draft(sql::Connection& original, const std::string& beside) : Draft(beside) {
    if (!original.engine().copy_to_file(original, path_))
      transfer_snapshot(original, *sql::open_sqlite(path_, sql::Access::write));
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    for (const char* suffix : {"", "-wal", "-shm", "-journal"}) ::unlink((path_ + suffix).c_str());
  }

  [[nodiscard]] const std::string& path() const { return path_; }

  void mark_as_backup(std::optional<std::string_view> since) const {
    const auto connection = sql::open_sqlite(path_, sql::Access::write);
    write_fact(*connection, fact::kBackup, since);
    write_fact(*connection, fact::kMovedTo, std::nullopt);
  }

 private:
  explicit Draft(const std::string& beside) : path_(fs::absolute(beside).string() + ".draft-XXXXXX") {
    const int descriptor = ::mkstemp(path_.data());
    if (descriptor < 0)
      throw std::system_error(errno, std::generic_category(), "cannot write beside " + beside);
    ::close(descriptor);
  }

  std::string path_;
};

/// Every connection to a database with a write-ahead log holds a lock on its file. What such a one wrote
/// after a restore or a move would go to the old ledger.
void refuse_if_open_elsewhere(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  const bool is_locked = ::fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  ::close(descriptor);
  if (is_locked)
    throw std::runtime_error(fmt::format("process {} has {} open: end that first", lock.l_pid, path));
}

/// The log holds the ledger's latest commits, so it is kept under the name at which SQLite will look for it.
std::optional<std::string> keep_old_ledger(const std::string& path) {
  const bool has_log = fs::exists(path + "-wal");
  if (fs::is_empty(path) && !has_log) return std::nullopt;
  std::string kept = keep_as(path, "replaced");
  if (has_log) fs::create_hard_link(path + "-wal", kept + "-wal");
  return kept;
}

void fill_database(const Location& ledger, const Location& backup,
                   const std::function<void(const std::string& copy)>& prepare) {
  const auto database = open_empty(ledger);
  const Draft draft(*open_any_format(backup), fs::temp_directory_path() / "order-proxy");
  draft.mark_as_backup(std::nullopt);
  prepare(draft.path());
  transfer_snapshot(*open_any_format({.where = draft.path()}), *database);
}

}  // namespace

void write_backup(sql::Connection& ledger, const std::string& path) {
  if (fs::exists(fs::symlink_status(path)))
    throw std::runtime_error(path + " exists already, and a backup replaces nothing");
  const Draft draft(ledger, path);
  draft.mark_as_backup(format_time(wall_clock()));
  sync_path(draft.path());
  fs::rename(draft.path(), path);
  sync_folder_of(path);
}

// An interruption leaves one of three things: the old ledger unchanged, the restored one ready to be served,
// or a ledger that refuses to open until the restore is run again.
std::optional<std::string> replace_ledger(const Location& ledger, const Location& backup,
                                          const std::function<void(const std::string& copy)>& prepare) {
  if (!ledger.is_file()) {
    fill_database(ledger, backup, prepare);
    return std::nullopt;
  }
  const ServiceLock lock(ledger);
  const std::string path = fs::canonical(ledger.where);
  refuse_if_open_elsewhere(path);

  const Draft draft(*open_any_format(backup), path);
  draft.mark_as_backup(std::nullopt);
  prepare(draft.path());
  // Closing the last connection empties the log into the file, unless the disk is full.
  if (fs::exists(draft.path() + "-wal")) throw std::runtime_error("cannot finish writing " + draft.path());
  copy_owner(path, draft.path());
  fs::permissions(draft.path(), fs::status(path).permissions());
  sync_path(draft.path());

  refuse_if_open_elsewhere(path);
  auto kept = keep_old_ledger(path);
  fs::rename(draft.path(), ledger.restored_file());
  sync_folder_of(path);
  for (const char* suffix : {"-wal", "-shm", "-journal"}) fs::remove(path + suffix);
  sync_folder_of(path);
  fs::rename(ledger.restored_file(), path);
  sync_folder_of(path);
  return kept;
}

// The file is marked before the copy is committed, so that there are never two ledgers to serve.
void move_ledger(const Location& file, sql::Connection& to, const Location& target) {
  refuse_if_open_elsewhere(file.where);
  const auto from = sql::open_sqlite(file.where, sql::Access::write);
  sql::Transaction leaving(*from, sql::Access::write);
  write_fact(*from, fact::kMovedTo, std::nullopt);

  sql::Transaction arriving(to, sql::Access::write);
  transfer(*from, to);
  write_fact(*from, fact::kMovedTo, target.name());
  leaving.commit();
  arriving.commit();
}

std::string keep_as(const std::string& path, std::string_view label) {
  std::string time = format_time(wall_clock());
  std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
  std::string kept = fmt::format("{}.{}-{}", path, label, time);
  fs::create_hard_link(path, kept);
  return kept;
}

void copy_owner(const std::string& from, const std::string& to) {
  struct stat status{};
  if (::geteuid() != 0 || ::stat(from.c_str(), &status) != 0) return;
  if (::chown(to.c_str(), status.st_uid, status.st_gid) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot change the owner of " + to);
  }
}

}  // namespace order_proxy::db

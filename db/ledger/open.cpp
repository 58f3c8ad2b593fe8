#include "db/ledger/open.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "db/drivers/engine.hpp"
#include "db/drivers/postgresql.hpp"
#include "db/drivers/sqlite.hpp"
#include "db/ledger/resources.hpp"
#include "db/ledger/transfer.hpp"
#include "db/migrations/schema.hpp"

namespace order_proxy::db {
namespace {

namespace fs = std::filesystem;

template <class Open>
auto naming(const Location& location, Open open) {
  try {
    return open();
  } catch (const std::exception& error) {
    throw failure_to_open(location, error);
  }
}

int checked(int result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

int open_or_create(const Location& location) {
  return checked(::open(location.where.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0640), "cannot open the file");
}

Secret operator_key(const Location& location, bool ledger_is_new) {
  if (auto key = find_key(location)) return std::move(*key);
  const std::string path = location.key_file();
  if (!ledger_is_new) {
    throw std::runtime_error(
        fmt::format("its key is missing: set ORDER_PROXY_SEAL_KEY, or put the key file back as {}", path));
  }
  Secret key = random_key();
  write_key_file(path, key);
  return key;
}

void require_key_for_postgresql(const Location& location) {
  if (location.is_file() || location.seal_key) return;
  throw std::runtime_error(
      "a PostgreSQL ledger needs ORDER_PROXY_SEAL_KEY, the same for every replica; "
      "for a new ledger, `openssl rand -hex 32` makes one");
}

Keys unwrap_keys(sql::Connection& connection, const Location& location) {
  require_key_for_postgresql(location);
  if (auto keys = read_keys(connection, operator_key(location, false))) return std::move(*keys);
  if (!location.seal_key && fs::exists(location.next_key_file()))
    throw std::runtime_error("a change of its key was interrupted; run `order-proxy ledger rekey` again");
  throw std::runtime_error(fmt::format("it was sealed with another key than the one in {}",
                                       location.seal_key ? "ORDER_PROXY_SEAL_KEY" : location.key_file()));
}

std::unique_ptr<sql::Connection> connect(const Location& location, sql::Access access, IfMissing if_missing) {
  if (!location.is_file()) return sql::open_postgresql(location.where, access, location.server);
  if (fs::exists(location.restored_file()))
    throw std::runtime_error("a restore of it was interrupted; run `order-proxy ledger restore` again");
  if (if_missing == IfMissing::refuse && !fs::exists(location.where))
    throw std::runtime_error("there is no such file; name the ledger with --ledger");
  // SQLite would let everybody read a file that it creates.
  if (!fs::exists(location.where)) ::close(open_or_create(location));
  return sql::open_sqlite(location.where, access);
}

/// Connects for writing, and throws unless this is a ledger that may be served, or an empty database.
std::unique_ptr<sql::Connection> connect_to_write(const Location& location, IfMissing if_missing) {
  require_key_for_postgresql(location);
  auto connection = connect(location, sql::Access::write, if_missing);
  const int format = read_format(*connection);
  if (format == 0 && if_missing == IfMissing::refuse) throw std::runtime_error("it is empty");
  if (format > 0 && read_fact(*connection, fact::kBackup)) {
    throw std::runtime_error(
        "it is a backup, which knows nothing of later orders; put it in place with `order-proxy ledger "
        "restore`");
  }
  if (const auto place = format > 0 ? read_fact(*connection, fact::kMovedTo) : std::nullopt) {
    throw std::runtime_error(
        fmt::format("it has been copied to {}, and knows nothing of later orders: use that ledger", *place));
  }
  if (location.is_file()) sql::start_sqlite_log(*connection);
  return connection;
}

bool is_mount_point(const std::string& path) {
  struct statx status{};
  checked(::statx(AT_FDCWD, path.c_str(), 0, 0, &status), path);
  return (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

bool is_outdated(int format) {
  return format > 0 && format < current_format();
}

Keys start_ledger(sql::Connection& connection, const Location& location) {
  // A key file without its ledger means that the ledger was lost, and with it all that rule 4 knew.
  connection.send("UPDATE resources SET never_imported = 1");
  if (location.is_file() && fs::exists(location.key_file()))
    hold_until_import(connection, Loss::whole_ledger);
  Keys keys = Keys::generate();
  write_fact(connection, fact::kKeys, keys.wrap(operator_key(location, true)));
  return keys;
}

/// Gives nothing if the ledger has to be upgraded first.
std::optional<Store> open_if_current(const Location& location, IfMissing if_missing) {
  auto connection = connect_to_write(location, if_missing);
  if (is_outdated(read_format(*connection))) return std::nullopt;
  sql::Transaction transaction(*connection, sql::Access::write);
  // An earlier release may have created the ledger just now, so this too needs the keys.
  migrate(*connection, [&] {
    return read_fact(*connection, fact::kKeys) ? std::optional(unwrap_keys(*connection, location))
                                               : std::nullopt;
  });
  Keys keys = read_fact(*connection, fact::kKeys) ? unwrap_keys(*connection, location)
                                                  : start_ledger(*connection, location);
  transaction.commit();
  return Store(std::move(connection), std::move(keys));
}

void upgrade_for_command(const Location& location) {
  const auto refusal = [&] {
    return failure_to_open(
        location,
        std::runtime_error("it has the format of an earlier release, which may still be serving it. Stop "
                           "that, and start `order-proxy serve` of this release, which upgrades it"));
  };
  if (!location.is_file()) throw refusal();
  std::optional<ServiceLock> lock;
  try {
    lock.emplace(location);
  } catch (const std::runtime_error&) {
    throw refusal();
  }
  upgrade(location, *lock);
}

}  // namespace

std::runtime_error failure_to_open(const Location& location, const std::exception& error) {
  const auto* sql_error = dynamic_cast<const sql::Error*>(&error);
  const bool is_corrupt = sql_error != nullptr && sql_error->kind == sql::Error::Kind::corrupt;
  return std::runtime_error(fmt::format(
      "cannot open the ledger {}: {}{}", location.name(), error.what(),
      is_corrupt
          ? ". It is damaged or no ledger. Check --ledger; if that is right, keep a copy and put a backup "
            "in its place with `order-proxy ledger restore`"
          : ""));
}

std::unique_ptr<sql::Connection> open_any_format(const Location& location) {
  return naming(location, [&] {
    auto connection = connect(location, sql::Access::read, IfMissing::refuse);
    if (read_format(*connection) == 0) throw std::runtime_error("it is empty");
    return connection;
  });
}

std::unique_ptr<sql::Connection> open_reader(const Location& location) {
  auto connection = open_any_format(location);
  return naming(location, [&] {
    return is_outdated(read_format(*connection)) ? upgraded_copy(*connection, std::nullopt)
                                                 : std::move(connection);
  });
}

Store open_store(const Location& location, IfMissing if_missing) {
  while (true) {
    if (auto store = naming(location, [&] { return open_if_current(location, if_missing); }))
      return std::move(*store);
    upgrade_for_command(location);
  }
}

void upgrade(const Location& location, const ServiceLock& /*held*/,
             const std::function<void(int, std::string_view)>& on_progress) {
  naming(location, [&] {
    const auto connection = connect_to_write(location, IfMissing::create);
    const int format = read_format(*connection);
    if (!is_outdated(format)) return;
    const Keys keys = unwrap_keys(*connection, location);
    // It may take long, and so may the wait for another replica that is at it.
    Location unhurried = location;
    unhurried.server.time_limit.reset();
    const auto patient = connect(unhurried, sql::Access::write, IfMissing::refuse);
    patient->engine().allow_large_statements(*patient);
    sql::Transaction transaction(*patient, sql::Access::write);
    migrate(
        *patient, [&] { return std::optional(keys); }, current_format(),
        [&](std::string_view step) {
          if (on_progress) on_progress(format, step);
        });
    transaction.commit();
  });
}

Location fit_to_serve(Location location) {
  if (!location.is_file()) return location;
  naming(location, [&] {
    const bool exists = fs::exists(location.where);
    if (exists && is_mount_point(location.where)) {
      throw std::runtime_error(
          "the file is a mount point, so its latest orders, which are in the -wal file beside it, would be "
          "lost with the container: mount its folder instead");
    }
    if (!fs::exists(location.key_file()) || fs::exists(location.restored_file())) return;
    if (exists && read_format(*connect(location, sql::Access::write, IfMissing::refuse)) > 0) return;
    throw std::runtime_error(fmt::format(
        "it is missing or empty, but its key file {} is there, so a ledger may have been lost. Put it back, "
        "or run `order-proxy ledger restore`, or begin a new one with `order-proxy ledger import` and a dump "
        "of the legacy. If there never was a ledger, remove the key file",
        location.key_file()));
  });
  return location;
}

std::unique_ptr<sql::Connection> open_empty(const Location& location) {
  return naming(location, [&] {
    auto connection = connect(location, sql::Access::write, IfMissing::create);
    if (read_format(*connection) == 0) return connection;
    throw std::runtime_error(
        "it holds a ledger already: name an empty database, on which no replica has been started");
  });
}

std::optional<Keys> read_keys(sql::Connection& connection, const Secret& operator_key) {
  return Keys::unwrap(read_fact(connection, fact::kKeys).value_or(""), operator_key);
}

Keys unlock_keys(sql::Connection& connection, const Location& location) {
  return naming(location, [&] { return unwrap_keys(connection, location); });
}

void sync_path(const std::string& path) {
  const int descriptor = checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
  const int synced = ::fsync(descriptor);
  ::close(descriptor);
  checked(synced, path);
}

void sync_folder_of(const std::string& path) {
  sync_path(fs::absolute(path).parent_path());
}

// Under another name until it is whole, so that a crash cannot leave half a key.
void write_key_file(const std::string& path, const Secret& key) {
  const std::string draft = path + ".new";
  const std::string text = to_hex(key.reveal()) + "\n";
  fs::remove(draft);
  const int file = checked(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), draft);
  const bool is_written = ::write(file, text.data(), text.size()) == std::ssize(text) && ::fsync(file) == 0;
  ::close(file);
  checked(is_written ? 0 : -1, draft);
  fs::rename(draft, path);
  sync_folder_of(path);
}

// flock() does not meet SQLite's own locks, and follows the file through links and other spellings of its
// path. Closing any descriptor of the file drops SQLite's locks, so this one must outlive the connections.
ServiceLock::ServiceLock(const Location& location) {
  if (!location.is_file()) return;
  naming(location, [&] {
    descriptor_ = open_or_create(location);
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
    ::close(descriptor_);
    throw std::runtime_error(
        "another order-proxy is serving it: stop that first. Only a PostgreSQL ledger can be shared");
  });
}

ServiceLock::~ServiceLock() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

}  // namespace order_proxy::db

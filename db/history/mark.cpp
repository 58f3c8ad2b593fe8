#include "db/history/mark.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>
#include <utility>

#include "db/drivers/sql.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy::db {
namespace {

constexpr std::string_view kMarkPrefix = "order-proxy-mark-";
/// Every write has this size, and so replaces all of the one before.
constexpr std::size_t kMarkSize = 128;

std::filesystem::path folder_of_marks() {
  const char* variable = std::getenv("RUNTIME_DIRECTORY");  // NOLINT(concurrency-mt-unsafe)
  // systemd joins several folders with colons.
  const std::string_view folders = variable != nullptr && *variable != '\0' ? variable : "/dev/shm";
  return folders.substr(0, folders.find(':'));
}

/// Every user can write to /dev/shm, so the name is one that only a holder of the ledger's keys can work out.
std::string name_of_mark(const std::string& ledger_path, const Keys& keys) {
  const std::string owner =
      fmt::format("mark\n{}\n{}", geteuid(), std::filesystem::canonical(ledger_path).string());
  return std::string(kMarkPrefix) + to_hex(bytes_of(keys.digest(owner)));
}

bool is_own_file(const struct stat& status) {
  return S_ISREG(status.st_mode) && status.st_uid == geteuid();
}

/// The kind is `unknown`, since a mark is written after the commit that it counts.
sql::Error mark_failure(const std::filesystem::path& path, int error) {
  return {sql::Error::Kind::unknown,
          fmt::format("cannot keep the ledger's mark in {} ({}): set RUNTIME_DIRECTORY to a folder in memory "
                      "that this user can write",
                      path.parent_path().string(), std::generic_category().message(error))};
}

}  // namespace

Mark::Mark(const std::string& ledger_path, const Keys& keys)
    : path_(folder_of_marks() / name_of_mark(ledger_path, keys)) {
  renew();
}

Mark::~Mark() {
  ::close(file_);
}

void Mark::renew() {
  struct stat status{};
  if (file_ >= 0 && ::fstat(file_, &status) == 0 && status.st_nlink > 0) return;
  const int file = ::open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (file < 0) throw mark_failure(path_, errno);
  if (::fstat(file, &status) != 0 || !is_own_file(status)) {
    ::close(file);
    throw mark_failure(path_, EPERM);
  }
  if (const int earlier = std::exchange(file_, file); earlier >= 0) ::close(earlier);
}

std::vector<protocol::RunCount> Mark::read() const {
  std::string text(kMarkSize, ' ');
  if (::pread(file_, text.data(), text.size(), 0) < 0) throw mark_failure(path_, errno);
  std::istringstream numbers(text);
  std::vector<protocol::RunCount> runs;
  for (protocol::RunCount run; numbers >> run.id >> run.commits;) runs.push_back(run);
  return runs;
}

void Mark::write(const std::vector<protocol::RunCount>& runs) const {
  std::string text;
  for (const protocol::RunCount& run : runs) text += fmt::format("{} {}\n", run.id, run.commits);
  text.resize(kMarkSize, ' ');
  const ssize_t written = ::pwrite(file_, text.data(), text.size(), 0);
  if (written != std::ssize(text)) throw mark_failure(path_, written < 0 ? errno : ENOSPC);
}

void Mark::remove_others_older_than(Duration age) const {
  const auto oldest = std::chrono::system_clock::to_time_t(wall_clock() - age);
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(path_.parent_path())) {
    struct stat status{};
    if (path != path_ && path.filename().string().starts_with(kMarkPrefix) &&
        ::lstat(path.c_str(), &status) == 0 && is_own_file(status) && status.st_mtime < oldest) {
      ::unlink(path.c_str());
    }
  }
}

}  // namespace order_proxy::db

// SQLite before 3.51.3 can lose commits if one connection writes just as another starts a checkpoint.
#include <gtest/gtest.h>
#include <sqlite3.h>
#include <unistd.h>

#include <filesystem>
#include <future>
#include <map>

#include "db/drivers/engine.hpp"
#include "db/drivers/sqlite.hpp"
#include "support/files.hpp"

namespace order_proxy::sql {
namespace {

namespace fs = std::filesystem;

std::function<void(int)> before_write;

ssize_t watched_write(int descriptor, const void* bytes, size_t size, off_t offset) {
  before_write(descriptor);
  return pwrite(descriptor, bytes, size, offset);
}

TEST(SqliteCheckpoints, KeepTheLogShortAndOtherWritersOut) {
  const test::TempFolder folder;
  const std::string path = folder / "any.db";
  const auto writer = open_sqlite(path, Access::write);
  start_sqlite_log(*writer);
  writer->run_script("CREATE TABLE blobs (bytes)");
  sqlite3* rival = nullptr;
  ASSERT_EQ(sqlite3_open(path.c_str(), &rival), SQLITE_OK);

  std::map<int, int> rivals_tries;  // by result
  before_write = [&](int descriptor) {
    if (!fs::equivalent("/proc/self/fd/" + std::to_string(descriptor), path)) return;
    ++rivals_tries[sqlite3_exec(rival, "BEGIN IMMEDIATE; ROLLBACK", nullptr, nullptr, nullptr)];
  };
  sqlite3_vfs* system = sqlite3_vfs_find(nullptr);
  ASSERT_EQ(system->xSetSystemCall(system, "pwrite64", reinterpret_cast<sqlite3_syscall_ptr>(watched_write)),
            SQLITE_OK);
  for (int n = 0; n < 6; ++n) writer->run_script("INSERT INTO blobs VALUES (zeroblob(9000000))");
  system->xSetSystemCall(system, "pwrite64", nullptr);
  sqlite3_close(rival);

  EXPECT_GT(rivals_tries[SQLITE_BUSY], 0);
  EXPECT_EQ(rivals_tries[SQLITE_OK], 0);
  EXPECT_LT(fs::file_size(path + "-wal"), 40'000'000U);
}

TEST(SqliteCommits, ReachTheLogInFewWritesAndAreWholeForOthersWhetherSyncedOrNot) {
  const test::TempFolder folder;
  const auto writer = open_sqlite(folder / "any.db", Access::write);
  start_sqlite_log(*writer);
  writer->run_script("CREATE TABLE blobs (bytes)");
  const auto reader = open_sqlite(folder / "any.db", Access::read);
  const auto commit = [&](const std::string& script) {
    Transaction transaction(*writer, Access::write);
    writer->run_script(script);
    transaction.commit();
  };
  const auto total = [&] { return reader->number("SELECT sum(length(hex(bytes))) / 2 FROM blobs"); };

  int writes = 0;
  before_write = [&](int /*descriptor*/) { ++writes; };
  sqlite3_vfs* system = sqlite3_vfs_find(nullptr);
  system->xSetSystemCall(system, "pwrite64", reinterpret_cast<sqlite3_syscall_ptr>(watched_write));
  commit("INSERT INTO blobs VALUES (randomblob(1000000))");
  system->xSetSystemCall(system, "pwrite64", nullptr);
  EXPECT_LT(writes, 20);
  EXPECT_EQ(total(), 1'000'000);

  writer->engine().write_without_sync(*writer,
                                      [&] { writer->run_script("INSERT INTO blobs VALUES (x'00')"); });
  EXPECT_EQ(total(), 1'000'001);

  // Pages that spill from the cache and change again make SQLite read the log back as it commits.
  commit(
      "INSERT INTO blobs VALUES (randomblob(12000000)); UPDATE blobs SET bytes = randomblob(length(bytes))");
  EXPECT_EQ(total(), 13'000'001);
  for (const std::string suffix : {"", "-wal"})
    fs::copy_file(folder / "any.db" + suffix, folder / "crashed.db" + suffix);
  const auto recovered = open_sqlite(folder / "crashed.db", Access::write);
  EXPECT_EQ(recovered->number("SELECT sum(length(bytes)) FROM blobs"), 13'000'001);
}

TEST(SqliteCheckpoints, ThatEmptyTheLogLetOthersWriteWhileAReaderIsInTheWay) {
  using namespace std::chrono_literals;
  const test::TempFolder folder;
  const std::string path = folder / "any.db";
  const auto writer = open_sqlite(path, Access::write);
  start_sqlite_log(*writer);
  writer->run_script("CREATE TABLE numbers (n)");
  const auto eraser = open_sqlite(path, Access::write);
  const auto drop = [&] { return eraser->engine().drop_old_versions(*eraser); };
  {
    const auto reader = open_sqlite(path, Access::read);
    const Transaction snapshot(*reader, Access::read);
    reader->query("SELECT * FROM numbers");
    auto is_dropped = std::async(std::launch::async, drop);
    while (is_dropped.wait_for(20ms) != std::future_status::ready)
      writer->query("INSERT INTO numbers VALUES (1)");
    EXPECT_FALSE(is_dropped.get());
    EXPECT_GT(writer->number("SELECT count(*) FROM numbers"), 5);
  }
  EXPECT_TRUE(drop());
  EXPECT_EQ(fs::file_size(path + "-wal"), 0);
}

}  // namespace
}  // namespace order_proxy::sql

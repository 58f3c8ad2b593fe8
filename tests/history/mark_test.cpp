// Whether a SQLite ledger's history is whole, broken or unknown.
#include <filesystem>

#include "fixture.hpp"

namespace order_proxy::test {
namespace {

namespace fs = std::filesystem;

class Marks : public History {
 protected:
  Marks() {
    move_to_new_host();
    proxy.set(keeping);
  }

  void move_to_new_host() { proxy.environment["RUNTIME_DIRECTORY"] = memory.emplace().path(); }
  void take_snapshot() const { sqlite(".backup " + proxy.folder() / "snapshot"); }
  void roll_back() const {
    fs::remove(proxy.ledger_location() + "-wal");
    fs::rename(proxy.folder() / "snapshot", proxy.ledger_location());
  }
  bool awaits_import() const { return !sqlite("SELECT 1 FROM resources WHERE awaits_import = 1").empty(); }
  std::vector<fs::path> marks() const { return {fs::directory_iterator(memory->path()), {}}; }

  void expect_purge() {
    proxy.start(purging);
    EXPECT_EQ(proxy.await("PO-1", "compensated"), "compensated");
    EXPECT_FALSE(contains(proxy.log(), "\"history_"));
  }
  void expect_no_delete(std::string_view cause) {
    proxy.start(purging);
    EXPECT_TRUE(has_logged(cause));
    EXPECT_EQ(proxy.await("PO-1", "stuck"), "stuck");
    EXPECT_EQ(legacy.count("DELETE"), 0);
  }

  std::optional<TempFolder> memory;
};

TEST_F(Marks, ShowAQuickRollback) {
  proxy.unset("lookup-url").start();
  leave_unclaimed(proxy, "PO-1");
  take_snapshot();
  ASSERT_EQ(proxy.persist({"PO-1"}).status, 201);
  proxy.kill();
  roll_back();
  expect_no_delete("fewer commits than this host saw");
  EXPECT_EQ(shown("PO-1")["trouble"], "restored");
  EXPECT_TRUE(awaits_import());
}

TEST_F(Marks, HoldPostsBackAfterARollbackIfTheLegacyAcceptsDuplicates) {
  proxy.set({{"accepts-duplicates", ""}, {"settle", "1h"}}).start();
  take_snapshot();
  ASSERT_EQ(proxy.persist({"PO-1"}).status, 201);
  proxy.kill();
  roll_back();
  proxy.start();
  EXPECT_TRUE(contains(proxy.post({"PO-2"}).body, "a POST that it has forgotten may still land"));
  EXPECT_EQ(legacy.count("POST"), 1);
}

TEST_F(Marks, ShowARollbackToAnEarlierRunThatStoppedCleanly) {
  proxy.start();
  leave_unclaimed(proxy, "PO-1");
  proxy.stop();
  take_snapshot();
  proxy.start();
  ASSERT_EQ(proxy.persist({"PO-1"}).status, 201);
  proxy.stop();
  roll_back();
  expect_no_delete("not the last one that this host saw");
}

TEST_F(Marks, ShowHistoryWholeAfterCrashesOnOneHostAndACommand) {
  proxy.start();
  leave_unclaimed(proxy, "PO-1");
  proxy.kill();
  proxy.start();
  proxy.kill();
  ledger({"import", "-"}, "reference\nV1-1\n");
  expect_purge();
  EXPECT_EQ(marks().size(), 1);
}

TEST_F(Marks, AreNotNeededAfterACleanStop) {
  proxy.start();
  leave_unclaimed(proxy, "PO-1");
  proxy.stop();
  move_to_new_host();
  expect_purge();
}

TEST_F(Marks, ThatAreGoneAfterACrashLeaveHistoryUnknownAndAwaitNoImport) {
  proxy.unset("lookup-url").start();
  leave_unclaimed(proxy, "PO-1");
  proxy.kill();
  move_to_new_host();
  expect_no_delete("this host has no mark");
  EXPECT_FALSE(awaits_import());
}

TEST_F(Marks, TakeARestoreForNoFurtherGap) {
  proxy.start();
  ledger({"backup", "backup.db"});
  ASSERT_EQ(proxy.persist({"PO-1"}).status, 201);
  proxy.kill();
  ledger({"restore", "backup.db"});
  proxy.start(purging);
  proxy.stop();
  EXPECT_FALSE(contains(proxy.log(), "\"history_"));
}

TEST_F(Marks, ComeBackWhenRemovedAndGoWhenOld) {
  const auto aged = [&](const std::string& name, std::chrono::hours age) {
    const std::string path = memory->write(name, "");
    fs::last_write_time(path, fs::file_time_type::clock::now() - age);
    return path;
  };
  const Strings files{aged("order-proxy-mark-old", 25h), aged("order-proxy-mark-new", 23h),
                      aged("other", 25h)};
  proxy.start({{"longest-outage", "10s"}});
  EXPECT_EQ((std::array{fs::exists(files[0]), fs::exists(files[1]), fs::exists(files[2])}),
            (std::array{false, true, true}));

  for (const fs::path& file : marks()) fs::remove(file);
  EXPECT_TRUE(eventually([&] { return marks().size() == 1; }));
}

TEST_F(Marks, ThatCannotBeKeptStopTheStart) {
  proxy.environment["RUNTIME_DIRECTORY"] = *memory / "missing";
  EXPECT_TRUE(contains(proxy.refusal().err, "set RUNTIME_DIRECTORY"));
}

using LedgerFiles = Operator;

TEST_F(LedgerFiles, AreNotServedAsAMountPoint) {
  const Words own_mounts{"unshare", "--map-root-user", "--mount"};
  if (run({{own_mounts[0], own_mounts[1], own_mounts[2], "true"}}).status != 0)
    GTEST_SKIP() << "this machine allows no mount namespace";
  const auto start_with_mounted = [&](const std::string& path) {
    proxy.wrapper = own_mounts;
    proxy.wrapper.insert(proxy.wrapper.end(), {"sh", "-c", R"(mount --bind "$0" "$0" && exec "$@")", path});
  };
  start_with_mounted(proxy.folder().path());
  proxy.start();
  proxy.stop();
  start_with_mounted(proxy.ledger_location());
  EXPECT_TRUE(contains(proxy.refusal().err, "the file is a mount point"));
}

TEST_F(LedgerFiles, AreBegunBesideAKeyFileOnlyByACommand) {
  proxy.start();
  place({"PO-1"});
  proxy.stop();
  fs::remove(proxy.ledger_location());
  fs::remove(proxy.ledger_location() + "-wal");
  EXPECT_TRUE(contains(proxy.refusal().err, "a ledger may have been lost"));
  EXPECT_FALSE(fs::exists(proxy.ledger_location()));
  proxy.folder().write("orders.db", "");
  EXPECT_TRUE(contains(proxy.refusal().err, "a ledger may have been lost"));

  ledger({"import", "-"}, dump());
  proxy.start();
  place({"PO-2"});
}

}  // namespace
}  // namespace order_proxy::test

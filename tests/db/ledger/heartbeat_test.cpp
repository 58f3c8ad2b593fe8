#include <future>

#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"
#include "ledgers.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy::db {
namespace {

class Heartbeats : public EitherLedger {
 protected:
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  Heartbeats() { setenv("RUNTIME_DIRECTORY", test::host_memory().path().c_str(), 1); }

  Store serve(bool has_lookup = false, Duration longest_outage = 5min) {
    Store store = open();
    store.start_tending({location.where, longest_outage, has_lookup,
                         [this](const protocol::Gap& /*gap*/, int /*epoch*/) { ++gaps; }});
    return store;
  }

  void let_pass(Duration time) const {
    const auto connection = connect();
    write_fact(*connection, fact::kTendedAt, std::to_string(millis(wall_clock() - time)));
    connection->finish();
  }

  [[nodiscard]] std::pair<int, bool> epoch_and_hold() const {
    const Loaded loaded = *open().load(std::array{Load{}}).at(0);
    return {loaded.epoch, loaded.awaits_import};
  }

  std::atomic<int> gaps = 0;
};
ON_BOTH_LEDGERS(Heartbeats);

TEST_P(Heartbeats, ComeTenTimesInTheLongestOutageAndAtLeastEveryTenSeconds) {
  EXPECT_EQ(serve(false, 30s).tending_interval(), 3s);
  EXPECT_EQ(serve(false, 1h).tending_interval(), 10s);
}

TEST_P(Heartbeats, FindNoGapInANewLedgerOrAfterAShortOutage) {
  serve();
  let_pass(4min);
  serve();
  EXPECT_EQ(epoch_and_hold(), std::pair(0, false));
  EXPECT_EQ(gaps, 0);
}

TEST_P(Heartbeats, WantNoImportWithALookupOrAfterACleanShutdown) {
  serve().tend(Store::Then::shut_down);
  let_pass(6min);
  serve();
  EXPECT_EQ(epoch_and_hold(), std::pair(1, false));
  let_pass(6min);
  serve(true);
  EXPECT_EQ(epoch_and_hold(), std::pair(2, false));
  let_pass(6min);
  serve();
  EXPECT_EQ(epoch_and_hold(), std::pair(3, true));
}

TEST_P(Heartbeats, TurnACommitAfterALongPauseIntoAConflict) {
  Store store = serve(false, 100ms);
  std::this_thread::sleep_for(150ms);
  Commit first = create(order_of(1, "po-1"));
  EXPECT_EQ(commit(store, first), Outcome::conflict);
  EXPECT_EQ(epoch_and_hold(), std::pair(1, true));

  Store other = open();
  EXPECT_EQ(commit(other, first), Outcome::conflict);
  first.epoch = 1;
  EXPECT_EQ(commit(other, first), Outcome::ok);
}

class HeartbeatsOfReplicas : public Heartbeats {};
INSTANTIATE_TEST_SUITE_P(, HeartbeatsOfReplicas, testing::Values(test::Database::postgresql));

TEST_P(HeartbeatsOfReplicas, RaiseTheEpochOnceForProcessesThatStartTogether) {
  serve();
  let_pass(6min);
  std::vector<std::future<void>> processes(4);
  for (auto& process : processes) process = std::async(std::launch::async, [this] { serve(); });
  for (auto& process : processes) process.get();
  EXPECT_EQ(epoch_and_hold(), std::pair(1, true));
  EXPECT_EQ(gaps, 1);
}

TEST_P(HeartbeatsOfReplicas, CountOnlyTheLastOnesShutdownAsClean) {
  Store first = serve();
  Store second = serve();
  first.tend(Store::Then::shut_down);
  EXPECT_TRUE(is_being_tended(*connect()));
  second.tend(Store::Then::shut_down);
  EXPECT_FALSE(is_being_tended(*connect()));
}

}  // namespace
}  // namespace order_proxy::db

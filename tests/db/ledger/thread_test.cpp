#include <mutex>

#include "db/ledger/ledger_thread.hpp"
#include "ledgers.hpp"

namespace order_proxy::db {
namespace {

/// The test's thread stands in for the event loop.
class LedgerThreads : public EitherLedger, public Observer {
 protected:
  void ledger_failed(std::string_view /*cause*/) override { ++failures; }
  void ledger_recovered() override { ++recoveries; }

  [[nodiscard]] bool run_until(const std::function<bool()>& done) {
    return test::eventually([&] {
      const std::lock_guard lock(mutex);
      for (const auto& work : std::exchange(posted, {})) work();
      return done();
    });
  }

  void submit(OrderId id) {
    ledger.commit(create(order_of(id, std::to_string(id))),
                  [this](Outcome told) { outcomes.push_back(told); });
  }

  int failures = 0;
  int recoveries = 0;
  std::vector<Outcome> outcomes;
  std::mutex mutex;
  std::vector<std::function<void()>> posted;
  int posts = 0;
  LedgerThread ledger{open(),
                      [this](std::function<void()> work) {
                        const std::lock_guard lock(mutex);
                        posted.push_back(std::move(work));
                        ++posts;
                      },
                      *this};
};
ON_BOTH_LEDGERS(LedgerThreads);

TEST_P(LedgerThreads, CommitWhatIsWaitingInFewTransactions) {
  constexpr std::size_t kCommits = 1000;
  {
    // The thread cannot report its first batch, so the rest pile up.
    const std::lock_guard lock(mutex);
    for (std::size_t id = 1; id <= kCommits; ++id) submit(static_cast<OrderId>(id));
  }
  ASSERT_TRUE(run_until([&] { return outcomes.size() == kCommits; }));
  EXPECT_EQ(outcomes, std::vector(kCommits, Outcome::ok));
  EXPECT_LE(posts, 5);
  EXPECT_EQ(open().survey().at(kDefaultResource).active.size(), kCommits);
}

TEST_P(LedgerThreads, LetLateCommitsJoinAnOpenTransactionOnSqlite) {
  Store store = open();
  const std::vector<Commit> commits{create(order_of(1, "1")), create(order_of(2, "2")),
                                    create(order_of(3, "1"))};
  std::span<const Commit> late = std::span(commits).subspan(1);
  const auto told = store.commit(std::span(commits).first(1), [&] { return std::exchange(late, {}); });

  // PostgreSQL leaves them for the next.
  const bool joins = !server;
  EXPECT_EQ(told,
            (joins ? std::vector{Outcome::ok, Outcome::ok, Outcome::conflict} : std::vector{Outcome::ok}));
  EXPECT_EQ(late.empty(), joins);
  EXPECT_EQ(open().survey().at(kDefaultResource).active.size(), joins ? 2 : 1);
}

TEST_P(LedgerThreads, CountAConflictAsNoFailure) {
  submit(1);
  submit(1);
  std::optional<Loaded> loaded;
  ASSERT_TRUE(run_until([&] { return outcomes.size() == 2; }));
  ledger.load({{"1"}}, [&](std::optional<Loaded> result) { loaded = std::move(result); });
  ASSERT_TRUE(run_until([&] { return loaded.has_value(); }));

  EXPECT_EQ(outcomes, (std::vector{Outcome::ok, Outcome::conflict}));
  EXPECT_EQ(loaded->fence.orders.size(), 1);
  EXPECT_TRUE(ledger.is_healthy());
}

TEST_P(LedgerThreads, AreUnhealthyFromAFailureUntilASurveyFindsThemWell) {
  connect()->run_script("ALTER TABLE fences RENAME TO away");
  submit(1);
  ASSERT_TRUE(run_until([&] { return !outcomes.empty(); }));
  EXPECT_EQ(outcomes[0], Outcome::failed);
  EXPECT_EQ(failures, 1);
  EXPECT_FALSE(ledger.is_healthy());

  connect()->run_script("ALTER TABLE away RENAME TO fences");
  ledger.survey([](const std::optional<Surveys>&) {});
  EXPECT_TRUE(run_until([&] { return recoveries == 1; }));
  EXPECT_TRUE(ledger.is_healthy());
}

}  // namespace
}  // namespace order_proxy::db

#include "db/ledger/transfer.hpp"
#include "ledgers.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy::db {
namespace {

class FilingLate : public LedgerFixture {
 protected:
  FilingLate() : LedgerFixture(test::Database::sqlite) {}

  Store serve() const {
    Store service = open();
    service.start_filing();
    return service;
  }

  static Digest key_of(int key) { return plain_digest(std::to_string(key)); }

  /// A new order with this key, whose legacy id is as random as the key.
  Commit placing(int key) {
    ++last_id;
    Order order = order_of(last_id, std::to_string(last_id), State::confirmed);
    order.legacy_id = to_hex(bytes_of(key_of(key)));
    return create(order, {.bindings = {{order.consumer, key_of(key), {}, order.id}}});
  }

  static bool is_bound(Store& service, int key, const std::string& consumer = "acme") {
    const Load wanted{.fence = {"another"}, .keys = {{{consumer}, key_of(key)}}};
    return service.load({&wanted, 1}).at(0)->bindings.size() == 1;
  }

  std::string filed() {
    return rows(store.connection(),
                "SELECT count(*) FROM filed_keys UNION ALL SELECT count(*) FROM filed_legacy_ids");
  }

  OrderId last_id = first_order_id(wall_clock() + 1h);
  Store store = serve();
};

TEST_F(FilingLate, AKeyIsBoundBeforeItIsFiledAndAfterACrash) {
  ASSERT_EQ(commit(store, placing(1)), Outcome::ok);
  const auto expect_bound = [&] {
    EXPECT_TRUE(is_bound(store, 1));
    EXPECT_FALSE(is_bound(store, 1, "globex"));
    EXPECT_EQ(commit(store, placing(1)), Outcome::conflict);
  };
  expect_bound();
  store = serve();
  expect_bound();
  EXPECT_EQ(filed(), "0\n0");

  store.file_down_to(0);
  EXPECT_EQ(filed(), "1\n1");
  EXPECT_EQ(rows(store.connection(), "SELECT value FROM facts WHERE name = 'unfiled_from'"), "");
  expect_bound();
}

TEST_F(FilingLate, ATransactionThatFailsLeavesNoKeyAndNoGapInTheTail) {
  Commit failing = placing(2);
  failing.writes.events.assign(2, event_of(failing.after->orders.at(0), 1));
  EXPECT_TRUE(failure_of([&] { store.commit(std::array{placing(1), failing}); }));
  EXPECT_FALSE(is_bound(store, 1));

  ASSERT_EQ(commit(store, placing(1)), Outcome::ok);
  Store after_crash = serve();
  EXPECT_TRUE(is_bound(after_crash, 1));
  store.file_down_to(0);
  EXPECT_EQ(filed(), "1\n1");
}

TEST_F(FilingLate, TheEntriesOfTransactionsThatFailDoNotPileUp) {
  for (int n = 0; n < 10; ++n) {
    Commit failing = placing(1);
    failing.writes.events.assign(2, event_of(failing.after->orders.at(0), 1));
    ASSERT_TRUE(failure_of([&] { store.commit(std::array{failing}); }));
  }
  ASSERT_EQ(commit(store, placing(2)), Outcome::ok);
  store.file_down_to(2);
  EXPECT_EQ(filed(), "0\n0");
  store.file_down_to(1);
  EXPECT_EQ(filed(), "1\n1");
}

TEST_F(FilingLate, AnOrderFromBeforeTheTailIsFiledAtOnce) {
  ASSERT_EQ(commit(store, placing(1)), Outcome::ok);
  last_id -= 100;
  ASSERT_EQ(commit(store, placing(2)), Outcome::ok);
  EXPECT_EQ(filed(), "1\n1");
}

TEST_F(FilingLate, AKeyThatIsForgottenUnfiledIsFreeAndIsNeverFiled) {
  const Commit first = placing(1);
  commit(store, first);
  commit(store, change(*first.after, {}, {.forgotten = {last_id}}));
  EXPECT_EQ(commit(store, placing(1)), Outcome::ok);
  store.file_down_to(0);
  EXPECT_EQ(rows(store.connection(),
                 "SELECT order_id FROM filed_keys UNION ALL SELECT order_id FROM filed_legacy_ids"),
            std::to_string(last_id) + "\n" + std::to_string(last_id));
}

TEST_F(FilingLate, TheTailMovesOnAndNeverPassesAnUnfiledEntry) {
  constexpr int kRounds = 12;
  const OrderId first_id = last_id;
  int keys = 0;
  for (int round = 0; round < kRounds; ++round) {
    std::vector<Commit> commits;
    while (commits.size() < LateIndexes::kSlice / 2) commits.push_back(placing(keys++));
    store.commit(commits);
    store.file_down_to(2 * LateIndexes::kSlice);
    ASSERT_EQ(
        rows(store.connection(),
             "SELECT count(*) FROM orders WHERE id < $1 AND (id NOT IN (SELECT order_id FROM filed_keys) "
             "OR id NOT IN (SELECT order_id FROM filed_legacy_ids))",
             {start_of_tail(store.connection())}),
        "0");
  }
  EXPECT_GT(start_of_tail(store.connection()), first_id + keys / 3);
  EXPECT_LT(start_of_tail(store.connection()), last_id);
  store = serve();
  for (int key = 0; key < keys; key += 7) ASSERT_TRUE(is_bound(store, key));
}

TEST_F(FilingLate, ACopyOnPostgresqlHasItsTailFiledWhenItIsServed) {
  commit(store, placing(1));
  location.where = server.emplace().url_with_password();
  const auto copy = connect();
  sql::Transaction transaction(*copy, sql::Access::write);
  transfer(store.connection(), *copy);
  transaction.commit();

  store = serve();
  EXPECT_EQ(commit(store, placing(1)), Outcome::conflict);
  EXPECT_EQ(commit(store, placing(2)), Outcome::ok);
  EXPECT_EQ(filed(), "2\n2");
}

}  // namespace
}  // namespace order_proxy::db

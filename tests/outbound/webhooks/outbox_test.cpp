#include "db/ledger/outbox.hpp"

#include <gtest/gtest.h>

#include "db/ledger/open.hpp"
#include "support/files.hpp"

namespace order_proxy {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;

class Outbox : public testing::Test {
 protected:
  Outbox() { db::renew_subscriptions(connection, {acme}, start); }

  Outcome confirm(OrderId number, const std::string& reference) {
    const Order order{.id = first_order_id(start) + number,
                      .consumer = acme,
                      .reference = {reference},
                      .state = State::confirmed};
    const Event event{
        .order = order.id, .number = 1, .at = start, .state = order.state, .changed_state = true};
    const Commit commit{std::make_shared<Fence>(Fence{.name = {reference}}),
                        std::make_shared<Fence>(Fence{{reference}, number, {order}}),
                        {.events = {event}}};
    return store.commit({&commit, 1}).front();
  }
  std::vector<Webhook> due(WallTime now) { return db::due_webhooks(connection, {{acme, 10}}, now); }
  bool change(const Webhook& webhook, WallTime was_due_at) {
    const db::WebhookChange one{webhook, was_due_at};
    return db::change_webhooks(connection, {&one, 1}).front();
  }
  std::string deliveries_after_tidying(Duration later, Duration retention) {
    EXPECT_FALSE(db::tidy_outbox(connection, start + later, start + later - retention));
    std::string all;
    connection.query("SELECT delivery FROM webhooks ORDER BY order_id", {},
                     [&](const sql::Row& row) { all += row.text(0) + " "; });
    return all;
  }

  test::TempFolder folder;
  db::Store store = db::open_store({.where = folder / "orders.db"}, db::IfMissing::create);
  sql::Connection& connection = store.connection();
  ConsumerId acme{"acme"};
  WallTime start{days{20'000}};
};

TEST_F(Outbox, GetsNothingFromACommitThatLoses) {
  EXPECT_EQ(confirm(1, "po-1"), Outcome::ok);
  EXPECT_EQ(confirm(2, "po-1"), Outcome::conflict);
  EXPECT_EQ(due(start).size(), 1U);
}

TEST_F(Outbox, GivesAWebhookToOneOfTwoClaimantsUntilTheClaimRunsOut) {
  confirm(1, "po-1");
  Webhook webhook = due(start).at(0);
  webhook.due_at = start + 30s;
  EXPECT_TRUE(change(webhook, start));
  EXPECT_FALSE(change(webhook, start));
  EXPECT_TRUE(due(start + 29s).empty());
  EXPECT_EQ(due(start + 30s).size(), 1U);
}

TEST_F(Outbox, KeepsWhatIsUndeliveredPastRetentionButNotForEver) {
  confirm(1, "po-1");
  Webhook webhook = due(start).at(0);
  webhook.delivery = Delivery::delivered;
  change(webhook, start);
  confirm(2, "po-2");

  EXPECT_EQ(deliveries_after_tidying(1min, 1h), "delivered waiting ");
  EXPECT_EQ(deliveries_after_tidying(days{6}, 1h), "waiting ");
  EXPECT_EQ(deliveries_after_tidying(days{8}, 1h), "failed ");
  EXPECT_EQ(deliveries_after_tidying(days{8} + 2h, 1h), "");
}

TEST_F(Outbox, EndsASubscriptionThatNobodyRenews) {
  deliveries_after_tidying(9min, days{30});
  confirm(1, "po-1");
  deliveries_after_tidying(11min, days{30});
  confirm(2, "po-2");
  EXPECT_EQ(due(start).size(), 1U);
}

TEST(News, LeavesOutAWithdrawalOfWhatNobodyWasToldWasAccepted) {
  EXPECT_TRUE(is_news({.what = EventType::gave_up, .state = State::not_sent, .changed_state = true}));
  EXPECT_FALSE(is_news({.what = EventType::withdrawn, .state = State::not_sent, .changed_state = true}));
}

}  // namespace
}  // namespace order_proxy

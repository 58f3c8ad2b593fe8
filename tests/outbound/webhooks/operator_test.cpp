#include "support/postgresql.hpp"
#include "support/webhooks.hpp"

namespace order_proxy::test {
namespace {

class WebhookOperator : public WebhookRig {
 protected:
  [[nodiscard]] bool lists(const std::string& delivery, std::size_t count) const {
    return eventually([&] {
      const Output listed = proxy.ledger({"webhooks", "--delivery", delivery, "--format", "jsonl"});
      return listed.status == 0 && Json::parse_lines(listed.out).size() == count;
    });
  }

  void fail_and_resend() {
    inbox.answer({.refuse = 500});
    proxy.start({{"webhook-retries", "1ms"}});
    place("PO-1");
    place("PO-2");
    ASSERT_TRUE(lists("failed", 2));
    EXPECT_TRUE(contains(proxy.ledger({"show", "PO-1"}).out,
                         "webhook order.confirmed failed, tried 2 times: the receiver answered 500"));
    const Json shown = Json::parse(proxy.ledger({"show", "PO-1", "--format", "jsonl"}).out);
    const std::string id = shown["webhooks"].items().at(0)["id"].text();

    inbox.answer({.refuse = 200});
    EXPECT_EQ(proxy.ledger({"resend"}).status, 2);
    EXPECT_EQ(proxy.ledger({"resend", "--consumer", "globex"}).status, 1);
    EXPECT_EQ(proxy.ledger({"resend", "--reference", "po-1"}).out, "1 webhook will be sent again.\n");
    ASSERT_TRUE(lists("delivered", 1));
    EXPECT_EQ(inbox.calls().back().header("webhook-id"), id);
    EXPECT_EQ(proxy.ledger({"resend", "--delivery", "failed"}).status, 0);
    EXPECT_EQ(proxy.ledger({"resend", "--id", id}).status, 0);
    ASSERT_TRUE(inbox.gets(7));
    EXPECT_TRUE(lists("delivered", 2));
  }
};

TEST_F(WebhookOperator, SeesAFailureAndSendsItAgain) {
  fail_and_resend();
}

TEST_F(WebhookOperator, FindsOnlyTheUndeliveredAfterRetentionEvenWithNoTableLeft) {
  proxy.start();
  place("PO-1");
  ASSERT_TRUE(lists("delivered", 1));
  inbox.go_down();
  place("PO-2");
  proxy.stop();
  configure("");
  proxy.start({{"retention", "1ms"}});
  EXPECT_TRUE(lists("delivered", 0));
  EXPECT_TRUE(lists("waiting", 1));
}

TEST_F(WebhookOperator, DoesTheSameOnPostgresql) {
  const Postgresql database;
  database.serve(proxy);
  fail_and_resend();
  proxy.stop();
  proxy.start({{"retention", "1ms"}});
  EXPECT_TRUE(lists("delivered", 0));
  proxy.stop();
}

TEST_F(WebhookOperator, HasReplicasShareTheOutboxAndFinishForADeadOne) {
  const Postgresql database;
  Proxy second(legacy);
  second.environment = proxy.environment;
  second.set({{"consumer-header", "X-Consumer"}, {"config", proxy.folder() / "proxy.toml"}});
  for (Proxy* replica : {&proxy, &second}) {
    database.serve(*replica);
    replica->reloadable({"webhook-timeout"}).start();
  }
  for (int n = 0; n < 100; ++n) {
    ASSERT_EQ((n % 2 == 0 ? proxy : second).persist(from("acme", "PO-" + std::to_string(n))).status, 201);
  }
  ASSERT_TRUE(lists("delivered", 100));
  EXPECT_EQ(inbox.count(), 100);

  second.stop();
  // The claim of a dead replica lasts for two of these.
  proxy.reload({{"webhook-timeout", "3s"}});
  inbox.script("POST", "", {.lose = Loss::silence});
  place("PO-last");
  ASSERT_TRUE(inbox.gets(101));
  proxy.kill();
  second.start();
  ASSERT_TRUE(lists("delivered", 101));
  EXPECT_EQ(inbox.calls().at(100).header("webhook-id"), inbox.calls().at(101).header("webhook-id"));
}

}  // namespace
}  // namespace order_proxy::test

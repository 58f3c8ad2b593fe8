#include <set>

#include "support/webhooks.hpp"

namespace order_proxy::test {
namespace {

using Webhooks = WebhookRig;

std::string signature_by_openssl(const Call& call, const std::string& key) {
  const std::string content = call.header("webhook-id").value_or("") + "." +
                              call.header("webhook-timestamp").value_or("") + "." + call.body;
  const Words words{"sh", "-c", R"(openssl dgst -sha256 -hmac "$0" -binary | openssl base64 -A)", key};
  return "v1," + run({.words = words, .input = content}).out;
}

TEST_F(Webhooks, AreSignedWithEverySecret) {
  proxy.environment["ORDER_PROXY_HOOK_SECRET"] = std::string(kSecret) + " " + kOldSecret;
  proxy.start();
  Order order = from("acme", "PO \"1\"");
  order.headers.emplace_back("Batch-Id", "night");
  ASSERT_EQ(proxy.post(order).outcome(), "201");

  ASSERT_TRUE(inbox.gets(1));
  const Call call = inbox.calls().front();
  EXPECT_EQ(call.target, "/hook?token=url-secret");
  EXPECT_EQ(call.header("webhook-signature"),
            signature_by_openssl(call, "a signing key of thirty-two bytes") + " " +
                signature_by_openssl(call, "the key that is being replaced"));
  EXPECT_NEAR(std::stod(call.header("webhook-timestamp").value_or("0")), std::time(nullptr), 60);
  EXPECT_EQ(inbox.body(0)["type"], "order.confirmed");
  EXPECT_EQ(inbox.body(0)["data"].dump(),
            R"({"reference":"PO \"1\"","state":"confirmed","attempts":1,"legacy_id":"1001","batch":"night",)"
            R"("resource":"order"})");
}

TEST_F(Webhooks, TellOfEveryEndingAndOnlyTheirOwnConsumer) {
  proxy.reloadable().start({{"claim-window", "0s"}});
  place("PO-other", "globex");
  legacy.script("POST", "PO-rejected", {.refuse = 422});
  EXPECT_EQ(proxy.post(from("acme", "PO-rejected")).status, 422);

  proxy.reload(kRoomyDeadline);
  legacy.script("POST", "PO-compensated", {.after = kHeld});
  EXPECT_EQ(proxy.post(from("acme", "PO-compensated")).status, 504);
  proxy.reload(kPatient);
  ASSERT_TRUE(eventually([&] { return legacy.id_of("PO-compensated").has_value(); }));
  const std::string purged_id = legacy.id_of("PO-compensated").value_or("none");
  legacy.release();

  legacy.script("POST", "PO-stuck", {.status = 500});
  legacy.script("DELETE", "PO-stuck", {.refuse = 400});
  EXPECT_EQ(proxy.post(from("acme", "PO-stuck")).status, 502);
  ASSERT_TRUE(inbox.gets(3));
  legacy.go_down();
  EXPECT_EQ(proxy.post(from("acme", "PO-not_sent")).status, 503);

  ASSERT_TRUE(inbox.gets(4));
  std::set<std::string> states;
  for (std::size_t n = 0; n < 4; ++n) {
    const Json data = inbox.body(n)["data"];
    const std::string state = data["state"].text();
    states.insert(state);
    EXPECT_EQ(inbox.body(n)["type"], "order." + state);
    EXPECT_EQ(data["reference"], "PO-" + state);
    EXPECT_EQ(data["legacy_id"].text(), state == "compensated" ? purged_id : "null");
  }
  EXPECT_EQ(states, (std::set<std::string>{"compensated", "not_sent", "rejected", "stuck"}));
}

TEST_F(Webhooks, AreRetriedUnderOneIdUntilTheScheduleEnds) {
  inbox.answer({.refuse = 307, .headers = {{"Location", legacy.url()}}});
  proxy.start({{"webhook-retries", "100ms,1500ms"}});
  place("PO-1");
  ASSERT_TRUE(has_logged("webhook_failed"));

  const auto calls = inbox.calls();
  ASSERT_EQ(calls.size(), 3U);
  EXPECT_EQ(calls[0].header("webhook-id"), calls[2].header("webhook-id"));
  EXPECT_EQ(calls[0].body, calls[2].body);
  EXPECT_GE(calls[2].at - calls[1].at, 1500ms);
  EXPECT_EQ(legacy.count(), 1);
  EXPECT_FALSE(contains(proxy.log(), "url-secret"));
}

TEST_F(Webhooks, HonourRetryAfter) {
  inbox.script("POST", "", {.refuse = 429, .headers = {{"Retry-After", "2"}}});
  proxy.start({{"webhook-retries", "1ms"}});
  place("PO-1");
  ASSERT_TRUE(inbox.gets(2));
  EXPECT_GE(inbox.calls()[1].at - inbox.calls()[0].at, 1990ms);
}

TEST_F(Webhooks, ThatACrashedProcessHeldAreSentByTheNext) {
  inbox.script("POST", "", {.lose = Loss::silence});
  proxy.start({{"webhook-timeout", "1s"}});
  place("PO-1");
  ASSERT_TRUE(inbox.gets(1));
  proxy.kill();
  proxy.start();
  ASSERT_TRUE(inbox.gets(2));
  EXPECT_EQ(inbox.calls()[0].header("webhook-id"), inbox.calls()[1].header("webhook-id"));
}

TEST_F(Webhooks, ToAHangingReceiverHoldUpNobodyElse) {
  Inbox hanging;
  hanging.answer({.after = kHeld, .refuse = 204});
  configure(inbox.table("acme") + hanging.table("globex"));
  proxy.start({{"webhook-timeout", "5m"}});
  for (int n = 0; n < 30; ++n) place("G-" + std::to_string(n), "globex");
  ASSERT_TRUE(hanging.gets(8));
  for (int n = 0; n < 30; ++n) place("A-" + std::to_string(n));
  ASSERT_TRUE(inbox.gets(30));
  EXPECT_EQ(hanging.count(), 8);

  hanging.answer({.refuse = 204});
  hanging.release();
  ASSERT_TRUE(hanging.gets(30));
  EXPECT_TRUE(throughout(1200ms, [&] { return hanging.count() == 30 && inbox.count() == 30; }));
}

TEST_F(Webhooks, WaitAfterA410UntilAReload) {
  inbox.script("POST", "", {.refuse = 410});
  proxy.start({{"webhook-retries", "1ms"}});
  place("PO-1");
  ASSERT_TRUE(has_logged("receiver_gone"));
  place("PO-2");
  EXPECT_TRUE(throughout(1200ms, [&] { return inbox.count() == 1; }));
  proxy.process().signal(SIGHUP);
  EXPECT_TRUE(inbox.gets(3));
}

TEST_F(Webhooks, AreTurnedOnMovedAndOffByReloads) {
  configure("");
  proxy.start();
  place("PO-before");

  const auto reload = [&](const std::string& text, int number) {
    configure(text);
    proxy.process().signal(SIGHUP);
    return has_logged("webhooks_subscribed", number);
  };
  ASSERT_TRUE(reload(inbox.table("acme"), 1));
  place("PO-1");
  ASSERT_TRUE(inbox.gets(1));
  EXPECT_EQ(inbox.body(0)["data"]["reference"], "PO-1");

  ASSERT_TRUE(reload("", 2));
  place("PO-2");
  const Inbox moved;
  ASSERT_TRUE(reload(moved.table("acme"), 3));
  ASSERT_TRUE(moved.gets(1));
  EXPECT_EQ(moved.body(0)["data"]["reference"], "PO-2");
  EXPECT_EQ(inbox.count(), 1);
}

}  // namespace
}  // namespace order_proxy::test

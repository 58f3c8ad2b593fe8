#include "admin_rig.hpp"
#include "order_proxy/order.hpp"
#include "support/transcript.hpp"

namespace order_proxy::test {
namespace {

constexpr const char* kGone = R"({"verdict":"gone","reason":"not in the legacy's list"})";

class Api : public AdminRig {
 protected:
  Reply resolve(const std::string& reference, const std::string& body) const {
    return ask({"POST", "/api/orders/" + id_of(reference) + "/resolve", kJson, body});
  }

  Words references(const std::string& query) const {
    return members(get("/api/orders?" + query).json()["orders"], "reference");
  }

  static Words members(const Json& list, const std::string& name) {
    Words values;
    for (const Json& item : list.items()) values.push_back(item[name].text());
    return values;
  }
};

TEST_F(Api, PagesNeitherSkipNorRepeatWhileOrdersCome) {
  proxy.start();
  for (const char* reference : {"A", "B", "C", "D", "E"}) ASSERT_EQ(proxy.post({reference}).status, 201);

  const Json first = get("/api/orders?limit=3").json();
  EXPECT_EQ(members(first["orders"], "reference"), (Words{"E", "D", "C"}));
  ASSERT_EQ(proxy.post({"F"}).status, 201);
  const Json second = get("/api/orders?limit=3&before=" + first["next"].text()).json();
  EXPECT_EQ(members(second["orders"], "reference"), (Words{"B", "A"}));
  EXPECT_EQ(second["next"], nullptr);
  EXPECT_EQ(first["previous"], nullptr);
  const Json back = get("/api/orders?limit=3&before=" + second["previous"].text()).json();
  EXPECT_EQ(members(back["orders"], "reference"), (Words{"E", "D", "C"}));
  EXPECT_EQ(references("limit=3&before=" + back["previous"].text()), (Words{"F", "E", "D"}));
}

TEST_F(Api, AReasonIsLimitedInCharacters) {
  proxy.start();
  make_stuck({"PO-1"});
  std::string reason;
  for (int n = 0; n < 1000; ++n) reason += "ü";
  EXPECT_EQ(resolve("PO-1", R"({"verdict":"gone","reason":"x)" + reason + "\"}").status, 400);
  EXPECT_EQ(resolve("PO-1", R"({"verdict":"gone","reason":")" + reason + "\"}").status, 200);
}

TEST_F(Api, AVerdictOnAConfirmedOrderNeedsItsVersion) {
  proxy.start();
  ASSERT_EQ(proxy.post({"PO-1"}).status, 201);
  EXPECT_EQ(resolve("PO-1", kGone).outcome(), "409 refused");
  const std::string version = members(get("/api/orders").json()["orders"], "version").at(0);
  const Json gone = resolve("PO-1", R"({"verdict":"gone","reason":"x","version":")" + version + "\"}").json();
  EXPECT_EQ(gone["state"], "compensated");
  EXPECT_EQ(gone["legacy_id"], nullptr);
}

TEST_F(Api, AVerdictIsCheckedWithTheOrdersOwnKey) {
  proxy.start({{"lookup-url", lookup_url()}});
  make_stuck({"PO-1"});
  EXPECT_TRUE(contains(resolve("PO-1", kGone).body, "the lookup still finds the order"));
  EXPECT_TRUE(contains(resolve("PO-1", R"({"verdict":"exists","legacy_id":"7","reason":"x"})").body,
                       "under the id " + *legacy.id_of("PO-1")));
  EXPECT_EQ(legacy.calls("GET").back().header("X-Api-Key"), kAcme);
  EXPECT_EQ(resolve("PO-1", R"({"verdict":"gone","reason":"x","unchecked":true})").status, 200);
}

TEST_F(Api, FiltersAreDecodedAsABrowserEncodesThem) {
  proxy.start();
  const std::string odd = "a/b c+d&e=%?é";
  ASSERT_EQ(proxy.post({.reference = odd, .key = "k-1", .headers = {{"Batch-Id", "night"}}}).status, 201);
  make_stuck({"PO-2"});

  EXPECT_EQ(references("reference=A%2FB+c%2Bd%26e%3D%25%3F%C3%A9"), Words{odd});
  EXPECT_EQ(references("key=k-1&batch=night&since=1h"), Words{odd});
  EXPECT_EQ(references("legacy-id=" + *legacy.id_of(odd)), Words{odd});
  EXPECT_EQ(references("state=stuck,rejected"), Words{"PO-2"});
  EXPECT_EQ(references("until=2020-01-01"), Words{});
}

TEST_F(Api, ABadParameterIsNamed) {
  proxy.start();
  for (const auto& [target, named] :
       Headers{{"/api/orders?stat=stuck", "stat is not a filter"},
               {"/api/orders?state=stuk", "state needs one of"},
               {"/api/orders?batch=", "batch needs a value"},
               {"/api/orders?state=stuck&state=queued", "state is there twice"},
               {"/api/orders?limit=201", "limit must be from 1 to 200"},
               {"/api/orders?limit=0", "limit must be"},
               {"/api/orders?before=x", "before must be"},
               {"/api/stats?since=tuesday", "since needs a time"},
               {"/api/webhooks?delivery=lost", "delivery must be"},
               {"/api/webhooks?after=7", "after must be"},
               {"/api/timelines", "reference is required"},
               {"/api/timelines?reference=%FF", "UTF-8"},
               {"/api/timelines?reference=a&limit=1", "limit is not a parameter"}}) {
    const Reply reply = get(target);
    EXPECT_EQ(reply.outcome(), "400 invalid-request") << target;
    EXPECT_TRUE(contains(reply.json()["detail"].text(), named));
  }
}

TEST_F(Api, ATimelineTellsTheWholeStoryAndNoSecret) {
  proxy.start({{"claim-window", "0s"}});
  make_late("PO-1");

  const Reply reply = get("/api/timelines?reference=po-1");
  const Json order = reply.json()["orders"].items().at(0);
  EXPECT_EQ(members(order["events"], "what"),
            (Words{"sent", "overdue", "answered", "lapsed", "sent", "answered", "purged"}));
  EXPECT_EQ(order["purged_ids"].items().size(), 1);
  EXPECT_FALSE(contains(reply.body, kAcme));
  EXPECT_FALSE(contains(reply.body, "quantity"));
}

TEST_F(Api, EachVerdictIsActedOn) {
  proxy.start();
  for (const char* reference : {"RETRY", "GONE", "EXISTS"}) make_stuck({reference});
  EXPECT_EQ(get("/api/status").json()["ledger"]["stuck"]["held"], 3);

  EXPECT_EQ(resolve("GONE", kGone).json()["state"], "compensated");
  const Json kept =
      resolve("EXISTS", R"({"verdict":"exists","legacy_id":9007199254740993,"reason":"seen"})").json();
  EXPECT_EQ(kept["state"], "confirmed");
  EXPECT_EQ(kept["legacy_id"], "9007199254740993");
  EXPECT_EQ(resolve("RETRY", R"({"verdict":"retry","reason":"ours"})").status, 200);

  EXPECT_EQ(proxy.await("RETRY", "compensated"), "compensated");
  EXPECT_EQ(legacy.count("DELETE"), 1);
  EXPECT_EQ(legacy.id_of("RETRY"), std::nullopt);
  EXPECT_TRUE(contains(get("/api/timelines?reference=GONE").body, "gone: not in the legacy's list"));
  EXPECT_EQ(resolve("GONE", kGone).outcome(), "409 refused");
}

TEST_F(Api, ABadVerdictChangesNothing) {
  proxy.start();
  make_stuck({"PO-1"});
  for (const std::string& body :
       Words{"", "[]", "{", std::string(5000, '['), R"({"verdict":"gone"})",
             R"({"verdict":"gone","reason":" "})", R"({"verdict":"delete","reason":"x"})",
             R"({"verdict":"exists","reason":"x"})", R"({"verdict":"gone","reason":"x","legacy_id":"7"})",
             R"({"verdict":"gone","reason":["x"]})", R"({"verdict":"gone","verdict":"retry","reason":"x"})",
             R"({"verdict":"gone","reason":"x","dry_run":"1"})"}) {
    EXPECT_EQ(resolve("PO-1", body).outcome(), "400 invalid-request") << body.substr(0, 80);
  }
  // An id that went through a double is a little off, and must not hit the neighbour.
  const std::string near = std::to_string(std::stoll(id_of("PO-1")) + 1);
  for (const std::string& id : Words{near, "PO-1", "9223372036854775807"})
    EXPECT_EQ(ask({"POST", "/api/orders/" + id + "/resolve", kJson, kGone}).outcome(), "404 not-found") << id;
  for (const char* query : {"", "?limit=5", "?state=confirmed"})
    EXPECT_EQ(ask({"POST", std::string("/api/resolve") + query, kJson, kGone}).status, 400) << query;
  EXPECT_EQ(
      ask({"POST", "/api/resolve?state=stuck", kJson, R"({"verdict":"exists","legacy_id":"7","reason":"x"})"})
          .status,
      400);
  EXPECT_EQ(proxy.state("PO-1"), "stuck");
}

TEST_F(Api, AFilterIsResolvedAPageAtATime) {
  proxy.start();
  const Headers night{{"Batch-Id", "night"}};
  for (const char* reference : {"A", "B", "C"}) make_stuck({.reference = reference, .headers = night});
  make_stuck({"OTHER"});
  ASSERT_EQ(proxy.post({.reference = "FINE", .headers = night}).status, 201);

  const Json first = ask({"POST", "/api/resolve?batch=night&limit=2", kJson, kGone}).json();
  EXPECT_EQ(members(first["orders"], "reference"), (Words{"C", "B"}));
  EXPECT_EQ(members(first["orders"], "refusal"), (Words{"null", "null"}));
  EXPECT_EQ(
      ask({"POST", "/api/resolve?batch=night&before=" + first["next"].text(), kJson, kGone}).json()["next"],
      nullptr);
  EXPECT_EQ(references("state=stuck"), Words{"OTHER"});
}

TEST_F(Api, FailedWebhooksArePagedAndSentAgain) {
  Inbox inbox;
  start_with_failing_webhooks(inbox);
  for (const char* reference : {"A", "B", "C"}) ASSERT_EQ(proxy.post({reference}).status, 201);
  ASSERT_TRUE(webhooks_fail(3));
  EXPECT_TRUE(contains(get("/metrics").body, R"(undelivered_webhooks{delivery="failed"} 3)"));

  const Json first = get("/api/webhooks?delivery=failed&limit=2").json();
  EXPECT_EQ(members(first["webhooks"], "reference"), (Words{"A", "B"}));
  const Json second = get("/api/webhooks?limit=1&after=" + first["next"].text()).json();
  EXPECT_EQ(members(second["webhooks"], "reference"), Words{"C"});
  EXPECT_EQ(second["next"], nullptr);

  inbox.answer({.refuse = 204});
  const std::string webhook = members(first["webhooks"], "id").at(0);
  for (const auto& [reference, status] : {std::pair{"B", 404}, {"A", 200}})
    EXPECT_EQ(ask({"POST", "/api/orders/" + id_of(reference) + "/webhooks/" + webhook + "/resend"}).status,
              status);
  ASSERT_TRUE(inbox.gets(7));
  EXPECT_EQ(inbox.calls().back().header("webhook-id"), webhook);
  EXPECT_TRUE(webhooks_fail(2));
}

TEST(Vocabulary, IsWholeInTheOpenApiFileTheConsoleAndTheManual) {
  const auto expect_all = [](const auto& names, const std::string& file, const std::string& before,
                             const Words& afters) {
    const std::string text = read_file(in_checkout(file));
    for (const std::string_view name : names) {
      const auto is_there = [&](const std::string& after) {
        return text.find(std::string(before).append(name).append(after)) != std::string::npos;
      };
      EXPECT_TRUE(std::ranges::any_of(afters, is_there)) << file << " lacks " << name;
    }
  };
  expect_all(kNames<State>, "service/api/console/answers.d.ts", "| \"", {"\""});
  expect_all(kNames<EventType>, "service/api/console/answers.d.ts", "| \"", {"\""});
  expect_all(kNames<EventType>, "docs/audit.md", "`", {"`"});
  expect_all(kNames<StuckReason>, "docs/runbook.md", "`", {"`"});
  const auto expect_in_openapi = [&](const auto&... names) {
    (expect_all(names, "openapi/admin.yaml", "", {",", "]"}), ...);
  };
  expect_in_openapi(kNames<State>, kNames<EventType>, kNames<StuckReason>, kNames<Meaning>);
}

TEST_F(Api, IsAsItsOpenApiFileSays) {
  proxy.set({{"claim-window", "0s"}});
  Inbox inbox;
  start_with_failing_webhooks(inbox);
  make_late("LATE");
  make_stuck({"A"});
  make_stuck({.reference = "B", .headers = {{"Batch-Id", "night"}}});
  make_stuck({"C"});
  ASSERT_EQ(proxy.post({"A"}).status, 503);
  ASSERT_TRUE(eventually([&] { return get("/api/status").json()["ledger"]["outages"].items().size() == 1; }));
  const std::string resolve_a = "/api/orders/" + id_of("A") + "/resolve";
  const std::string webhook = get("/api/webhooks").json()["webhooks"].items().at(0)["id"].text();
  const std::vector<Request> operations{
      {"GET", "/api/status?"},
      {"GET", "/api/orders?limit=2"},
      {"GET", "/api/orders.csv?limit=2"},
      {"GET", "/api/counts?prefix=a"},
      {"GET", "/api/batches?limit=1"},
      {"GET", "/api/batches/failures?batch=night&consumer=" + std::string(kAcme)},
      {"GET", "/api/batches/failures.csv?batch=night&consumer=" + std::string(kAcme)},
      {"GET", "/api/refusals?part=a"},
      {"GET", "/api/consumers?part=a"},
      {"POST", "/api/webhooks/resend?delivery=delivered", kJson, "{}"},
      {"POST", "/api/pause?", kJson, R"({"reason":"a test"})"},
      {"GET", "/api/status?"},
      {"POST", "/api/resume?", kJson, "{}"},
      {"GET", "/api/timelines?reference=LATE"},
      {"GET", "/api/stats?since=1h"},
      {"POST", resolve_a + "?", kJson, kGone},
      {"POST", "/api/resolve?state=stuck", kJson, kGone},
      {"GET", "/api/webhooks?limit=1"},
      {"POST", "/api/orders/" + id_of("LATE") + "/webhooks/" + webhook + "/resend?"},
      {"GET", "/metrics?"}};
  Transcript transcript;
  const auto try_all = [&](const std::function<void(Request&)>& change) {
    for (Request request : operations) {
      change(request);
      transcript.call(proxy.admin_port(), request);
    }
  };
  try_all([](Request&) {});
  try_all([](Request&) {});
  try_all([](Request& request) { request.target += "&unknown=1"; });
  try_all([](Request& request) { request.body.append(request.body.empty() ? 0 : 20'000, ' '); });
  try_all([](Request& request) { request.headers.emplace_back("Origin", "https://shop.example"); });
  transcript.call(proxy.admin_port(), {"POST", "/api/orders/1/resolve", kJson, kGone});
  transcript.call(proxy.admin_port(), {"POST", "/api/orders/1/webhooks/1/resend"});
  hide_ledger();
  try_all([](Request&) {});
  put_ledger_back();

  proxy.stop();
  proxy.environment["ORDER_PROXY_ADMIN_TOKEN"] = kToken;
  proxy.start();
  try_all([](Request&) {});
  EXPECT_TRUE(transcript.covers("openapi/admin.yaml"));
}

}  // namespace
}  // namespace order_proxy::test

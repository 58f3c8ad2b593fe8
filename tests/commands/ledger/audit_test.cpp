#include <algorithm>
#include <csignal>
#include <set>
#include <thread>

#include "either_ledger.hpp"

namespace order_proxy::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Audit, OnEitherLedger, testing::Values("sqlite", "postgresql"),
                         [](const auto& test) { return test.param; });

TEST_P(OnEitherLedger, EachCriterionFindsItsOrders) {
  proxy.start({{"hold-blind-deletes", ""}});
  place({.reference = "PO-1", .key = "\"first\"", .headers = {{"Batch-Id", "monday"}}});
  place({.reference = "PO-2", .client = kGlobex, .headers = {{"Batch-Id", "monday"}}});
  // Times are kept in milliseconds, and PO-3 needs one of its own.
  std::this_thread::sleep_for(1ms);
  legacy.script("POST", "PO-3", {.refuse = 422});
  EXPECT_EQ(proxy.post({"PO-3"}).status, 422);
  make_stuck({"PO-4"});
  const std::string acme = shown("PO-1")["consumer"].text();
  const std::string third = shown("PO-3")["created_at"].text();

  EXPECT_EQ(listed(), (Strings{"PO-4", "PO-3", "PO-2", "PO-1"}));
  EXPECT_EQ(listed({"--limit", "1"}), Strings{"PO-4"});
  EXPECT_EQ(listed({"--state", "confirmed,stuck"}), (Strings{"PO-4", "PO-2", "PO-1"}));
  EXPECT_EQ(listed({"--state", "unsettled"}), Strings{"PO-4"});
  EXPECT_EQ(listed({"--trouble", "held"}), Strings{"PO-4"});
  EXPECT_EQ(listed({"--trouble", "restored"}), Strings{});
  EXPECT_EQ(listed({"--consumer", acme}), (Strings{"PO-4", "PO-3", "PO-1"}));
  EXPECT_EQ(listed({"--batch", "monday"}), (Strings{"PO-2", "PO-1"}));
  EXPECT_EQ(listed({"--batch", "monday", "--consumer", acme, "--state", "confirmed"}), Strings{"PO-1"});
  EXPECT_EQ(listed({"--since", third}), (Strings{"PO-4", "PO-3"}));
  EXPECT_EQ(listed({"--since", "1h", "--until", third}), (Strings{"PO-2", "PO-1"}));
  EXPECT_EQ(listed({"--reference", " po-2"}), Strings{"PO-2"});
  EXPECT_EQ(listed({"--prefix", "po-", "--state", "stuck,confirmed"}), (Strings{"PO-4", "PO-2", "PO-1"}));
  EXPECT_EQ(listed({"--prefix", "o-"}), Strings{});
  EXPECT_EQ(listed({"--part", "o-3"}), Strings{"PO-3"});
  EXPECT_EQ(listed({"--part", "%"}), Strings{});
  EXPECT_EQ(listed({"--key", "first"}), Strings{"PO-1"});
  EXPECT_EQ(listed({"--legacy-id", legacy.id_of("PO-2").value()}), Strings{"PO-2"});
  EXPECT_EQ(ledger({"consumer"}, std::string(kAcme) + "\r\n"), acme + "\n");
  EXPECT_EQ(ledger({"consumer"}, std::string("x-api-key: ") + kAcme), acme + "\n");
  const std::string config = proxy.folder().write("other.toml", "client-key-header = ['X-Tenant']");
  EXPECT_EQ(ledger({"consumer", "--config", config}, "key"),
            ledger({"consumer", "--client-key-header", "X-Tenant"}, "key"));
  EXPECT_NE(ledger({"consumer", "--config", config}, "key"), ledger({"consumer"}, "key"));
  EXPECT_TRUE(ends(proxy.ledger({"consumer"}, "somebody:else"), 0, "no order of this consumer"));

  const std::string batches =
      "SELECT batch, sum(orders), sum(confirmed), sum(unsettled) FROM audit_batches GROUP BY batch";
  const std::string joined =
      "SELECT count(*) FROM audit_events e JOIN audit_orders o USING (order_id) WHERE o.reference = 'PO-1' "
      "AND e.at >= o.created_at";
  EXPECT_TRUE(contains(sql(batches), "monday|2|2|0"));
  EXPECT_EQ(std::stoi(sql(joined)), 2);

  EXPECT_TRUE(ends(proxy.ledger({"reconcile", "-"}, dump()), 1, "0 ghosts, 0 missing, 1 unsettled"));
  EXPECT_TRUE(contains(ledger({"resolve", "PO-4", "--gone", "--reason", "looked"}), "now compensated"));
  EXPECT_TRUE(contains(ledger({"import", "-"}, "reference\nOLD-1\n"), "Imported 1 reference"));
  EXPECT_TRUE(contains(ledger({"verify"}), "Read 5 orders, and found no flaw"));
}

TEST_P(OnEitherLedger, RetentionLeavesTombstonesAndWhatIsUnsettled) {
  const std::string config = proxy.folder().write("proxy.toml", "retention = '30d'");
  proxy.start({{"hold-blind-deletes", ""}, {"config", config}});
  place({.reference = "PO-1", .key = "first"});
  legacy.script("POST", "PO-2", {.refuse = 422});
  EXPECT_EQ(proxy.post({"PO-2"}).status, 422);
  make_stuck({"PO-3"});
  EXPECT_EQ(stats()["orders"], 3);

  proxy.folder().write("proxy.toml", "retention = '1s'");
  proxy.process().signal(SIGHUP);
  ASSERT_TRUE(eventually([&] { return stats()["orders"] == 1; }));
  EXPECT_EQ(listed(), (Strings{"PO-3", "PO-1"}));
  EXPECT_EQ(listed({"--key", "first"}), Strings{});
  EXPECT_EQ(stats()["posts"], 1);
  EXPECT_TRUE(contains(ledger({"show", "PO-1"}), "removed by retention"));
  const Reply repeat = proxy.post({"PO-1"});
  EXPECT_EQ(repeat.outcome(), "409 reference-in-use");
  EXPECT_EQ(repeat.json()["legacy_id"].text(), legacy.id_of("PO-1"));
  EXPECT_TRUE(contains(ledger({"verify"}), "no flaw"));
}

TEST_P(OnEitherLedger, ABatchKeepsItsCountsWhenItIsSentAgain) {
  const std::string config = proxy.folder().write("proxy.toml", "retention = '30d'");
  proxy.start({{"lookup-url", lookup_url()}, {"config", config}});
  const auto send = [&](const std::string& batch, const std::string& reference) {
    return proxy.post({.reference = reference, .headers = {{"Batch-Id", batch}}}).outcome();
  };
  const auto has_counts = [&](const std::string& batch, const std::string& counts) {
    return eventually([&] {
      return contains(proxy.ledger({"batches", "--batch", batch, "--format", "jsonl"}).out, counts);
    });
  };
  legacy.script("POST", "REJECTED", {.refuse = 422});
  legacy.script("POST", "PURGED", {.status = 500});
  for (const char* reference : {"REFUSED", "REFUSED", "LATER"})
    legacy.script("GET", reference, {.refuse = 503});
  for (const char* reference : {"FINE", "FINE", "REJECTED", "PURGED", "REFUSED", "REFUSED", "LATER"})
    send("first", reference);
  ASSERT_EQ(proxy.await("PURGED", "compensated"), "compensated");
  ASSERT_TRUE(has_counts("first", R"("orders":5,"confirmed":1,"failed":4)"));
  // A refusal no longer counts once the same batch has got the order through.
  ASSERT_EQ(send("first", "LATER"), "201");
  const std::string first = R"("orders":5,"confirmed":2,"failed":3,"under_way":0,"replayed":0)";
  EXPECT_TRUE(has_counts("first", first));
  EXPECT_EQ(call(proxy.admin_port(), {"GET", "/api/counts"}).json()["orders"],
            static_cast<int>(listed({}).size()));
  EXPECT_EQ(call(proxy.admin_port(), {"GET", "/api/counts?state=confirmed"}).json()["orders"], 2);

  const Strings all{"FINE", "REJECTED", "PURGED", "REFUSED", "LATER"};
  for (const std::string& reference : all) ASSERT_EQ(send("second", reference), "201");
  EXPECT_TRUE(has_counts("second", R"("orders":5,"confirmed":5,"failed":0,"under_way":0,"replayed":2)"));
  EXPECT_TRUE(has_counts("first", first));
  EXPECT_EQ(sql("SELECT batch, orders, confirmed, rejected, compensated, not_sent, replayed FROM "
                "audit_batches ORDER BY 1"),
            "first|5|2|1|1|1|0\nsecond|5|5|0|0|0|2");
  for (const auto& [batch, confirmed, posts] : {std::tuple{"first", 2, 4}, {"second", 5, 3}}) {
    const Json counts = stats({"--batch", batch});
    EXPECT_EQ(counts["orders"], 5);
    EXPECT_EQ(counts["states"]["confirmed"], confirmed);
    EXPECT_EQ(counts["posts"], posts);
  }
  EXPECT_EQ(listed({"--batch", "second"}).size(), 5);
  EXPECT_EQ(call(proxy.admin_port(), {"GET", "/api/counts?batch=second"}).json()["states"]["confirmed"], 5);
  Strings failures;
  for (const Json& one :
       Json::parse_lines(ledger({"batches", "--batch", "first", "--failures", "--format", "jsonl"})))
    failures.push_back(one["reference"].text() + " " + one["state"].text());
  EXPECT_EQ(failures, (Strings{"PURGED compensated", "REFUSED not_sent", "REJECTED rejected"}));
  EXPECT_TRUE(ends(proxy.ledger({"batches", "--batch", "third"}), 1, "No batch matches"));

  proxy.folder().write("proxy.toml", "retention = '1s'");
  proxy.process().signal(SIGHUP);
  EXPECT_TRUE(eventually(
      [&] { return sql("SELECT batch FROM batch_counters UNION SELECT batch FROM requests").empty(); }));
  EXPECT_EQ(stats()["turned_away"], 0);
}

TEST_P(OnEitherLedger, AnErasureRemovesAnswersAndKeepsWhatProtectsTheOrders) {
  proxy.start({{"hold-blind-deletes", ""}});
  for (const char* reference : {"PO-1", "PO-2"}) place({reference});
  place({"PO-3", kGlobex});
  make_stuck({"PO-4"});
  const std::string with_answers = "SELECT reference FROM orders WHERE answer IS NOT NULL ORDER BY id";
  EXPECT_TRUE(ends(proxy.ledger({"erase", "--reason", "x"}), 2, "--reference or --consumer"));
  EXPECT_TRUE(ends(proxy.ledger({"erase", "--reference", "PO-9", "--reason", "x"}), 1, "No order matches"));
  EXPECT_TRUE(
      contains(ledger({"erase", "--reference", "po-1", "--reason", "asked for", "--operator", "privacy"}),
               "Erased 1 answer"));
  EXPECT_EQ(sql(with_answers), "PO-2\nPO-3");
  EXPECT_TRUE(ends(proxy.ledger({"erase", "--consumer", shown("PO-1")["consumer"].text(), "--reason", "x"}),
                   1, "PO-4 is not erased"));
  EXPECT_EQ(sql(with_answers), "PO-3");

  EXPECT_TRUE(contains(ledger({"show", "PO-1"}), "erased by privacy; asked for"));
  EXPECT_EQ(proxy.post({"PO-1"}).json()["legacy_id"].text(), legacy.id_of("PO-1"));
  EXPECT_EQ(legacy.count("POST", "PO-1"), 1);
  EXPECT_TRUE(contains(ledger({"verify"}), "no flaw"));
}

TEST_P(OnEitherLedger, APauseIsRecordedWithItsOperator) {
  proxy.start();
  EXPECT_TRUE(ends(proxy.ledger({"pause"}), 2, "--reason"));
  EXPECT_TRUE(contains(ledger({"pause", "--reason", "an upgrade", "--operator", "night-desk"}), "Paused"));
  EXPECT_TRUE(contains(ledger({"pause", "--reason", "again"}), "already"));
  EXPECT_EQ(sql("SELECT count(*) FROM resources WHERE pause IS NOT NULL"), "1");
  EXPECT_TRUE(contains(ledger({"resume", "--operator", "day-desk"}), "Resumed"));
  EXPECT_TRUE(contains(ledger({"resume"}), "not paused"));
  EXPECT_EQ(sql("SELECT what, operator, reason FROM audit_pauses ORDER BY at"),
            "paused|night-desk|an upgrade\nresumed|day-desk|");
}

using Audit = Operator;

TEST_F(Audit, AReplayIsCountedWithoutASync) {
  proxy.environment = {{"LD_PRELOAD", built("libfaulty_disk.so")},
                       {"ASAN_OPTIONS", "verify_asan_link_order=0"}};
  proxy.start();
  place({"PO-1"});
  proxy.folder().write("disk-fails", "");
  place({.reference = "PO-1", .headers = {{"Batch-Id", "again"}}});
  EXPECT_TRUE(eventually([&] { return stats({"--batch", "again"})["replayed"] == 1; }));
  proxy.kill();
}

TEST_F(Audit, AnErasedAnswerIsNeitherInTheFileNorInItsLog) {
  proxy.start();
  for (int n = 0; n < 300; ++n) {
    const std::string reference = "PO-" + std::to_string(n);
    legacy.script(
        "POST", reference,
        {.body = R"({"id":)" + std::to_string(n) + R"(,"note":")" + std::string(n * 37 % 900, 'x') + "\"}"});
    place({reference, n % 3 == 0 ? kGlobex : kAcme});
  }
  const std::string acme = shown("PO-1")["consumer"].text();
  const std::string samples =
      sqlite("SELECT hex(substr(answer, -24)) FROM orders WHERE consumer = '" + acme + "'");
  const auto copies = [&] {
    const std::string files =
        read_file(proxy.ledger_location()) + read_file(proxy.ledger_location() + "-wal");
    int found = 0;
    for (std::size_t at = 0; at < samples.size(); at += 49) {
      std::string bytes;
      for (std::size_t n = 0; n < 48; n += 2)
        bytes += static_cast<char>(std::stoi(samples.substr(at + n, 2), nullptr, 16));
      found += files.find(bytes) != std::string::npos ? 1 : 0;
    }
    return found;
  };
  ASSERT_EQ(copies(), 200);
  ledger({"erase", "--consumer", acme, "--reason", "the contract has ended"});
  EXPECT_EQ(copies(), 0);
}

TEST_F(Audit, ATimelineHasEveryAttemptAndThePurgedId) {
  proxy.reloadable().set(kRoomyDeadline).start({{"claim-window", "0s"}});
  legacy.script("POST", "PO-1", {.after = kHeld});
  EXPECT_EQ(proxy.post({"PO-1"}).outcome(), "504 deadline-exceeded");
  ASSERT_EQ(proxy.await("PO-1", "in_doubt"), "in_doubt");
  proxy.reload(kPatient);
  ASSERT_TRUE(eventually([&] { return legacy.id_of("PO-1").has_value(); }));
  const std::string purged = legacy.id_of("PO-1").value();
  const auto held = std::chrono::steady_clock::now() - legacy.calls().at(0).at;
  legacy.release();
  ASSERT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  EXPECT_EQ(proxy.persist({"PO-1"}).outcome(), "201");

  const Json order = shown("po-1");
  Strings story;
  for (const Json& event : order["events"].items())
    story.push_back(event["attempt"].text() + " " + event["what"].text());
  story.resize(8);
  EXPECT_EQ(story, (Strings{"1 sent", "1 overdue", "1 answered", "1 lapsed", "1 sent", "1 answered",
                            "1 purged", "2 sent"}));
  EXPECT_EQ(order["purged_ids"].dump(), "[\"" + purged + "\"]");
  EXPECT_EQ(listed({"--legacy-id", purged}), Strings{"PO-1"});
  EXPECT_TRUE(contains(ledger({"show", "PO-1"}), "The order " + purged + " is removed"));
  EXPECT_TRUE(contains(ledger({"show", "PO-1", "--format", "csv"}), R"("answered","DELETE",204)"));
  EXPECT_TRUE(ends(proxy.ledger({"show", "PO-2"}), 1, "no order 'PO-2'"));

  const Json counts = stats();
  EXPECT_EQ(counts["posts"], 2);
  EXPECT_EQ(counts["post_latency"]["answers"], 2);
  EXPECT_GE(std::stod(counts["timeout_rate"].text()), 0.5);
  EXPECT_GE(std::stoi(counts["post_latency"]["max_ms"].text()), held / 1ms);
}

TEST_F(Audit, AGatewaysAnswerIsNoMeasureOfTheLegacy) {
  proxy.start();
  legacy.script("POST", "PO-1", {.gateway = 504});
  EXPECT_EQ(proxy.post({"PO-1"}).status, 502);
  EXPECT_EQ(stats()["post_latency"]["answers"], 0);
  EXPECT_TRUE(contains(ledger({"stats"}), "do not lower --settle"));
}

TEST_F(Audit, AReferenceStaysText) {
  proxy.start();
  place({.reference = "=1+1;=2", .headers = {{"Batch-Id", "@a\xE2\x80\xAE"}}});
  EXPECT_TRUE(contains(ledger({"list", "--format", "csv"}), "\n\"'=1+1;=2\","));
  EXPECT_TRUE(contains(ledger({"list", "--format", "csv"}), ",\"'@a"));
  EXPECT_TRUE(contains(ledger({"list"}), "@a\\u202e"));
  EXPECT_TRUE(contains(ledger({"show", "=1+1;=2"}), "@a\\u202e"));
  EXPECT_TRUE(
      contains(ledger({"reconcile", "-"}, ledger({"list", "--format", "csv"})), "0 ghosts, 0 missing"));
}

TEST_F(Audit, AnExportHasEveryOrderOnceAndATableSaysThatItIsCut) {
  fill(2500);
  const Strings all = listed();
  EXPECT_EQ(all.size(), 2500);
  EXPECT_EQ(std::set(all.begin(), all.end()).size(), 2500);
  EXPECT_EQ(listed({"--state", "unsettled,confirmed,rejected,compensated,not_sent"}), all);
  EXPECT_EQ(listed({"--state", "pending"}).size(), 5);
  EXPECT_TRUE(ends(proxy.ledger({"list"}), 0, "the newest 50"));
  EXPECT_EQ(std::ranges::count(ledger({"list", "--limit", "all"}), '\n'), 2501);
  EXPECT_TRUE(ends(run({{"sh", "-c", R"("$0" ledger list --ledger "$1" >/dev/full)", built("order-proxy"),
                         proxy.ledger_location()}}),
                   2, "No space left"));
}

TEST_P(OnEitherLedger, OutagesThatOverlapEachCountTheirOwnOrders) {
  proxy.start();
  for (const char* reference : {"PO-1", "PO-2", "PO-3", "PO-4"}) {
    place({reference});
    // Times are kept in milliseconds, and each order needs one of its own.
    std::this_thread::sleep_for(1ms);
  }
  proxy.stop();
  sql("UPDATE orders SET updated_at = created_at + 60000");
  // It begins with one order and ends just after another. The highest number is listed first.
  const auto add_outage = [&](const std::string& number, const std::string& first, const std::string& last) {
    sql("INSERT INTO outages SELECT 'order', " + number +
        ", 'POST', 'down', 3, a.created_at, 0, 0, b.created_at + 1, a.id FROM orders a, orders b "
        "WHERE a.reference = '" +
        first + "' AND b.reference = '" + last + "'");
  };
  add_outage("3", "PO-3", "PO-4");
  add_outage("2", "PO-2", "PO-2");
  add_outage("1", "PO-1", "PO-3");

  const Json outages = stats()["outages"];
  Strings waited;
  for (const Json& outage : outages.items()) waited.push_back(outage["waited"]["confirmed"].dump());
  EXPECT_EQ(waited, (Strings{"2", "1", "3"}));
}

TEST_F(Audit, TheTalliesAgreeWithTheOrders) {
  fill(2500, "20m");
  EXPECT_EQ(stats(), stats({"--batch", "batch-1"}));
  EXPECT_EQ(stats()["orders"], 2500);
  EXPECT_TRUE(contains(ledger({"stats"}), "suggest --settle"));
  EXPECT_TRUE(contains(ledger({"stats", "--format", "csv"}), "\"orders\",2500"));

  const Strings all = listed();
  for (const int apart : {7, 1500}) {
    Words range{"--since", shown(all.at(100 + apart))["created_at"].text(), "--until",
                shown(all.at(100))["created_at"].text()};
    const Json by_minute = stats(range);
    EXPECT_EQ(by_minute["orders"], apart);
    range.insert(range.end(), {"--batch", "batch-1"});
    EXPECT_EQ(by_minute, stats(range));
  }
}

TEST_F(Audit, TimesAreReadWithTheirOffset) {
  fill(1);
  sqlite("UPDATE orders SET id = (unixepoch('2025-03-31 20:00:00') * 1000 + 500) << 20");
  for (const char* time :
       {"2025-03-31", "2025-03-31T22:00+02:00", "2025-03-31 20:00:00.5Z", "2025-03-31T15:00-0500",
        "2025-03-31 20:00:00 UTC", "2025-03-31t20:00:00.500999999z"}) {
    EXPECT_EQ(listed({"--since", time}).size(), 1) << time;
  }
  for (const char* time :
       {"2025-04-01", "2025-03-31T22:01+02:00", "2025-03-31T20:00:00.501", "2025-03-31T15:01-05:00"}) {
    EXPECT_EQ(listed({"--since", time}).size(), 0) << time;
  }
}

TEST_F(Audit, BadOptionsAreNamed) {
  EXPECT_TRUE(ends(proxy.ledger({"list"}), 2, "no such file"));
  fill(1);
  for (const char* time : {"01/02/2025", "2025-02-30", "2025-03-31T24:00", "2025", "2025-03-31T20",
                           "2025-03-31T20:00+2x", "9999-01-01", "2025-03-31$"}) {
    EXPECT_TRUE(ends(proxy.ledger({"list", "--since", time}), 2, "--since needs a time"));
  }
  EXPECT_TRUE(ends(proxy.ledger({"list", "--state", "lost"}), 2, "--state needs one of queued"));
  EXPECT_TRUE(ends(proxy.ledger({"list", "--batch", ""}), 2, "--batch"));
  EXPECT_TRUE(ends(proxy.ledger({"list", "--format", "xml"}), 2, "--format needs"));
  EXPECT_TRUE(ends(proxy.ledger({"list", "--limit", "0"}), 2, "--limit needs"));
}

TEST_F(Audit, RetentionFreesTheSpaceOfWhatItForgets) {
  fill(3000);
  const auto pages_in_use = [&] {
    return std::stoi(
        sqlite("SELECT page_count - freelist_count FROM pragma_page_count, pragma_freelist_count"));
  };
  const int before = pages_in_use();
  proxy.start({{"retention", "1m"}});
  ASSERT_TRUE(eventually([&] { return std::stoi(stats()["orders"].text()) <= 30; }, 2min));
  EXPECT_LT(pages_in_use(), before / 2);
}

}  // namespace
}  // namespace order_proxy::test

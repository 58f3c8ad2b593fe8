// What the ledger keeps of requests that made no attempt, and of keys that are not filed yet.
#include "either_ledger.hpp"

namespace order_proxy::test {
namespace {

TEST_P(OnEitherLedger, TheViewsHaveTheirColumns) {
  fill(1);
  const std::string views =
      server ? "SELECT table_name, string_agg(column_name, ' ' ORDER BY ordinal_position) "
               "FROM information_schema.columns WHERE table_name LIKE 'audit%' GROUP BY 1 ORDER BY 1"
             : "SELECT v.name, (SELECT group_concat(name, ' ') FROM pragma_table_info(v.name)) "
               "FROM sqlite_schema v WHERE v.name LIKE 'audit%' ORDER BY 1";
  EXPECT_EQ(sql(views),
            "audit_batch_orders|batch consumer reference order_id state replayed resource\n"
            "audit_batches|batch consumer orders confirmed rejected compensated not_sent unsettled replayed "
            "resource\n"
            "audit_events|order_id reference consumer number at what state attempt call status took_ms "
            "legacy_id request_id detail meaning operator resource\n"
            "audit_orders|order_id reference consumer state trouble attempts legacy_id batch tombstone "
            "created_at updated_at resource\n"
            "audit_pauses|at what operator reason resource\n"
            "audit_refusals|reference consumer batch status cause detail times first_at last_at resource");
}

TEST_P(OnEitherLedger, ARefusalIsKeptWithItsCauseAndCountsForItsBatch) {
  proxy.start({{"reference-length", "8"}});
  const Headers batch{{"Batch-Id", "night"}};
  place({.reference = "TAKEN", .key = "used"});
  place({.reference = "FINE", .headers = batch});
  for (int repeats = 0; repeats < 2; ++repeats) {
    for (const Order& order :
         {Order{.reference = "TAKEN", .headers = batch, .quantity = 2},
          Order{.reference = "REUSED", .key = "used", .headers = batch},
          Order{.reference = "FAR-TOO-LONG", .headers = batch}, Order{.headers = batch, .body = R"({"n":1})"},
          Order{.headers = batch, .body = R"({"n":2})"}, Order{.reference = "NO-BATCH", .key = "used"}})
      EXPECT_GE(proxy.post(order).status, 400);
  }
  proxy.stop();
  EXPECT_EQ(sql("SELECT coalesce(reference, ''), batch, status, cause, times FROM audit_refusals ORDER BY 1"),
            "|night|400|invalid-request|2\n"
            "|night|400|invalid-request|2\n"
            "FAR-TOO-LONG|night|400|invalid-request|2\n"
            "NO-BATCH||422|key-reused|2\n"
            "REUSED|night|422|key-reused|2\n"
            "TAKEN|night|409|reference-in-use|2");
  EXPECT_TRUE(contains(ledger({"batches", "--format", "jsonl"}), R"("orders":6,"confirmed":1,"failed":5)"));
  const auto failures =
      Json::parse_lines(ledger({"batches", "--batch", "night", "--failures", "--format", "jsonl"}));
  ASSERT_EQ(failures.size(), 5);
  EXPECT_EQ(failures.back()["reference"], "TAKEN");
  EXPECT_EQ(failures.back()["state_now"].dump(), "null");
  EXPECT_TRUE(ends(proxy.ledger({"show", "no-batch"}), 1, "was refused with 422 key-reused"));
}

TEST_P(OnEitherLedger, AKeyAndALegacyIdAreFoundAfterACrash) {
  proxy.start();
  place({.reference = "PO-1", .key = "first"});
  proxy.kill();
  EXPECT_EQ(listed({"--key", "first"}), Strings{"PO-1"});
  EXPECT_EQ(listed({"--legacy-id", legacy.id_of("PO-1").value()}), Strings{"PO-1"});
  EXPECT_TRUE(contains(ledger({"verify"}), "no flaw"));

  proxy.start();
  EXPECT_EQ(proxy.post({.reference = "PO-2", .key = "first"}).outcome(), "422 key-reused");
  proxy.stop();
  EXPECT_EQ(sql("SELECT count(*) FROM filed_keys UNION ALL SELECT count(*) FROM filed_legacy_ids"), "1\n1");
}

}  // namespace
}  // namespace order_proxy::test

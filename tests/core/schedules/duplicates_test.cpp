// --accepts-duplicates.
#include <fmt/format.h>

#include "stage.hpp"

namespace order_proxy::test {
namespace {

const Policy kLedgerAlone{.accepts_duplicates = true};
const Policy kSearching{.has_lookup = true, .accepts_duplicates = true};
const Policy kRecovering{.has_lookup = true, .accepts_duplicates = true, .atomic_create = true};

Response records(std::string_view first, std::string_view second) {
  return json(fmt::format(R"({{"data":[{},{}]}})", first, second));
}

// The first attempt was never seen, and the second is confirmed as 1001.
void make_confirmed_after_unseen_attempt(Stage& stage) {
  make_failed(stage);
  stage.answer("DELETE", 404);
  ASSERT_EQ(stage.answer("GET", 404), "compensated");
  make_pending_after_lookup(stage);
  stage.answer("POST", 201);
  ASSERT_EQ(stage.answer("GET", 200), "confirmed, #2 gets 201");
}

TEST(Duplicates, AreRefusedUnsentWhereTheLedgerKnowsAnOrder) {
  Stage stage(kLedgerAlone);
  make_confirmed(stage);
  EXPECT_EQ(stage.place({.consumer = "globex"}), "#2 gets reference-in-use");
  EXPECT_EQ(stage.place({.reference = "po-1", .async = true}), "#3 gets reference-in-use");
  EXPECT_EQ(stage.place(), "#4 gets 201 replayed");

  Stage imported(kLedgerAlone);
  imported.amend(protocol::Import{{"PO-1"}});
  EXPECT_EQ(imported.place(), "#1 gets reference-in-use");
}

TEST(Duplicates, AreNoneForAnotherConsumerUnderConsumerScope) {
  Stage stage({.scope = Scope::consumer, .accepts_duplicates = true});
  make_confirmed(stage);
  EXPECT_EQ(stage.place({.consumer = "globex"}), "pending, POST");
}

TEST(Duplicates, LeaveTheQueueUnsentIfAnImportHasComeSince) {
  Stage stage(kLedgerAlone);
  stage.pause();
  stage.place({.async = true});
  stage.amend(protocol::Import{{"PO-1"}});
  EXPECT_EQ(stage.pause(false), "rejected");
}

TEST(Duplicates, AreRuledOutByAnImportBeforeAnythingIsPlacedWithoutALookup) {
  Stage stage(kLedgerAlone);
  stage.pause();
  stage.place({.async = true});
  stage.await_import();
  EXPECT_EQ(stage.pause(false), "");
  EXPECT_EQ(stage.place({.reference = "PO-2"}), "#2 gets not-sent");

  Stage searching(kSearching);
  searching.await_import();
  make_pending_after_lookup(searching);
}

TEST(Duplicates, AreRuledOutByAWindowWithoutPostsAfterABrokenHistory) {
  Stage stage(kSearching);
  stage.lose_history();
  stage.pass(kSettle - 1s);
  EXPECT_EQ(stage.place(), "#1 gets not-sent");
  stage.pass(1s);
  make_pending_after_lookup(stage);

  Stage unique(kLookup);
  unique.lose_history();
  make_pending_after_lookup(unique);
}

TEST(Duplicates, NeverComeOfASecondPostBesideAnOpenOne) {
  Stage stage(kRecovering);
  make_pending_after_lookup(stage);
  stage.lose("POST");
  EXPECT_EQ(stage.answer("GET", 404), "");
  EXPECT_EQ(stage.place(), "GET");
  EXPECT_EQ(stage.answer("GET", 404), "");
  EXPECT_EQ(stage.pass(4s), "GET");
  EXPECT_EQ(stage.answer("GET", 200), "confirmed, #1 gets 200, #2 gets 200 replayed");
}

TEST(Duplicates, AreLookedForAfterALaterAttemptIsConfirmed) {
  Stage stage(kSearching);
  make_confirmed_after_unseen_attempt(stage);
  EXPECT_EQ(stage.pass(2 * kSettle), "GET");
  EXPECT_EQ(stage.answer("GET", 200), "");
  EXPECT_EQ(stage.order().envelope, nullptr);
}

TEST(Duplicates, ThatHaveLandedMakeTheConfirmedOrderStuckAndAreNotDeleted) {
  const std::string ours = R"({"id":1001,"orderRef":"PO-1"})";
  const std::string nameless = R"({"orderRef":"PO-1"})";
  for (const Response& found :
       {records(ours, R"({"id":7,"orderRef":"PO-1"})"), records(nameless, nameless)}) {
    Stage stage(kSearching);
    make_confirmed_after_unseen_attempt(stage);
    stage.pass(2 * kSettle);
    stage.search_from_now_on();
    EXPECT_EQ(stage.say("GET", found), "stuck");
    EXPECT_EQ(stage.order().stuck_reason, StuckReason::doubled);
    EXPECT_TRUE(
        stage.resolve(protocol::Resolve::Verdict::retry).starts_with("refused: there is nothing to retry"));
    stage.resolve(protocol::Resolve::Verdict::exists, "1001");
    EXPECT_EQ(stage.place(), "#3 gets 200 confirmed");
  }
}

TEST(Duplicates, AreStillLookedForAfterACancellation) {
  Stage stage(kSearching);
  make_confirmed_after_unseen_attempt(stage);
  stage.cancel();
  stage.answer("GET", 200);
  stage.answer("DELETE", 204);
  ASSERT_EQ(stage.answer("GET", 404), "compensated, #3 gets 204");
  EXPECT_EQ(stage.pass(2 * kSettle), "GET");
  EXPECT_EQ(stage.answer("GET", 200, "7"), "stuck");
}

}  // namespace
}  // namespace order_proxy::test

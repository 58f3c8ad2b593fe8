// Rule 8 under --jwt-keys: a token lends no authority, and one subject may have several accounts.
#include "stage.hpp"

namespace order_proxy::test {
namespace {

const Policy kTokens{.names_consumers = true};
const Ask kWrites{.async = true, .scope = "write", .account = "A"};

std::string poll_with(Stage& stage, const std::string& token, const std::string& scope,
                      const std::string& account) {
  stage.status({.reference = "other", .credential = token, .scope = scope, .account = account});
  return stage.pass(5s);
}

TEST(Grant, OfAnotherScopeOrAccountIsNeitherBorrowedNorDisplacesTheOrdersOwn) {
  Stage stage(kTokens);
  stage.place(kWrites);
  stage.pass(1s);
  ASSERT_EQ(stage.answer("POST", 401), "queued");
  EXPECT_EQ(poll_with(stage, "a dashboard's", "read", "A"), "");
  EXPECT_EQ(poll_with(stage, "another account's", "write", "B"), "");

  stage.status({.reference = "other", .credential = "fresh", .scope = "write", .account = "A"});
  EXPECT_EQ(poll_with(stage, "a dashboard's next", "read", "A"), "pending, POST");
  EXPECT_EQ(stage.last_call().envelope->client_keys,
            (Headers{{"X-Api-Key", "A"}, {"Authorization", "fresh"}}));
}

TEST(Grant, IsNotBorrowedAfterA403UnlessTheOrdersOwnTokenHasExpired) {
  for (const auto& [wait, outcome] : {std::pair{1s, "rejected"}, {61s, "queued"}}) {
    Stage stage(kTokens);
    stage.place(kWrites);
    stage.pass(wait);
    EXPECT_EQ(stage.answer("POST", 403), outcome);
  }
}

TEST(Grant, OfARepeatFreesAStuckOrderOnlyIfItIsTheOrdersOwn) {
  Stage stage(kTokens);
  make_blind_delete(stage, {.scope = "write"});
  ASSERT_EQ(stage.answer("DELETE", 403), "stuck");
  EXPECT_EQ(stage.place({.credential = "mightier", .scope = "admin"}), "#2 gets needs-attention");
  EXPECT_EQ(stage.cancel({.credential = "mightier", .scope = "admin"}), "compensating, DELETE");
}

TEST(Grant, OfACancellationIsKeptForItsDelete) {
  Stage stage(kTokens);
  make_confirmed(stage, {.scope = "write"});
  stage.cancel({.scope = "write"});
  stage.answer("DELETE", 500);
  stage.pass(1s);
  stage.answer("DELETE", 401);
  EXPECT_EQ(stage.place({.credential = "mightier", .scope = "admin"}), "#3 gets needs-attention");
}

TEST(Grant, ThatAnOlderLedgerLacksLendsOnlyTheToken) {
  Stage stage(kTokens);
  stage.place({.async = true, .account = "A"});
  stage.pass(1s);
  stage.answer("POST", 401);
  EXPECT_EQ(poll_with(stage, "fresh", "write", "B"), "pending, POST");
  EXPECT_EQ(stage.last_call().envelope->client_keys,
            (Headers{{"X-Api-Key", "A"}, {"Authorization", "fresh"}}));
  stage.answer("POST", 201);
  EXPECT_EQ(stage.place({.scope = "write", .account = "B"}), "#3 gets 201 replayed");
}

TEST(Account, ThatIsNotTheOrdersGetsNoAnswerAndCannotCancel) {
  Stage stage(kTokens);
  make_confirmed(stage, {.scope = "write", .account = "A"});
  const Ask other{.scope = "write", .account = "B"};
  EXPECT_EQ(stage.place(other), "#2 gets reference-in-use");
  EXPECT_EQ(stage.status(other), "#3 gets reference-in-use");
  EXPECT_EQ(stage.cancel(other), "#4 gets reference-in-use");
  EXPECT_EQ(std::get<Problem>(stage.last_reply()).state, State::confirmed);
  EXPECT_EQ(std::get<Problem>(stage.last_reply()).legacy_id, "");
  EXPECT_EQ(stage.status({.scope = "read", .account = "A"}), "#5 gets 200 confirmed");
}

TEST(Account, MayPlaceAnOrderThatAnotherWasRefused) {
  Stage stage(kTokens);
  stage.place({.key = "k", .scope = "write", .account = "mistyped"});
  stage.answer("POST", 422);
  EXPECT_EQ(stage.place({.key = "k", .scope = "write", .account = "A"}), "pending, POST");
}

}  // namespace
}  // namespace order_proxy::test

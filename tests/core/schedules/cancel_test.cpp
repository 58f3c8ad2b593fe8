// DELETE /v2/order/{reference}.
#include "stage.hpp"

namespace order_proxy::test {
namespace {

TEST(Cancel, OfAConfirmedOrderUsesTheCallersCredentialAndFreesTheReference) {
  Stage stage;
  make_confirmed(stage);
  EXPECT_EQ(stage.cancel({.consumer = "globex"}), "#2 gets not-found");
  EXPECT_EQ(stage.cancel({.credential = "fresh"}), "compensating, DELETE");
  EXPECT_EQ(stage.last_call().envelope->client_keys.at(0).value, "fresh");
  EXPECT_EQ(stage.answer("DELETE", 204), "compensated, #3 gets 204");
  EXPECT_EQ(stage.cancel(), "#4 gets 204");
  EXPECT_EQ(stage.place({.payload = "three boxes"}), "pending, POST");
}

TEST(Cancel, OfAQueuedOrderSendsNothing) {
  Stage stage;
  stage.place({.async = true});
  EXPECT_EQ(stage.cancel(), "not_sent, #2 gets 204");
  EXPECT_EQ(stage.pass(kSettle), "");
}

TEST(Cancel, WaitsForTheOpenPostWhose2xxThenConfirmsNothing) {
  Stage stage;
  stage.place({.async = true});
  stage.pass(1s);
  EXPECT_EQ(stage.cancel(), "#2 gets 202 pending");
  EXPECT_EQ(stage.answer("POST", 201), "compensating, DELETE");
  EXPECT_EQ(stage.answer("DELETE", 204), "compensated");
  EXPECT_EQ(stage.pass(kSettle), "");
}

TEST(Cancel, LetsNoWaitingRepeatStartAnAttempt) {
  Stage stage;
  make_blind_delete(stage);
  stage.place();
  EXPECT_EQ(stage.cancel(), "#2 gets order-busy");
  EXPECT_EQ(stage.answer("DELETE", 204), "compensated, #3 gets 204");
}

TEST(Cancel, DoesNotConcernACorrectionThatWasWaiting) {
  Stage stage;
  make_blind_delete(stage);
  EXPECT_EQ(stage.place({.payload = "three boxes"}), "");
  stage.cancel();
  stage.answer("DELETE", 204);
  EXPECT_EQ(stage.answer("POST", 201), "confirmed, #2 gets 201");
}

TEST(Cancel, ThatRetentionForgetsDoesNotConcernANewAttempt) {
  Stage stage({.has_lookup = true});
  stage.place({.async = true});
  stage.cancel();
  stage.place();
  stage.amend(protocol::Expire{stage.wall() + 1ms});
  EXPECT_EQ(stage.answer("GET", 404), "GET");
  EXPECT_EQ(stage.answer("GET", 404), "pending, POST");
}

TEST(Cancel, WaitsForAnotherConsumersOrderUnderTheFence) {
  Stage stage;
  make_confirmed(stage);
  stage.place({.consumer = "globex"});
  EXPECT_EQ(stage.cancel(), "");
  EXPECT_EQ(stage.answer("POST", 409), "rejected, compensating, #2 gets 409, DELETE");
}

TEST(Cancel, ThatTheLegacyRefusesLeavesTheOrderConfirmed) {
  Stage stage({.has_service_credential = true});
  make_confirmed(stage);
  stage.cancel();
  EXPECT_EQ(stage.answer("DELETE", 403), "confirmed, #2 gets 403");
  EXPECT_EQ(stage.place(), "#3 gets 201 replayed");
}

TEST(Cancel, ThatIsRefusedAfterADeleteThatMayHaveWorkedIsStuck) {
  Stage stage({.has_service_credential = true});
  make_confirmed(stage);
  stage.cancel();
  EXPECT_EQ(stage.answer("DELETE", 500), "#2 gets 202 compensating");
  EXPECT_EQ(stage.pass(1s), "DELETE");
  EXPECT_EQ(stage.answer("DELETE", 403), "stuck");
}

TEST(Cancel, OfAnUnsettledOrderUsesTheCallersKeyOnceThatOfItsPostIsRefused) {
  Stage stage;
  stage.place();
  EXPECT_EQ(stage.cancel({.credential = "fresh"}), "#2 gets 202 pending, #1 gets order-busy");
  EXPECT_EQ(stage.answer("POST", 201), "compensating, DELETE");
  EXPECT_EQ(stage.last_call().envelope->client_keys.at(0).value, "token");
  EXPECT_EQ(stage.answer("DELETE", 401), "DELETE");
  EXPECT_EQ(stage.last_call().envelope->client_keys.at(0).value, "fresh");
  EXPECT_EQ(stage.answer("DELETE", 401), "stuck");
}

TEST(Cancel, WhoseLookupOfTheIdIsRefusedLeavesTheOrderConfirmed) {
  Stage stage({.has_lookup = true, .deletes_by_id = true});
  stage.place();
  stage.answer("GET", 404);
  stage.answer("POST", 201, "..");
  EXPECT_EQ(stage.cancel(), "compensating, GET");
  EXPECT_EQ(stage.answer("GET", 403), "confirmed, #2 gets 403");
  EXPECT_EQ(stage.place(), "#3 gets 201 replayed");
}

TEST(Cancel, NeverSaysGoneOfAnOrderThatTheLegacySaidItHas) {
  Stage stage;
  stage.place();
  stage.answer("POST", 409);
  EXPECT_EQ(stage.cancel(), "#2 gets not-found");
  stage.place();
  stage.answer("POST", 429);
  stage.pass(1s);
  EXPECT_EQ(stage.cancel(), "#4 gets not-found");
  make_confirmed(stage);
  stage.pass(1s);
  stage.cancel();
  EXPECT_EQ(stage.answer("DELETE", 204), "compensated, #6 gets 204");
  EXPECT_EQ(stage.cancel(), "#7 gets 204");
}

}  // namespace
}  // namespace order_proxy::test

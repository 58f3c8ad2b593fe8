// Rule 8: a named consumer's newest credential.
#include "stage.hpp"

namespace order_proxy::test {
namespace {

const Ask kHandedOver{.async = true};

Policy with_names(Policy policy = {}) {
  policy.names_consumers = true;
  return policy;
}

std::string credential_of(const Stage& stage) {
  return stage.last_call().envelope->client_keys.at(0).value;
}

// A request about another order, which causes nothing else at once.
void bring(Stage& stage, const std::string& credential, const std::string& consumer = "acme") {
  ASSERT_TRUE(stage.status({.consumer = consumer, .reference = "other", .credential = credential})
                  .ends_with("gets not-found"));
}

void make_waiting(Stage& stage) {
  stage.place(kHandedOver);
  ASSERT_EQ(stage.pass(1s), "pending, POST");
  ASSERT_EQ(stage.answer("POST", 401), "queued");
  ASSERT_TRUE(stage.order().awaits_credential());
}

void make_stuck_without_credential(Stage& stage) {
  make_blind_delete(stage);
  ASSERT_EQ(stage.answer("DELETE", 401), "stuck");
}

TEST(NewestCredential, IsAwaitedByAQueuedOrderWhichUsesNoAttempt) {
  Stage stage(with_names({.max_attempts = 1}));
  make_waiting(stage);
  EXPECT_EQ(stage.status(), "#2 gets 200 queued");
  EXPECT_TRUE(std::get<Standing>(stage.last_reply()).awaits_credential);
  bring(stage, "of another", "globex");
  EXPECT_EQ(stage.pass(30min), "");

  bring(stage, "fresh");
  EXPECT_EQ(stage.pass(1s), "pending, POST");
  EXPECT_EQ(credential_of(stage), "fresh");
  EXPECT_EQ(stage.answer("POST", 201), "confirmed");
}

TEST(NewestCredential, IsNotForAConsumerThatIsKnownByItsKey) {
  Stage stage;
  stage.place(kHandedOver);
  stage.pass(1s);
  EXPECT_EQ(stage.stored_credentials(), 0);
  EXPECT_EQ(stage.answer("POST", 401), "rejected");
}

TEST(NewestCredential, IsNotForARequestThatCanBeToldOfTheRefusal) {
  Stage stage(with_names());
  stage.place();
  bring(stage, "fresh");
  EXPECT_EQ(stage.answer("POST", 401), "rejected, #1 gets 401");
}

TEST(NewestCredential, ComesAfterTheOrdersOwnAndIsTakenAsTheCallLeaves) {
  Stage stage(with_names(kLookup));
  stage.place(kHandedOver);
  bring(stage, "second");
  EXPECT_EQ(stage.pass(1s), "GET");
  EXPECT_EQ(credential_of(stage), "token");
  EXPECT_EQ(stage.answer("GET", 401), "");
  EXPECT_FALSE(stage.order().awaits_credential());

  bring(stage, "third");
  EXPECT_EQ(stage.pass(3s), "GET");
  EXPECT_EQ(credential_of(stage), "third");
  bring(stage, "fourth");
  EXPECT_EQ(stage.answer("GET", 404), "pending, POST");
  EXPECT_EQ(credential_of(stage), "fourth");
}

TEST(NewestCredential, ThatCameWhileAnOlderOneWasRefusedIsStillTried) {
  Stage stage(with_names());
  make_waiting(stage);
  bring(stage, "second");
  ASSERT_EQ(stage.pass(3s), "pending, POST");
  bring(stage, "third");
  EXPECT_EQ(stage.answer("POST", 401), "queued");
  EXPECT_EQ(stage.pass(5s), "pending, POST");
  EXPECT_EQ(credential_of(stage), "third");
  EXPECT_EQ(stage.answer("POST", 401), "queued");
  EXPECT_EQ(stage.pass(30min), "");
}

TEST(NewestCredential, ThatNeverComesLeavesAnHourlyTryUntilTheOrderIsGivenUp) {
  Stage stage(with_names({.give_up_after = 90min}));
  make_waiting(stage);
  EXPECT_EQ(stage.pass(1h + 4s), "pending, POST");
  EXPECT_EQ(stage.answer("POST", 401), "queued");
  EXPECT_EQ(stage.pass(30min), "not_sent");
}

TEST(NewestCredential, OutlivesItsProcessAndNoOrderThatNeedsIt) {
  Stage stage(with_names());
  stage.pause();
  stage.place(kHandedOver);
  bring(stage, "fresh");
  stage.pass(2s);
  EXPECT_EQ(stage.stored_credentials(), 1);
  stage.restart();
  EXPECT_EQ(stage.pause(false), "pending, POST");
  EXPECT_EQ(stage.answer("POST", 401), "queued");
  EXPECT_EQ(stage.pass(3s), "pending, POST");
  EXPECT_EQ(credential_of(stage), "fresh");
  EXPECT_EQ(stage.answer("POST", 201), "confirmed");
  stage.pass(2s);
  EXPECT_EQ(stage.stored_credentials(), 0);
}

TEST(NewestCredential, IsErasedOnceConsumersHaveNoNames) {
  Stage stage(with_names());
  make_waiting(stage);
  stage.pass(2s);
  ASSERT_EQ(stage.stored_credentials(), 1);
  stage.restart(Policy{});
  stage.cancel();
  stage.pass(2s);
  EXPECT_EQ(stage.stored_credentials(), 0);
}

TEST(NewestCredential, IsNotWrittenForAnOrdinaryOrder) {
  Stage stage(with_names());
  stage.place();
  stage.pass(kDeadline - 1s);
  EXPECT_EQ(stage.stored_credentials(), 0);
}

TEST(NewestCredential, ServesADeleteBeforeTheServicesDoes) {
  Stage stage(with_names({.has_service_credential = true}));
  make_blind_delete(stage);
  bring(stage, "fresh");
  EXPECT_EQ(stage.answer("DELETE", 401), "DELETE");
  EXPECT_EQ(credential_of(stage), "fresh");
  EXPECT_EQ(stage.answer("DELETE", 401), "DELETE as service");
  bring(stage, "fresher");
  EXPECT_EQ(stage.answer("DELETE", 401), "stuck, compensating, DELETE");
  EXPECT_EQ(credential_of(stage), "fresher");
}

TEST(NewestCredential, FreesAStuckOrderWhateverItsRequestIsAbout) {
  Stage stage(with_names());
  make_stuck_without_credential(stage);
  stage.restart();
  EXPECT_EQ(stage.pass(1h), "");
  bring(stage, "fresh");
  EXPECT_EQ(stage.pass(1s), "compensating, DELETE");
  EXPECT_EQ(credential_of(stage), "fresh");
  EXPECT_EQ(stage.answer("DELETE", 204), "compensated");
}

TEST(NewestCredential, LeavesAnOrderToTheOperatorAfterTenWereRefused) {
  Stage stage(with_names());
  make_stuck_without_credential(stage);
  for (int n = 0; n < 10; ++n) {
    bring(stage, std::to_string(n));
    ASSERT_EQ(stage.pass(2s), "compensating, DELETE");
    ASSERT_EQ(stage.answer("DELETE", 403), "stuck");
  }
  bring(stage, "eleventh");
  EXPECT_EQ(stage.pass(1min), "");
}

TEST(NewestCredential, NeverCancelsAConfirmedOrder) {
  Stage stage(with_names());
  make_confirmed(stage);
  ASSERT_EQ(stage.cancel({.credential = "may not delete"}), "compensating, DELETE");
  bring(stage, "may delete");
  EXPECT_EQ(stage.answer("DELETE", 403), "confirmed, #2 gets 403");

  ASSERT_EQ(stage.cancel({.credential = "may not delete"}), "compensating, DELETE");
  stage.answer("DELETE", 500);
  bring(stage, "may delete");
  ASSERT_EQ(stage.pass(1s), "DELETE");
  EXPECT_EQ(stage.answer("DELETE", 403), "stuck");
  bring(stage, "may delete too");
  EXPECT_EQ(stage.pass(1min), "");
}

TEST(NewestCredential, ServesTheLookupsAndTheNextPostOfARecovery) {
  Stage stage(with_names({.has_lookup = true, .atomic_create = true}));
  make_pending_after_lookup(stage);
  ASSERT_EQ(stage.lose("POST"), "in_doubt, GET");
  stage.hang_up(1);
  stage.pass(kDeadline - 1s);
  bring(stage, "fresh");
  EXPECT_EQ(stage.answer("GET", 401), "GET");
  EXPECT_EQ(credential_of(stage), "fresh");
  stage.pass(2s);
  stage.place({.credential = "fresh"});
  EXPECT_EQ(stage.answer("GET", 404), "pending, POST");
  EXPECT_EQ(credential_of(stage), "fresh");
}

TEST(NewestCredential, IsAwaitedPastTheWindowByAQueuedOrderThatMayExist) {
  Stage stage(with_names({.has_lookup = true, .atomic_create = true}));
  stage.place(kHandedOver);
  stage.pass(1s);
  stage.answer("GET", 404);
  ASSERT_EQ(stage.answer("POST", 500), "in_doubt, GET");
  EXPECT_EQ(stage.answer("GET", 401), "");
  EXPECT_TRUE(stage.order().awaits_credential());
  bring(stage, "fresh");
  EXPECT_EQ(stage.pass(2s), "GET");
  if (credential_of(stage) != "fresh") {
    EXPECT_EQ(stage.answer("GET", 401), "GET");
  }
  EXPECT_EQ(credential_of(stage), "fresh");
  EXPECT_EQ(stage.say("GET", json(R"({"id":"1001","orderRef":"PO-1"})")), "confirmed");
}

TEST(NewestCredential, ServesTheLookupsOfAnAcceptedPost) {
  Stage stage(with_names(kLookup));
  make_pending_after_lookup(stage);
  ASSERT_EQ(stage.answer("POST", 202), "GET");
  bring(stage, "fresh");
  EXPECT_EQ(stage.answer("GET", 401), "GET");
  EXPECT_EQ(credential_of(stage), "fresh");
  EXPECT_EQ(stage.answer("GET", 200), "confirmed, #1 gets 202");
}

TEST(Strangers, ShareTheirRoomInTheQueueUntilTheLegacyHasCreatedAnOrderOfTheirs) {
  Stage stage({.max_stranger_bytes = 2500});
  make_confirmed(stage);
  stage.pause();
  const auto hand_over = [&](const std::string& consumer, const std::string& reference) {
    return stage.place({.consumer = consumer, .reference = reference, .async = true});
  };
  EXPECT_EQ(hand_over("one", "A"), "queued, #2 gets 202 queued");
  EXPECT_EQ(hand_over("two", "B"), "queued, #3 gets 202 queued");
  stage.restart();
  EXPECT_EQ(hand_over("three", "C"), "#4 gets queue-full");
  EXPECT_EQ(hand_over("one", "A"), "#5 gets 202 queued");
  EXPECT_EQ(hand_over("acme", "D"), "queued, #6 gets 202 queued");
  stage.cancel({.consumer = "one", .reference = "A"});
  EXPECT_EQ(hand_over("three", "C"), "queued, #8 gets 202 queued");
}

TEST(Strangers, ThatComeTogetherDoNotGetTheSameRoomTwice) {
  Stage stage({.max_stranger_bytes = 1500});
  stage.stall();
  for (const char* name : {"one", "two"}) stage.place({.consumer = name, .reference = name, .async = true});
  EXPECT_EQ(stage.resume(), "queued, #1 gets 202 queued, #2 gets queue-full");
}

}  // namespace
}  // namespace order_proxy::test

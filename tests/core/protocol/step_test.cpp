// What `take_step` owes its caller. What it decides is in tests/core/schedules.
#include "core/protocol/step.hpp"

#include <gtest/gtest.h>

#include "core/protocol/advice.hpp"
#include "core/protocol/ids.hpp"

namespace order_proxy::protocol {
namespace {

using namespace std::chrono_literals;

class StepTest : public testing::Test {
 protected:
  Step take(const Step& from, const std::vector<Input>& inputs, const std::vector<Slot>& slots = {}) {
    return take_step(from.fence, from.memory, inputs,
                     {.policy = policy, .now = now, .fresh_id = 7, .slots = slots});
  }
  Step posted() { return take({}, {Arrived{request}}, {{permit}}); }

  Policy policy;
  Instant now;
  PermitRequest permit{{"acme"}, Lane::order};
  RequestPtr request =
      std::make_shared<const Request>(Request{.id = "request-1",
                                              .consumer = {"acme"},
                                              .reference = {"PO-1"},
                                              .deadline = now + 25s,
                                              .envelope = std::make_shared<const Envelope>(),
                                              .body = std::make_shared<const std::string>("{}")});
};

TEST_F(StepTest, AsksForASlotBeforeItWritesAnIntent) {
  const Step waiting = take({}, {Arrived{request}});
  EXPECT_FALSE(waiting.changes_fence());
  EXPECT_EQ(waiting.effects.wants, std::vector{permit});
  EXPECT_EQ(waiting.effects.wake, now + 12500ms);
}

TEST_F(StepTest, PutsTheIntentInTheSameStepAsTheCall) {
  const Step sent = posted();
  ASSERT_EQ(sent.effects.sends.size(), 1);
  EXPECT_EQ(sent.effects.sends[0].call.send_by, request->deadline);
  EXPECT_EQ(sent.fence.orders.at(0).progress.open_calls,
            (std::vector<OpenCall>{{1, Verb::post, policy.settle}}));
  EXPECT_TRUE(sent.effects.wants.empty());
}

TEST_F(StepTest, SendsNoDeleteOnASightingThatHasGrownOldInTheLineForASlot) {
  policy.has_lookup = true;
  const Slot slot{{request->consumer, Lane::removal}};
  const Order order{.id = 7,
                    .consumer = request->consumer,
                    .reference = request->reference,
                    .state = State::compensating,
                    .progress = {.attempt = {.evidence = Evidence::ours}},
                    .envelope = request->envelope};
  const Step looking = take({.fence = {.orders = {order}}}, {}, {slot});
  const CallResult found{.ended = now, .meaning = Meaning::found, .records = {{"1001", true}}};
  const Step sighted = take(looking, {CallEnded{looking.effects.sends.at(0).id, found}});
  ASSERT_TRUE(sighted.effects.sends.empty());

  now += policy.deadline;
  EXPECT_EQ(take(sighted, {}, {slot}).effects.sends.at(0).call.verb, Verb::remove);
  now += 1ms;
  EXPECT_EQ(take(sighted, {}, {slot}).effects.sends.at(0).call.verb, Verb::lookup);
}

TEST_F(StepTest, KeepsNoBodyOfASynchronousOrder) {
  EXPECT_EQ(posted().fence.orders.at(0).body, nullptr);
}

TEST_F(StepTest, DoesNothingMoreUntilSomethingHappens) {
  const Step sent = posted();
  const Step again = take(sent, {});
  EXPECT_FALSE(again.changes_fence());
  EXPECT_EQ(again.fence.orders, sent.fence.orders);
  EXPECT_TRUE(again.effects.sends.empty());
}

TEST_F(StepTest, RecordsTheCallItsStatusAndItsDuration) {
  const Step sent = posted();
  const auto response = std::make_shared<const Response>(Response{201});
  const CallResult created{.fate = CallResult::Fate::answered,
                           .response = response,
                           .started = now,
                           .ended = now + 1500ms,
                           .meaning = Meaning::created,
                           .legacy_id = "1001",
                           .answer = response};
  const Event event = take(sent, {CallEnded{sent.effects.sends[0].id, created}}).writes.events.at(0);
  EXPECT_EQ(std::tuple(event.number, event.attempt, event.call, event.status, event.took, event.state),
            std::tuple(2, 1, Verb::post, 201, 1500ms, State::confirmed));
  EXPECT_EQ(event.legacy_id, "1001");
  EXPECT_EQ(event.request_id, "request-1");
}

TEST_F(StepTest, OnAReplicaLeavesAnotherProcessesCallAloneAndJoinsIt) {
  policy.replicated = true;
  const Step found = take({.fence = posted().fence}, {Arrived{request}});
  EXPECT_FALSE(found.changes_fence());
  EXPECT_TRUE(is_engaged(found.memory, *request));
}

TEST(Advice, ExistsForEveryTrouble) {
  for (const std::string_view name : kNames<StuckReason>) {
    EXPECT_NE(advice(*named<StuckReason>(name)).what_to_do.find("resolve with --"), std::string_view::npos)
        << name;
  }
}

TEST(Ids, OfOrdersAreUniqueAndGrowWithTime) {
  Ids ids(1);
  const WallTime time{1'800'000'000'000ms};
  const OrderId first = ids.orders(time, 3);
  EXPECT_GE(first, first_order_id(time));
  EXPECT_EQ(ids.orders(time, 1), first + 3);
  EXPECT_LT(first + 3, first_order_id(time + 1ms));
}

}  // namespace
}  // namespace order_proxy::protocol

#include "core/coordinator/admission.hpp"

#include <gtest/gtest.h>

#include <list>

namespace order_proxy {
namespace {

using protocol::Lane;
using Status = Admission::Entry::Status;

class Slots final : Clock, Observer {
 public:
  explicit Slots(int max_in_flight)
      : admission_({.max_in_flight = max_in_flight, .max_deletes = 8}, *this, *this) {}

  // Returns how many of them are granted at once.
  int ask(const std::string& consumer, int count, Lane lane = Lane::order) {
    const int before = held(consumer);
    for (int n = 0; n < count; ++n)
      admission_.enter(claims_.emplace_back(
          Admission::Entry{{{consumer}, lane}, [] {}, consumer.starts_with("stranger")}));
    return held(consumer) - before;
  }
  void release(const std::string& consumer, Status status = Status::granted) {
    const auto entry =
        std::ranges::find_if(claims_, [&](const auto& c) { return matches(c, consumer, status); });
    admission_.release(*entry);
    claims_.erase(entry);
  }
  int held(const std::string& consumer) const {
    return static_cast<int>(
        std::ranges::count_if(claims_, [&](const auto& c) { return matches(c, consumer, Status::granted); }));
  }
  void resize(int max_in_flight) { admission_.configure({.max_in_flight = max_in_flight}); }

 private:
  static bool matches(const Admission::Entry& entry, const std::string& consumer, Status status) {
    return entry.request.consumer.text == consumer && entry.status == status;
  }
  Instant now() const override { return {}; }
  WallTime wall() const override { return {}; }
  Alarm set(Instant when, std::function<void()> /*ring*/) override { return {when, 0}; }
  void cancel(Alarm /*alarm*/) override {}

  Admission admission_;
  std::list<Admission::Entry> claims_;
};

TEST(Admission, GivesAllStrangersTogetherOneConsumersShare) {
  Slots slots(16);
  int granted = 0;
  for (int n = 0; n < 100; ++n) granted += slots.ask("stranger " + std::to_string(n), 1);
  EXPECT_EQ(granted, Slots(16).ask("acme", 100));

  EXPECT_EQ(slots.ask("acme", 100), 1);
  for (int n = 0; n < 6; ++n) slots.release("stranger " + std::to_string(n));
  EXPECT_EQ(slots.held("acme"), 7);
}

TEST(Admission, LeavesRoomBesideAConsumerWhoseCallsHang) {
  Slots slots(256);
  EXPECT_EQ(slots.ask("flood", 1000), 18);
  EXPECT_EQ(slots.ask("acme", 1000), 1);
  EXPECT_EQ(slots.ask("globex", 1), 1);
}

TEST(Admission, KeepsTheLastSlotForANewcomerAndNeverPassesTheLimit) {
  for (const int limit : {2, 3, 4, 8}) {
    Slots slots(limit);
    EXPECT_EQ(slots.ask("flood", 100), limit - 1);
    EXPECT_EQ(slots.ask("acme", 100), 1);
    EXPECT_EQ(slots.ask("globex", 100), 0);
  }
}

TEST(Admission, GivesAFreedSlotToTheOtherConsumerAheadOfABacklog) {
  Slots slots(1);
  EXPECT_EQ(slots.ask("flood", 100), 1);
  EXPECT_EQ(slots.ask("acme", 1), 0);
  slots.release("flood");
  EXPECT_EQ(slots.held("acme"), 1);
}

TEST(Admission, LeavesRoomForSynchronousOrdersBesideTheQueue) {
  Slots slots(8);
  for (const char* consumer : {"a", "b", "c", "d", "e", "f", "g", "h"}) slots.ask(consumer, 10, Lane::queue);
  EXPECT_EQ(slots.ask("a", 1), 1);
  EXPECT_EQ(slots.ask("acme", 1), 1);
}

TEST(Admission, GivesDeletesSlotsOfTheirOwn) {
  Slots slots(1);
  slots.ask("acme", 5);
  EXPECT_EQ(slots.ask("acme", 100, Lane::removal), 7);
}

TEST(Admission, ForgetsAClaimThatLeavesTheLine) {
  Slots slots(1);
  slots.ask("acme", 1);
  slots.ask("globex", 1);
  slots.release("globex", Status::in_line);
  slots.release("acme");
  EXPECT_EQ(slots.ask("initech", 1), 1);
}

TEST(Admission, UsesALargerLimitAtOnce) {
  Slots slots(1);
  slots.ask("acme", 10);
  slots.resize(4);
  EXPECT_EQ(slots.held("acme"), 3);
}

}  // namespace
}  // namespace order_proxy

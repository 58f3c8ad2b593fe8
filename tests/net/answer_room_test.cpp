#include "net/client/answer_room.hpp"

#include <gtest/gtest.h>

#include <map>

namespace order_proxy {
namespace {

using namespace std::chrono_literals;

class StoppedClock final : public Clock {
 public:
  [[nodiscard]] Instant now() const override { return now_; }
  [[nodiscard]] WallTime wall() const override { return {}; }
  Alarm set(Instant when, std::function<void()> ring) override {
    return alarms_.emplace(Alarm{when, ++count_}, std::move(ring)).first->first;
  }
  void cancel(Alarm alarm) override { alarms_.erase(alarm); }

  void pass(Duration time) {
    now_ += time;
    while (!alarms_.empty() && alarms_.begin()->first.first <= now_)
      alarms_.extract(alarms_.begin()).mapped()();
  }

 private:
  Instant now_;
  std::uint64_t count_ = 0;
  std::map<Alarm, std::function<void()>> alarms_;
};

class AnswerRooms : public testing::Test {
 protected:
  AnswerRooms() { room.resize(100); }

  std::shared_ptr<AnswerRoom::Claim> answer(char name, std::size_t bytes) {
    clock.pass(1ms);
    auto claim = room.claim(clock.now() + 20s, [this, name] { read += name; });
    if (claim->grow_to(bytes)) read += name;
    clock.pass(0ms);
    return claim;
  }

  StoppedClock clock;
  AnswerRoom room{clock};
  std::string read;
};

TEST_F(AnswerRooms, LetAnswersInByTurnsAsOthersLeave) {
  auto a = answer('a', 50);
  const auto b = answer('b', 50);
  const auto c = answer('c', 50);
  const auto d = answer('d', 50);
  EXPECT_EQ(read, "ab");
  a.reset();
  clock.pass(0ms);
  EXPECT_EQ(read, "abc");
}

TEST_F(AnswerRooms, TakeAnAnswerOfAnySizeWhenItIsAlone) {
  const auto a = answer('a', 500);
  const auto b = answer('b', 500);
  EXPECT_EQ(read, "a");
}

TEST_F(AnswerRooms, LetTheOldestGrowWhenAllAreWaitingForMore) {
  const auto a = answer('a', 50);
  const auto b = answer('b', 50);
  EXPECT_FALSE(b->grow_to(100));
  EXPECT_FALSE(a->grow_to(100));
  clock.pass(0ms);
  EXPECT_EQ(read, "aba");
}

TEST_F(AnswerRooms, KeepNoAnswerWaitingUntilItIsLost) {
  const auto a = answer('a', 100);
  const auto b = answer('b', 100);
  clock.pass(19s);
  EXPECT_EQ(read, "a");
  clock.pass(1s);
  EXPECT_EQ(read, "ab");
}

TEST_F(AnswerRooms, ForgetAnAnswerThatFailsWhileItWaits) {
  auto a = answer('a', 100);
  answer('b', 100).reset();
  a.reset();
  clock.pass(1min);
  EXPECT_EQ(read, "a");
}

}  // namespace
}  // namespace order_proxy

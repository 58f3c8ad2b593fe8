#include <gtest/gtest.h>

#include "net/loop/event_loop.hpp"
#include "util/memory/account.hpp"

namespace order_proxy {
namespace {

using namespace std::chrono_literals;
using Use = MemoryAccount::Use;

constexpr std::size_t kMiB = 1U << 20U;

class Account : public testing::Test {
 protected:
  // Keeps the claim under this name once it is granted.
  void await(const std::string& name, Use use, std::size_t bytes) {
    waits[name] = account.await(use, bytes, [this, name](MemoryAccount::Claim claim) {
      claims.emplace(name, std::move(claim));
      granted += name;
    });
  }
  // The names that have been granted since the last call.
  std::string serve() {
    loop.set(loop.now() + 10ms, [this] { loop.stop(); });
    loop.run();
    return std::exchange(granted, "");
  }

  EventLoop loop;
  MemoryAccount account{loop, 8 * kMiB};
  std::map<std::string, MemoryAccount::Wait> waits;
  std::map<std::string, MemoryAccount::Claim> claims;
  std::string granted;
};

TEST_F(Account, KeepsAnEighthForSmallClaims) {
  const auto large = account.try_claim(Use::request, 7 * kMiB);
  EXPECT_FALSE(account.try_claim(Use::request, MemoryAccount::kLargestSmallClaim + 1));
  EXPECT_TRUE(account.try_claim(Use::request, MemoryAccount::kLargestSmallClaim));
  const auto rest = account.charge(Use::connection, kMiB);
  EXPECT_FALSE(account.try_claim(Use::request, 1));
  EXPECT_FALSE(account.has_room_for(rest));
}

TEST_F(Account, LetsOneAnswerAtATimePastRequestsThatFillIt) {
  const auto requests = account.charge(Use::request, 8 * kMiB);
  await("a", Use::answer, 4 * kMiB);
  await("b", Use::answer, 4 * kMiB);
  EXPECT_EQ(serve(), "a");
  claims.clear();
  EXPECT_EQ(serve(), "b");
}

TEST_F(Account, ServesLargeClaimsInTurnAndSkipsThoseThatHaveLeft) {
  await("a", Use::answer, 4 * kMiB);
  await("b", Use::answer, 4 * kMiB);
  await("c", Use::answer, kMiB);
  await("d", Use::answer, 1000);
  EXPECT_EQ(serve(), "da");
  EXPECT_FALSE(account.try_claim(Use::answer, kMiB));
  waits.erase("b");
  EXPECT_EQ(serve(), "c");
}

TEST_F(Account, ReclaimsMemoryOnlyForSomebodyWhoWaits) {
  account.reclaim = [this] { claims.erase("a"); };
  await("a", Use::answer, 4 * kMiB);
  EXPECT_EQ(serve(), "a");
  EXPECT_EQ(account.used(), 4 * kMiB);
  await("b", Use::answer, 5 * kMiB);
  EXPECT_EQ(serve() + serve(), "b");
  EXPECT_EQ(account.used(), 5 * kMiB);
}

TEST_F(Account, CountsASharedValueUntilItsLastHolderIsGone) {
  auto first = share_with_claim(std::string("body"), account.charge(Use::request, 4));
  auto second = first;
  first.reset();
  EXPECT_EQ(account.used(), 4);
  second.reset();
  EXPECT_EQ(account.used(), 0);
}

}  // namespace
}  // namespace order_proxy

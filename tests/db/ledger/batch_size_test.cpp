#include "db/ledger/batch_size.hpp"

#include "ledgers.hpp"

namespace order_proxy::db {
namespace {

TEST(BatchSizes, AreAShareOfTheCommitsThatWaitOrWillComeBack) {
  BatchSize sizes;
  sizes.note_transaction(40, 100us);
  EXPECT_EQ(sizes.next(60), 61);
}

TEST(BatchSizes, SplitNoGroupIfASyncCostsMoreThanThatGains) {
  BatchSize sizes;
  sizes.note_transaction(1, 5ms);
  EXPECT_GE(sizes.next(200), 200);
}

TEST(BatchSizes, ForgetARushButNotAtOnce) {
  BatchSize sizes;
  EXPECT_EQ(sizes.next(1000), 601);
  EXPECT_GT(sizes.next(100), 500);
  for (int turn = 0; turn < 200; ++turn) sizes.next(100);
  EXPECT_EQ(sizes.next(100), 61);
}

}  // namespace
}  // namespace order_proxy::db

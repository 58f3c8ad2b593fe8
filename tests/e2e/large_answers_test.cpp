// Large answers stay within --max-buffered, and none of them is lost for it.
#include "support/rig.hpp"

namespace order_proxy::test {
namespace {

/// More than the sockets between the proxy and a client that does not read can take.
constexpr std::size_t kAnswerBytes = 10U << 20U;

std::string large_answer(const std::string& reference) {
  std::string body = R"({"id":")" + reference + R"(","note":")";
  body.resize(kAnswerBytes - 2, 'x');
  return body + "\"}";
}

class LargeAnswers : public Rig {
 protected:
  LargeAnswers() { proxy.start({{"max-buffered", "16MiB"}, {"deadline", "2m"}, {"settle", "2m"}}); }

  void answer_at_length(const std::string& reference) {
    legacy.script("POST", reference, {.body = large_answer(reference)});
  }

  static bool is_whole(const Reply& reply, const std::string& reference) {
    return reply.status == 201 && reply.body == large_answer(reference);
  }
};

TEST_F(LargeAnswers, AreKeptOnceForAllWhoReadThemSlowly) {
  answer_at_length("PO-1");
  ASSERT_TRUE(is_whole(proxy.post({"PO-1"}), "PO-1"));
  std::vector<Connection> readers;
  for (int n = 0; n < 8; ++n) {
    readers.push_back(proxy.begin({"PO-1"}));
    ASSERT_TRUE(readers.back().has_input());
  }
  EXPECT_EQ(proxy.post({"small"}).outcome(), "201");
  // Three copies would fill the room, and the other readers would have been cut off.
  for (Connection& reader : readers) EXPECT_TRUE(is_whole(reader.receive(), "PO-1"));
}

TEST_F(LargeAnswers, ThatNobodyReadsGiveWayAndAreReplayed) {
  constexpr int kOrders = 6;
  std::vector<Connection> readers;
  for (int n = 0; n < kOrders; ++n) {
    answer_at_length(std::to_string(n));
    readers.push_back(proxy.begin({std::to_string(n)}));
  }
  for (const Connection& reader : readers) ASSERT_TRUE(reader.has_input());
  EXPECT_EQ(proxy.post({"small"}).outcome(), "201");

  int kept = 0;
  for (int n = 0; n < kOrders; ++n) kept += is_whole(readers[n].receive(), std::to_string(n)) ? 1 : 0;
  EXPECT_EQ(kept, 3);
  for (int n = 0; n < kOrders; ++n) EXPECT_TRUE(is_whole(proxy.post({std::to_string(n)}), std::to_string(n)));
  EXPECT_EQ(legacy.count("POST"), kOrders + 1);
  EXPECT_EQ(legacy.count("DELETE"), 0);
}

}  // namespace
}  // namespace order_proxy::test

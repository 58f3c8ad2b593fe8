// Memory stays within --max-buffered and 100 MB, and no answer is lost for it.
#include <sys/resource.h>

#include "support/rig.hpp"

namespace order_proxy::test {
namespace {

constexpr std::size_t kMiB = 1U << 20U;

// Of 10 MiB, which is more than the sockets between the proxy and a client that does not read can take.
std::string large_answer(const std::string& reference, std::size_t size = 10 * kMiB) {
  std::string body = R"({"id":")" + reference + R"(","note":")";
  body.resize(size - 2, 'x');
  return body + "\"}";
}

// `piece` as often as fits into 10 MiB.
std::string filled(const std::string& start, const std::string& piece, const std::string& end) {
  std::string text = start;
  while (text.size() + piece.size() + end.size() <= 10 * kMiB) text += piece;
  return text + end;
}

class Memory : public Rig {
 protected:
  void start(std::size_t mebibytes, const Settings& settings = {}) {
    max_buffered_ = mebibytes * kMiB;
    proxy.set({{"max-buffered", std::to_string(mebibytes) + "MiB"}, {"deadline", "2m"}, {"settle", "2m"}});
    proxy.start(settings);
  }

  void answer_at_length(const std::string& reference) {
    legacy.script("POST", reference, {.body = large_answer(reference)});
  }
  static bool is_whole(const Reply& reply, const std::string& reference) {
    return reply.status == 201 && reply.body == large_answer(reference);
  }

  // A sanitizer keeps freed memory, so under one the tests check only what the proxy does.
  void expect_peak_within_limit() {
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    const std::string status = read_file("/proc/" + std::to_string(proxy.process().pid()) + "/status");
    const std::size_t peak = std::stoul(status.substr(status.find("VmHWM:") + 6)) * 1024;
    RecordProperty("peak_mb", static_cast<int>(peak / 1'000'000));
    EXPECT_LT(peak, max_buffered_ + 100'000'000);
#endif
  }

 private:
  std::size_t max_buffered_ = 0;
};

TEST_F(Memory, HoldsABodyOfMillionsOfElements) {
  start(16);
  EXPECT_EQ(proxy.begin({.body = filled("[", "1,", "1]")}).receive(2min).outcome(), "400 invalid-request");
  expect_peak_within_limit();
}

TEST_F(Memory, HoldsABodyOfMillionsOfMembers) {
  start(16);
  EXPECT_EQ(proxy.begin({.body = filled("{", R"("":1,)", R"("":1})")}).receive(2min).outcome(),
            "400 invalid-request");
  expect_peak_within_limit();
}

TEST_F(Memory, HoldsAnAnswerOfMillionsOfElements) {
  start(32, {{"legacy-id", "/0"}});
  legacy.script("POST", "PO-1", {.body = filled("[", "1,", "1]")});
  EXPECT_EQ(proxy.begin({"PO-1"}).receive(2min).outcome(), "201");
  expect_peak_within_limit();
}

TEST_F(Memory, HoldsThousandsOfSlowClients) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  start(16);
  const std::string request = Order{.body = std::string(100'000, ' ')}.request().bytes();
  std::vector<Connection> clients;
  for (int n = 0; n < 4000; ++n) clients.emplace_back(proxy.port()).send(request.substr(0, 40'000));
  EXPECT_EQ(proxy.persist({"small"}).outcome(), "201");
  expect_peak_within_limit();
}

TEST_F(Memory, KeepsALargeAnswerOnceForAllWhoReadItSlowly) {
  start(64);
  answer_at_length("PO-1");
  ASSERT_TRUE(is_whole(proxy.post({"PO-1"}), "PO-1"));
  std::vector<Connection> readers;
  for (int n = 0; n < 8; ++n) {
    readers.push_back(proxy.begin({"PO-1"}));
    ASSERT_TRUE(readers.back().has_input());
  }
  EXPECT_EQ(proxy.post({"small"}).outcome(), "201");
  // Eight copies would not fit, and some readers would have been cut off.
  for (Connection& reader : readers) EXPECT_TRUE(is_whole(reader.receive(), "PO-1"));
  expect_peak_within_limit();
}

TEST_F(Memory, DropsLargeAnswersThatNobodyReadsAndReplaysThem) {
  constexpr int kOrders = 6;
  start(64);
  std::vector<Connection> readers;
  for (int n = 0; n < kOrders; ++n) {
    answer_at_length(std::to_string(n));
    readers.push_back(proxy.begin({std::to_string(n)}));
  }
  for (const Connection& reader : readers) ASSERT_TRUE(reader.has_input());
  EXPECT_EQ(proxy.post({"small"}).outcome(), "201");

  int kept = 0;
  for (int n = 0; n < kOrders; ++n) kept += is_whole(readers[n].receive(), std::to_string(n)) ? 1 : 0;
  EXPECT_GE(kept, 1);
  EXPECT_LE(kept, 2) << "each takes three times its size";
  for (int n = 0; n < kOrders; ++n) EXPECT_TRUE(is_whole(proxy.post({std::to_string(n)}), std::to_string(n)));
  EXPECT_EQ(proxy.status("0").json()["answer"]["body"]["id"], "0");
  EXPECT_EQ(legacy.count("POST"), kOrders + 1);
  EXPECT_EQ(legacy.count("DELETE"), 0);
  expect_peak_within_limit();
}

TEST_F(Memory, HoldsLateAnswersBeforeAndAfterARestart) {
  constexpr int kOrders = 40;
  start(32, {{"claim-window", "1h"}});
  for (int n = 0; n < kOrders; ++n) {
    const std::string reference = std::to_string(n);
    legacy.script("POST", reference, {.after = kHeld, .body = large_answer(reference, 4 * kMiB)});
    proxy.get_through({reference}).hang_up();
    ASSERT_EQ(proxy.state(reference), "pending") << "by now the hang-up has been read";
    legacy.release();
  }
  for (int n = 0; n < kOrders; ++n) ASSERT_EQ(proxy.await(std::to_string(n), "unclaimed"), "unclaimed");
  expect_peak_within_limit();

  proxy.kill();
  proxy.start();
  std::vector<Connection> repeats;
  repeats.reserve(kOrders);
  for (int n = 0; n < kOrders; ++n) repeats.push_back(proxy.begin({std::to_string(n)}));
  for (int n = 0; n < kOrders; ++n) {
    const std::string reference = std::to_string(n);
    const Reply reply = repeats[n].receive(100ms);
    repeats[n].hang_up();
    EXPECT_TRUE((reply.status == 201 ? reply : proxy.persist({reference})).body ==
                large_answer(reference, 4 * kMiB));
  }
  EXPECT_EQ(legacy.count(), kOrders);
  expect_peak_within_limit();
}

TEST_F(Memory, HoldsLargeQueuedOrdersThatARestartFindsUnderWay) {
  constexpr int kOrders = 15;
  proxy.start({{"deadline", "2m"}, {"settle", "2m"}, {"max-buffered", "1GiB"}});
  ASSERT_EQ(proxy.post({"no longer a stranger"}).outcome(), "201");
  legacy.otherwise([](const Call&) { return Fault{.before = kHeld}; });
  for (int n = 0; n < kOrders; ++n) {
    const std::string body = R"({"orderRef":")" + std::to_string(n) + R"("})" + std::string(9 * kMiB, ' ');
    ASSERT_EQ(proxy.post({.headers = {{"Prefer", "respond-async"}}, .body = body}).status, 202);
  }
  ASSERT_TRUE(arrives("POST", "", kOrders - 1));
  proxy.kill();

  start(32);
  legacy.otherwise([](const Call&) { return Fault{}; });
  EXPECT_EQ(proxy.post({"small"}).outcome(), "201");
  EXPECT_TRUE(throughout(2s, [&] { return proxy.process().running(); }));
  expect_peak_within_limit();
}

}  // namespace
}  // namespace order_proxy::test

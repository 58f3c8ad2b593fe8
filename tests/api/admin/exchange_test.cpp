// Answers that are larger than a socket's buffers, which no small ledger gives.
#include "net/pistache/exchange.hpp"

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <ctime>
#include <thread>

namespace order_proxy::admin {
namespace {

class LargeAnswer : public testing::Test {
 protected:
  // Twice the largest buffer that the kernel grants. More would only race the time limit for sending.
  LargeAnswer() {
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    int room = 8 << 20;
    socklen_t size = sizeof room;
    setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &room, size);
    EXPECT_EQ(getsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &room, &size), 0);
    body = std::string(2 * static_cast<std::size_t>(room), 'x') + "end";
  }
  void TearDown() override {
    for (const int end : ends) close(end);
  }

  void answer() const { Exchange(ends[0], 0).answer({.status = 200, .body = body}); }

  [[nodiscard]] std::string read_to_the_end(std::string all = {}) const {
    all.clear();
    std::array<char, 65536> piece{};
    for (ssize_t size = 0; (size = read(ends[1], piece.data(), piece.size())) > 0;)
      all.append(piece.data(), size);
    return all;
  }

  std::array<int, 2> ends{};
  std::string body;
};

TEST_F(LargeAnswer, ArrivesWhole) {
  // Fresh memory is slow on a busy machine, so it is touched before the time limit runs.
  std::string room(body.size() + 4096, ' ');
  const std::jthread server([this] { answer(); });
  EXPECT_TRUE(read_to_the_end(std::move(room)).ends_with("\r\n\r\n" + body));
}

TEST_F(LargeAnswer, IsGivenUpWithoutSpinningIfNobodyReads) {
  const std::clock_t before = std::clock();
  answer();
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC);
  EXPECT_LT(read_to_the_end().size(), body.size());
}

}  // namespace
}  // namespace order_proxy::admin

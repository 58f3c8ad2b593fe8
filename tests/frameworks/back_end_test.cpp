#include "frameworks/back_end.hpp"

#include <gtest/gtest.h>

namespace order_proxy::test {
namespace {

TEST(BackEnd, KeepsAnOrderWhoseAnswerWasLostAcrossARestart) {
  BackEnd back_end("fastify");
  const auto post = [&] {
    return call(back_end.port(),
                {"POST", "/orders", {{"Content-Type", "application/json"}}, R"({"orderRef":"A"})"})
        .status;
  };
  back_end.set({.lost = 1, .methods = {"POST"}});
  EXPECT_EQ(post(), 0);
  back_end.set({});
  back_end.kill();
  EXPECT_EQ(post(), 502);
  back_end.start();
  EXPECT_EQ(post(), 409);
  EXPECT_EQ(back_end.count("POST lost"), 1);
}

}  // namespace
}  // namespace order_proxy::test

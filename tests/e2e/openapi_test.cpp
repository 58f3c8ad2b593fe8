// Provokes every response in openapi/consumer.yaml, and holds each against it.
#include "support/rig.hpp"
#include "support/transcript.hpp"

namespace order_proxy::test {
namespace {

class OpenApi : public Rig {
 protected:
  std::string send(const Request& request) {
    return past_stalls([&] { return transcript.call(proxy.port(), request); }).outcome();
  }
  std::string place(const Order& order) { return send(order.request()); }
  std::string ask(const std::string& method, const std::string& reference) {
    return send({method, "/v2/order/" + reference, {{"X-Api-Key", kAcme}}});
  }

  Transcript transcript;
};

TEST_F(OpenApi, DescribesEveryRealAnswerAndNoOther) {
  proxy.reloadable().start({{"max-body", "1KiB"}, {"max-queued", "1"}});
  const Headers async{{"Prefer", "respond-async"}};
  EXPECT_EQ(send({"GET", "/healthz"}), "200");
  EXPECT_EQ(send({"GET", "/readyz"}), "200");

  EXPECT_EQ(place({"placed", kAcme, "k"}), "201");
  EXPECT_EQ(place({.reference = "placed", .target = "/v2/service/order"}), "201");
  EXPECT_EQ(ask("GET", "placed"), "200");
  EXPECT_EQ(place({.reference = "placed", .quantity = 2}), "409 reference-in-use");
  EXPECT_EQ(place({"other", kAcme, "k"}), "422 key-reused");
  EXPECT_EQ(ask("DELETE", "placed"), "204");
  EXPECT_EQ(place({.reference = "placed", .quantity = 2}), "201");
  EXPECT_EQ(send({"GET", "/v2/order/placed", {{"X-Api-Key", kAcme}, {"Idempotency-Key", "k"}}}),
            "409 reference-in-use");
  EXPECT_EQ(ask("DELETE", "placed"), "204");

  EXPECT_EQ(place({".."}), "400 invalid-request");
  EXPECT_EQ(place({.reference = "x", .headers = {{"Content-Encoding", "br"}}}), "415 unsupported-encoding");
  EXPECT_EQ(place({"anonymous", ""}), "401 no-client-key");
  EXPECT_EQ(ask("GET", "unknown"), "404 not-found");
  EXPECT_EQ(ask("PUT", "placed"), "405 method-not-allowed");
  EXPECT_EQ(place({.body = std::string(2000, ' ')}), "413 too-large");
  EXPECT_EQ(place({.reference = "x", .headers = {{"X-Large", std::string(100'000, 'x')}}}), "431 too-large");

  legacy.script("POST", "refused", {.refuse = 422});
  EXPECT_EQ(place({"refused"}), "422");
  EXPECT_EQ(ask("GET", "refused"), "200");

  proxy.reload(kShortDeadline);
  EXPECT_EQ(send({"POST", "/v2/order", {{"X-Api-Key", kAcme}, {"Content-Length", "9"}}}),
            "408 request-timeout");
  legacy.script("POST", "slow", {.before = kHeld});
  EXPECT_EQ(place({"slow"}), "504 deadline-exceeded");
  EXPECT_EQ(place({.reference = "slow", .quantity = 2}), "503 order-busy");
  proxy.reload(kPatient);
  EXPECT_EQ(ask("DELETE", "slow"), "202");

  legacy.script("POST", "stuck", {.status = 500});
  legacy.script("DELETE", "stuck", {.refuse = 400});
  EXPECT_EQ(place({"stuck"}), "502 legacy-failed");
  ASSERT_EQ(proxy.await("stuck", "stuck"), "stuck");
  EXPECT_EQ(place({"stuck"}), "503 needs-attention");

  legacy.go_down();
  EXPECT_EQ(place({"unsent"}), "503 not-sent");
  EXPECT_EQ(place({.reference = "queued", .headers = async}), "202");
  EXPECT_EQ(place({.reference = "too-many", .headers = async}), "429 queue-full");

  EXPECT_TRUE(transcript.covers("openapi/consumer.yaml"));
}

}  // namespace
}  // namespace order_proxy::test

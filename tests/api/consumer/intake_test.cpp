#include "api/consumer/intake.hpp"

#include <gtest/gtest.h>

#include <future>

#include "core/coordinator/coordinator.hpp"

namespace order_proxy {
namespace {

using namespace std::chrono_literals;

// No order may get as far as these.
struct Beyond final : Ledger, Legacy {
  [[nodiscard]] WallTime time() const override { return {}; }
  void load(Load /*load*/, std::function<void(std::optional<Loaded>)> /*done*/) override { ADD_FAILURE(); }
  void commit(Commit /*commit*/, std::function<void(Outcome)> /*done*/) override { ADD_FAILURE(); }
  void call(Call /*call*/, std::function<void(CallResult)> /*done*/) override { ADD_FAILURE(); }
  void survey(std::function<void(std::optional<Survey>)> /*done*/) override {}
  void due(WallTime /*now*/, std::size_t /*limit*/,
           std::function<void(std::optional<std::vector<DueOrder>>)> /*done*/) override {}
  void share_credentials(NewestCredentials /*offers*/,
                         std::function<void(std::optional<CredentialNews>)> /*done*/) override {}
};

struct Consumer final : Responder {
  void respond(const Response& response, Body /*body*/) override {
    statuses.push_back(response.status);
    answered.set_value();
  }
  void on_hang_up(std::function<void()> /*notice*/) override {}

  std::vector<int> statuses;
  std::promise<void> answered;
};

TEST(Intake, AnswersByTheDeadlineWhileALargeBodyWaitsToBeRead) {
  EventLoop loop;
  Beyond beyond;
  Observer observer;
  MemoryAccount memory(loop, 1U << 20U);
  Coordinator coordinator({}, loop, memory, beyond, beyond, observer, 1);
  const Recognition recognition{
      .config = std::make_shared<const Config>(Config{
          .resources = {{.policy = {.deadline = 10ms}, .shape = {.reference = {*JsonPointer::parse("/r")}}}},
          .client_key_headers = {}}),
      .secret_digest = [](std::string_view) { return Digest{}; }};
  Intake intake(
      loop, [&](const ResourceName&) -> Coordinator& { return coordinator; }, observer, recognition, nullptr,
      nullptr);

  const auto consumer = std::make_shared<Consumer>();
  loop.offload([&] { EXPECT_EQ(consumer->answered.get_future().wait_for(30s), std::future_status::ready); },
               [] {});
  const auto body = std::make_shared<const std::string>(R"({"r":1})" + std::string(100'000, ' '));
  intake.handle({.method = "POST", .target = "/v2/order", .body = body, .arrived = loop.now()}, consumer);
  loop.offload([] {}, [&] { loop.stop(); });
  loop.run();
  EXPECT_EQ(consumer->statuses, std::vector{503});
}

}  // namespace
}  // namespace order_proxy

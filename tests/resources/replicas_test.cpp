// Three replicas with two resources on one PostgreSQL.
#include <atomic>
#include <mutex>
#include <random>
#include <thread>

#include "two_resources.hpp"

namespace order_proxy::test {
namespace {

class ReplicatedResources : public TwoResources {
 protected:
  ReplicatedResources() {
    for (Proxy* replica : replicas) {
      server.serve(*replica);
      replica->imports_at_start = false;
      replica->set({{"config", proxy.folder() / "proxy.toml"}});
    }
  }

  // Repeats the order at one replica after another, and returns the id that it is given in the end.
  std::string id_given(const Order& order, std::size_t turn) const {
    Reply reply;
    std::ignore = eventually(
        [&] {
          reply = replicas.at(turn++ % replicas.size())->post(order);
          return reply.status != 0 && reply.status != 202 && reply.status < 500;
        },
        4 * kPatience);
    if (reply.status == 200) return reply.json()["legacy_id"].text();
    return reply.status == 201 ? reply.json()["id"].text() : reply.outcome();
  }

  Postgresql server;
  Proxy second{legacy};
  Proxy third{legacy};
  std::array<Proxy*, 3> replicas{&proxy, &second, &third};
};

std::function<Fault(const Call&)> now_and_then_faulty(unsigned seed) {
  return [random = std::mt19937(seed)](const Call& call) mutable -> Fault {
    if (call.method == "GET") return {};
    switch (random() % 16) {
      case 0: return {.status = 500};
      case 1: return {.refuse = 500};
      case 2: return {.lose = Loss::answer};
      case 3: return {.before = 200ms};
      default: return {.after = 20ms};
    }
  };
}

std::map<std::string, std::string> ids_in(const Legacy& legacy) {
  std::map<std::string, std::string> ids;
  for (const practice::PlacedOrder& order : legacy.orders()) ids[order.reference] = order.id;
  return ids;
}

// Both resources get the same references under the same keys, and their legacies hand out the same ids.
TEST_F(ReplicatedResources, PlaceEveryOrderOnceThroughFaultsAndKills) {
  constexpr std::size_t kOrders = 120;
  constexpr std::size_t kKills = 3;
  legacy.otherwise(now_and_then_faulty(1));
  refunds.otherwise(now_and_then_faulty(2));
  for (Proxy* replica : replicas) replica->start(kShortWindow);

  std::mutex mutex;
  std::map<std::string, std::map<std::string, std::string>> given;
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> allowed = 0;
  std::vector<std::jthread> consumers(24);
  for (std::jthread& consumer : consumers) {
    consumer = std::jthread([&] {
      for (std::size_t n = next++; n < kOrders; n = next++) {
        std::ignore = eventually([&] { return n < allowed; }, 4 * kPatience);
        const std::string reference = "R-" + std::to_string(n / 2);
        const Order order{.reference = reference,
                          .key = reference,
                          .headers = n % 5 == 0 ? kQueue : Headers{},
                          .target = n % 2 == 0 ? "/v2/order" : "/v2/refund"};
        const std::string id = id_given(order, n);
        const std::lock_guard lock(mutex);
        given[order.target][reference] = id;
      }
    });
  }
  // Each kill comes amid a wave of orders.
  for (std::size_t kill = 0; kill < kKills; ++kill) {
    const int posts = legacy.count("POST");
    allowed += kOrders / kKills;
    EXPECT_TRUE(eventually([&] { return legacy.count("POST") >= posts + 8; }));
    replicas.at(kill)->kill();
    replicas.at(kill)->start();
  }
  consumers.clear();

  EXPECT_TRUE(eventually([&] { return named({"--state", "unsettled"}).empty(); }));
  EXPECT_EQ(given["/v2/order"].size() + given["/v2/refund"].size(), kOrders);
  EXPECT_EQ(given["/v2/order"], ids_in(legacy));
  EXPECT_EQ(given["/v2/refund"], ids_in(refunds));
  EXPECT_TRUE(legacy.count("DELETE") > 0 && refunds.count("DELETE") > 0) << "no fault was met";
  EXPECT_TRUE(contains(ledger({"verify"}), "no flaw"));
}

TEST_F(ReplicatedResources, DoNotStartWithOneMissingOrChanged) {
  proxy.start();
  refunds.go_down();
  ASSERT_EQ(proxy.post(as_refund({.reference = "R", .headers = kQueue})).status, 202);

  write_config(table_of("order", legacy));
  EXPECT_TRUE(
      contains(second.refusal().err, "the settings lack the resource 'refund', which has 1 unsettled order"));
  configure("reference = '/number'");
  const std::string changed =
      "the resource 'refund' has orders that were read with --format json --reference /orderRef, and that "
      "has changed to ";
  EXPECT_TRUE(contains(second.refusal().err, changed + "--format json --reference /number"));

  configure("format = 'xml'");
  EXPECT_TRUE(contains(second.refusal().err, changed + "--format xml --reference /orderRef"));

  refunds.come_up();
  ASSERT_TRUE(refund_becomes("R", "confirmed"));
  EXPECT_TRUE(contains(second.refusal().err, changed)) << "a repeat of a confirmed order must find it";

  // A resource whose orders are all settled may go, and one without orders may change.
  write_config(table_of("order", legacy, "reference = '/number'"));
  second.start();
  EXPECT_TRUE(eventually([&] { return contains(second.log(), "resource_removed"); }));
  EXPECT_EQ(named({"--reference", "R"}), Strings{"refund/R"});
}

}  // namespace
}  // namespace order_proxy::test

// What becomes of an order whose consumer was told to retry.
#include "support/rig.hpp"

namespace order_proxy::test {
namespace {

class Compensation : public Rig {
 protected:
  Compensation() { proxy.reloadable(); }

  void time_out(const std::string& reference, Fault fault = {}) {
    proxy.reload(kShortDeadline);
    fault.before = kHeld;
    legacy.script("POST", reference, fault);
    ASSERT_EQ(proxy.insist({reference}).outcome(), "504 deadline-exceeded");
    ASSERT_TRUE(arrives("POST", reference));
    proxy.reload(kPatient);
  }

  // The consumer gets its 504, and only then does the legacy do the work.
  void answer_late(const std::string& reference, const Fault& fault = {}) {
    time_out(reference, fault);
    legacy.release(reference);
  }
};

TEST_F(Compensation, IsNotNeededWhenARepeatClaimsTheLateOrder) {
  proxy.start({{"claim-window", "1m"}});
  answer_late("PO-1");
  ASSERT_EQ(proxy.await("PO-1", "unclaimed"), "unclaimed");
  EXPECT_EQ(proxy.post({"PO-1"}).json()["id"].text(), legacy.id_of("PO-1"));
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Compensation, IsNotNeededAfterALateRefusal) {
  proxy.start();
  answer_late("PO-1", {.refuse = 422});
  EXPECT_EQ(proxy.await("PO-1", "rejected"), "rejected");
  EXPECT_EQ(legacy.count("DELETE"), 0);
}

TEST_F(Compensation, IsNotNeededWhenTheClaimWindowIsForever) {
  proxy.start({{"claim-window", "forever"}});
  answer_late("PO-1");
  EXPECT_EQ(proxy.await("PO-1", "confirmed"), "confirmed");
}

TEST_F(Compensation, PurgesAnOrderThatNobodyClaims) {
  proxy.start();
  time_out("PO-1");
  // The claim window follows the deadline.
  proxy.reload(kShortDeadline);
  legacy.release();
  ASSERT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  EXPECT_TRUE(legacy.orders().empty());

  proxy.reload(kPatient);
  const int attempts = std::stoi(proxy.status("PO-1").json()["attempts"].text());
  EXPECT_EQ(proxy.post({"PO-1"}).json()["id"], 1002);
  EXPECT_EQ(proxy.status("PO-1").json()["attempts"], attempts + 1);
}

TEST_F(Compensation, CarriesTheHeadersOfItsPost) {
  proxy.start();
  legacy.script("POST", "PO-1", {.status = 500});
  proxy.post({.reference = "PO-1", .key = "k", .headers = {{"X-Region", "eu"}}});
  ASSERT_TRUE(arrives("DELETE", "PO-1"));

  const Call purge = legacy.calls("DELETE").at(0);
  EXPECT_EQ(purge.header("X-Api-Key"), kAcme);
  EXPECT_EQ(purge.header("X-Region"), "eu");
  EXPECT_EQ(purge.header("Idempotency-Key"), std::nullopt);
  EXPECT_EQ(purge.body, "");
}

TEST_F(Compensation, WaitsOutTheWindowOfAPostThatMayStillLand) {
  proxy.start(kShortWindow);
  legacy.script("POST", "PO-1", {.before = kHeld, .gateway = 504});
  const auto sent = std::chrono::steady_clock::now();
  ASSERT_EQ(proxy.insist({"PO-1"}).outcome(), "502 legacy-failed");
  legacy.release();

  ASSERT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  EXPECT_GE(legacy.calls("DELETE").at(0).at - sent, 4s);
  EXPECT_TRUE(legacy.orders().empty());
}

TEST_F(Compensation, HoldsTheFenceWhileAPostMayStillLand) {
  proxy.start();
  legacy.script("POST", "PO-1", {.before = kHeld, .gateway = 504});
  ASSERT_EQ(proxy.post({"PO-1"}).outcome(), "502 legacy-failed");
  proxy.reload(kShortDeadline);
  EXPECT_EQ(proxy.insist({"PO-1"}).outcome(), "503 order-busy");
  EXPECT_EQ(legacy.count(), 1);
}

TEST_F(Compensation, HoldsTheFenceWhileAnyDeleteMayStillLand) {
  proxy.start();
  legacy.script("POST", "PO-1", {.status = 500});
  legacy.script("DELETE", "PO-1", {.before = kHeld, .gateway = 504});
  proxy.post({"PO-1"});
  ASSERT_TRUE(eventually([&] { return legacy.count("DELETE") == 2 && legacy.orders().empty(); }));

  proxy.reload(kShortDeadline);
  const Reply reply = proxy.insist({"PO-1"});
  EXPECT_EQ(reply.outcome(), "503 order-busy");
  EXPECT_EQ(reply.json()["state"], "compensating");
  EXPECT_GT(std::stoi(reply.header("Retry-After").value()), 1);
  EXPECT_EQ(legacy.count("POST"), 1);
}

TEST_F(Compensation, TriesAgainUntilTheDeleteWorks) {
  proxy.start();
  legacy.script("POST", "PO-1", {.status = 500});
  for (const int status : {500, 429, 425}) legacy.script("DELETE", "PO-1", {.refuse = status});
  proxy.post({"PO-1"});
  EXPECT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  EXPECT_EQ(legacy.count("DELETE"), 4);
  EXPECT_TRUE(legacy.orders().empty());
}

TEST_F(Compensation, AsksForAnOperatorWhenTheDeleteIsRefused) {
  proxy.start();
  legacy.script("POST", "PO-1", {.status = 500});
  legacy.script("DELETE", "PO-1", {.refuse = 405});
  proxy.post({"PO-1"});
  ASSERT_EQ(proxy.await("PO-1", "stuck"), "stuck");
  EXPECT_EQ(proxy.post({"PO-1"}).outcome(), "503 needs-attention");
}

TEST_F(Compensation, DoesNotTakeAWrongUrlForAPurge) {
  proxy.start({{"claim-window", "0s"}, {"delete-url", legacy.url() + "s/{reference}"}});
  time_out("PO-1");
  proxy.reload(kShortWindow);
  legacy.release();
  EXPECT_EQ(proxy.await("PO-1", "stuck"), "stuck");
  EXPECT_TRUE(legacy.id_of("PO-1"));
}

TEST_F(Compensation, NoticesAPostThatLandedAfterItsWindow) {
  proxy.start({{"deadline", "1s"}, {"settle", "1s"}});
  legacy.script("POST", "PO-1", {.before = kHeld, .lose = Loss::connection});
  proxy.insist({"PO-1"});
  ASSERT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  legacy.release();
  ASSERT_TRUE(eventually([&] { return legacy.id_of("PO-1").has_value(); }));

  proxy.reload(kPatient);
  EXPECT_EQ(proxy.post({"PO-1"}).outcome(), "503 needs-attention");
  EXPECT_TRUE(has_logged("took effect after --settle"));
}

class DeleteById : public Compensation {
 protected:
  DeleteById() { proxy.set({{"delete-url", legacy.url() + "/by-id/{id}"}, {"claim-window", "0s"}}); }
};

TEST_F(DeleteById, TakesTheIdFromALateAnswer) {
  proxy.start({{"legacy-id", "/order/number"}});
  answer_late("PO-1", {.body = R"({"id":5,"order":{"number":1001}})"});
  ASSERT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  EXPECT_EQ(legacy.calls("DELETE").at(0).target, "/v1/service/order/by-id/1001");
  EXPECT_TRUE(legacy.orders().empty());
}

TEST_F(DeleteById, AsksTheLookupWhenNoAnswerHadTheId) {
  proxy.start({{"lookup-url", lookup_url()}});
  legacy.script("POST", "saved", {.status = 500});
  legacy.script("POST", "dropped", {.refuse = 500});
  for (const char* reference : {"saved", "dropped"}) {
    proxy.post({reference});
    EXPECT_EQ(proxy.await(reference, "compensated"), "compensated");
  }
  EXPECT_EQ(legacy.count("DELETE"), 1);
  EXPECT_TRUE(legacy.orders().empty());
}

TEST_F(DeleteById, IsStuckWithNeither) {
  proxy.start();
  legacy.script("POST", "PO-1", {.status = 500});
  proxy.post({"PO-1"});
  EXPECT_EQ(proxy.await("PO-1", "stuck"), "stuck");
  EXPECT_EQ(legacy.count("DELETE"), 0);
}

// The consumer's own credential has expired by the time that its DELETE is due.
class ServiceCredential : public Rig {
 protected:
  explicit ServiceCredential(bool sees_all_orders = true) : Rig({.one_client = sees_all_orders}) {
    proxy.set({{"compensation-headers-file", proxy.folder().write("service", "X-Api-Key: hush-first\n")}});
    legacy.script("POST", "PO-1", {.status = 500});
  }
};

TEST_F(ServiceCredential, IsReadWhenNeededAndTriedSecond) {
  proxy.start();
  proxy.folder().write("service", "X-Api-Key: hush-renewed\r\n");
  legacy.script("DELETE", "PO-1", {.refuse = 401});
  proxy.post({"PO-1"});
  ASSERT_EQ(proxy.await("PO-1", "compensated"), "compensated");

  const std::vector<Call> deletes = legacy.calls("DELETE");
  EXPECT_EQ(deletes.at(0).header("X-Api-Key"), kAcme);
  EXPECT_EQ(deletes.at(1).header("X-Api-Key"), "hush-renewed");
  EXPECT_TRUE(legacy.orders().empty());
  EXPECT_FALSE(contains(proxy.log(), "hush-"));
}

TEST_F(ServiceCredential, IsNotTriedAfterOtherFailures) {
  proxy.start();
  legacy.script("DELETE", "PO-1", {.refuse = 500});
  proxy.post({"PO-1"});
  ASSERT_EQ(proxy.await("PO-1", "compensated"), "compensated");
  EXPECT_EQ(legacy.calls("DELETE").at(1).header("X-Api-Key"), kAcme);
}

class NarrowServiceCredential : public ServiceCredential {
 protected:
  NarrowServiceCredential() : ServiceCredential(false) {}
};

TEST_F(NarrowServiceCredential, ProvesNothingWithA404) {
  proxy.start();
  legacy.script("DELETE", "PO-1", {.refuse = 403});
  proxy.post({"PO-1"});
  EXPECT_EQ(proxy.await("PO-1", "stuck"), "stuck");
  EXPECT_EQ(legacy.count("DELETE"), 2);
  EXPECT_TRUE(legacy.id_of("PO-1"));
}

}  // namespace
}  // namespace order_proxy::test

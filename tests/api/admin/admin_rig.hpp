#pragma once

#include <filesystem>

#include "support/rig.hpp"
#include "support/webhooks.hpp"

namespace order_proxy::test {

inline constexpr const char* kToken = "t0ken-7c41d9e2b6";
inline const Headers kJson{{"Content-Type", "application/json"}};
inline const Headers kBearer{{"Authorization", std::string("Bearer ") + kToken}};

class AdminRig : public Rig {
 protected:
  AdminRig() { proxy.reloadable().set({{"hold-blind-deletes", ""}, {"breaker-failures", "0"}}); }

  Reply ask(const Request& request) const { return call(proxy.admin_port(), request); }
  Reply get(const std::string& target, const Headers& headers = {}) const {
    return ask({"GET", target, headers});
  }

  // The legacy saves the order and answers 500, so its DELETE is blind and is held.
  void make_stuck(const Order& order) {
    legacy.script("POST", order.reference, {.status = 500});
    ASSERT_EQ(proxy.post(order).outcome(), "502 legacy-failed");
    ASSERT_EQ(proxy.await(order.reference, "stuck"), "stuck");
  }

  // The answer comes after the deadline, nobody claims it, and the order is purged.
  void make_late(const std::string& reference) {
    proxy.reload(kRoomyDeadline);
    legacy.script("POST", reference, {.after = kHeld});
    ASSERT_EQ(proxy.insist({reference}).outcome(), "504 deadline-exceeded");
    ASSERT_EQ(proxy.await(reference, "in_doubt"), "in_doubt");
    proxy.reload(kPatient);
    ASSERT_TRUE(arrives("POST", reference));
    legacy.release();
    ASSERT_EQ(proxy.await(reference, "compensated"), "compensated");
  }

  // Every order is acme's, and its webhook fails for good at the second try.
  void start_with_failing_webhooks(Inbox& inbox) {
    inbox.answer({.refuse = 500});
    proxy.environment["ORDER_PROXY_HOOK_SECRET"] = kSecret;
    proxy.start({{"consumer-header", "X-Api-Key"},
                 {"client-key-header", "none"},
                 {"webhook-retries", "1ms"},
                 {"config", proxy.folder().write("proxy.toml", inbox.table(kAcme))}});
  }
  [[nodiscard]] bool webhooks_fail(int count) const {
    return eventually([&] { return get("/api/status").json()["ledger"]["webhooks_failed"] == count; });
  }

  std::string id_of(const std::string& reference) const {
    return get("/api/orders?reference=" + percent_encoded(reference), kBearer)
        .json()["orders"]
        .items()
        .at(0)["id"]
        .text();
  }

  // The service keeps the file that it has open, but the admin port can open it no more.
  void hide_ledger() const { std::filesystem::rename(proxy.ledger_location(), proxy.folder() / "hidden"); }
  void put_ledger_back() const {
    std::filesystem::rename(proxy.folder() / "hidden", proxy.ledger_location());
  }
};

}  // namespace order_proxy::test

#pragma once

#include <csignal>

#include "support/rig.hpp"

namespace order_proxy::test {

// The bytes "a signing key of thirty-two bytes" and "the key that is being replaced".
inline constexpr const char* kSecret = "whsec_YSBzaWduaW5nIGtleSBvZiB0aGlydHktdHdvIGJ5dGVz";
inline constexpr const char* kOldSecret = "whsec_dGhlIGtleSB0aGF0IGlzIGJlaW5nIHJlcGxhY2Vk";

// A practice legacy records any call and can fail in every way, so it also serves as a receiver.
class Inbox : public Legacy {
 public:
  Inbox() { answer({.refuse = 204}); }

  void answer(const Fault& fault) {
    otherwise([fault](const Call&) { return fault; });
  }
  std::string table(const std::string& consumer) const {
    return "[webhooks." + consumer + "]\nurl = 'http://127.0.0.1:" + std::to_string(port()) +
           "/hook?token=url-secret'\nsecret-env = 'ORDER_PROXY_HOOK_SECRET'\n";
  }
  [[nodiscard]] bool gets(int webhooks) const {
    return eventually([&] { return count() >= webhooks; });
  }
  Json body(std::size_t number) const { return Json::parse(calls().at(number).body); }
};

class WebhookRig : public Rig {
 protected:
  WebhookRig() {
    proxy.environment["ORDER_PROXY_HOOK_SECRET"] = kSecret;
    proxy.set({{"consumer-header", "X-Consumer"}, {"config", configure(inbox.table("acme"))}});
  }

  std::string configure(const std::string& text) const { return proxy.folder().write("proxy.toml", text); }
  static Order from(const std::string& consumer, const std::string& reference) {
    return {.reference = reference, .headers = {{"X-Consumer", consumer}}};
  }
  void place(const std::string& reference, const std::string& consumer = "acme") const {
    ASSERT_EQ(proxy.persist(from(consumer, reference)).outcome(), "201");
  }

  Inbox inbox;
};

}  // namespace order_proxy::test

#pragma once

#include "support/rig.hpp"

namespace order_proxy::test {

// The legacy takes any body, and answers each POST with the next id from 1.
class FormatsRig : public Rig {
 protected:
  FormatsRig() {
    legacy.otherwise([id = 0](const Call& call) mutable {
      if (call.method != "POST") return Fault{.status = 204, .body = ""};
      return Fault{.status = 201, .body = R"({"id":)" + std::to_string(++id) + "}"};
    });
  }

  void start(const std::string& toml) {
    proxy.unset("reference").set({{"config", folder.write("settings.toml", toml)}}).start();
  }
  Reply post(const std::string& body, const std::string& type, const std::string& key = "") const {
    return proxy.post({.key = key, .headers = {{"Content-Type", type}}, .body = body});
  }
  static bool is_replay(const Reply& reply) { return reply.header("Idempotent-Replayed") == "true"; }

  // Text of Latin-1 as Windows saves "Unicode".
  static std::string in_utf16(std::string_view latin1) {
    std::string bytes = "\xFF\xFE";
    for (const char c : latin1) bytes += {c, '\0'};
    return bytes;
  }

  TempFolder folder;
};

inline constexpr const char* kXml = "format = 'xml'\nreference = '/order/ref'\n";
inline constexpr const char* kForm = "format = 'form'\nreference = '/order[ref]'\n";
inline constexpr const char* kFormType = "application/x-www-form-urlencoded";

}  // namespace order_proxy::test

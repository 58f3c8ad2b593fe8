#pragma once

#include <string>

#include "support/files.hpp"

namespace order_proxy::test {

// Paths of PEM files.
struct KeyPair {
  std::string certificate;
  std::string key;
};

// A private certificate authority, made with the openssl command. Its files go with it.
class Authority {
 public:
  Authority();

  const std::string& certificate() const { return own_.certificate; }
  KeyPair issue(const std::string& name, const std::string& valid_for = "IP:127.0.0.1") const;
  KeyPair issue_expired(const std::string& name) const;

 private:
  TempFolder folder_;
  KeyPair own_;
};

}  // namespace order_proxy::test

// A real framework behind a shim that can delay and lose its answers. `start` and shim.mjs, beside this file,
// are programs of their own, which a script can run too.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "support/http.hpp"
#include "support/process.hpp"

namespace order_proxy::test {

// The shares of all answers that meet each fault. Their calls have their effect all the same.
struct Faults {
  double lost = 0;
  double delayed = 0;
  std::chrono::milliseconds delay{};
  Words methods{"POST", "GET", "DELETE"};
  int seed = 1;
};

class BackEnd {
 public:
  // One of the names that `start` takes. Returns once it answers, without faults.
  explicit BackEnd(std::string name);

  // SIGKILL. The shim then answers 502, and the orders are there again after `start`.
  void kill() { process_.reset(); }
  void start();
  void set(const Faults& faults) const;

  // Where orders are POSTed, through the shim.
  std::string url() const { return "http://" + shim_port_.address() + path(); }
  std::string address() const { return shim_port_.address(); }
  std::uint16_t port() const { return shim_port_.number(); }
  std::string address_past_shim() const { return port_.address(); }
  // What a client must send, if anything.
  Headers credential() const;
  // The references of its orders, asked past the shim.
  std::multiset<std::string> references() const;
  // How many calls have met a fate, such as "POST lost" or "DELETE prompt".
  int count(const std::string& fate) const;

 private:
  std::string path() const { return name_ == "django" ? "/orders/" : "/orders"; }
  Reply list() const { return call(port_.number(), {"GET", path(), credential()}); }

  std::string name_;
  TempFolder folder_;
  ReservedPort port_;
  ReservedPort shim_port_;
  std::optional<Process> process_;
  Process shim_;
};

}  // namespace order_proxy::test

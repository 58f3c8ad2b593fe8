// The real `order-proxy serve` in a folder of its own, and a consumer's side of the conversation.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "practice_legacy/legacy.hpp"
#include "support/http.hpp"
#include "support/process.hpp"

namespace order_proxy::test {

// Two consumers' client keys.
inline constexpr const char* kAcme = "acme-key-51c07e";
inline constexpr const char* kGlobex = "globex-key-9b3d12";

struct Order {
  std::string reference;
  std::string client = kAcme;  // X-Api-Key; none if empty
  std::string key;             // Idempotency-Key; none if empty
  Headers headers;
  int quantity = 1;                 // changes the payload
  std::optional<std::string> body;  // in place of {"orderRef":...,"quantity":...}
  std::string target = "/v2/order";

  Request request() const;
};

// Flags without their dashes. An empty value is a bare flag, and a name may come more than once.
using Settings = std::multimap<std::string, std::string>;

// Times that no slow machine runs into. A test shortens one only for the step that waits for it to pass.
inline const Settings kPatient{{"deadline", "20s"}, {"settle", "1m"}};
// For a request that is to time out, or to give up on a fence. Send it with `insist`.
inline const Settings kShortDeadline{{"deadline", "1s"}};
// For a time-out whose events are counted, so that it has to come about at the first try.
inline const Settings kRoomyDeadline{{"deadline", "3s"}};
// For a call whose window is to close. The deadline is as long as it may then be.
inline const Settings kShortWindow{{"deadline", "4s"}, {"settle", "4s"}};

// A service that is held up for most of a short deadline rightly answers 503 not-sent. This asks again after
// such an answer, but not after one that came too soon to have that cause.
Reply past_stalls(const std::function<Reply()>& ask);

// Fails the test if the service crashed or a sanitizer spoke, and prints the log of a failed test.
class Proxy {
 public:
  // Free ports, a new ledger, --reference /orderRef, kPatient, --connect-timeout 20s, and --no-lookup
  // unless a lookup-url is set.
  explicit Proxy(const practice::Legacy& legacy);
  ~Proxy();

  // These hold for every later start.
  Proxy& set(const Settings& settings);
  Proxy& unset(const std::string& name);
  // Gives these settings in the file in place of flags, so that `reload` can change them.
  Proxy& reloadable(const std::set<std::string>& names = {"deadline", "settle"});
  Environment environment;
  // Without a lookup, the first `start` imports an empty dump, as a roll-out does.
  bool imports_at_start = true;
  Words wrapper;  // goes before the command, as in {"prlimit", "--nofile=64"}

  // Returns once /readyz says yes, and throws if it never does.
  void start(const Settings& settings = {});
  // Does not wait.
  void launch(const Settings& settings = {});
  // Changes reloadable settings, and returns once the running service has them.
  void reload(const Settings& settings);
  // Runs a `serve` that should refuse to start. These settings hold for this run only.
  Output refusal(const Settings& settings = {}) const;
  // SIGKILL, or SIGTERM; both wait for the end and return the exit status.
  int kill();
  int stop();
  Process& process() { return *process_; }

  std::uint16_t port() const { return port_.number(); }
  std::uint16_t admin_port() const { return admin_port_.number(); }
  std::string url() const { return "http://" + port_.address(); }
  const TempFolder& folder() const { return folder_; }
  std::string ledger_location() const { return settings_.find("ledger")->second; }
  // Both streams of every run so far.
  std::string log() const;
  // Runs `order-proxy ledger WORDS --ledger ...`.
  Output ledger(const Words& words, const std::string& input = "") const;

  Reply get(const std::string& target, const Headers& headers = {}) const;
  Reply post(const Order& order) const;
  // The same, past stalls.
  Reply insist(const Order& order) const;
  // Sends the order and leaves the answer to be received.
  Connection begin(const Order& order) const;
  // The same, but returns once the legacy has its POST, and repeats it if the deadline passes before that.
  Connection get_through(const Order& order) const;
  // Repeats the order until the answer is final, as a consumer should, only sooner.
  Reply persist(const Order& order) const;
  Reply status(const std::string& reference, const std::string& client = kAcme) const;
  Reply cancel(const std::string& reference, const std::string& client = kAcme) const;
  std::string state(const std::string& reference, const std::string& client = kAcme) const;
  // Waits for a state. Returns that state, or else the last one seen.
  [[nodiscard]] std::string await(const std::string& reference, const std::string& wanted,
                                  const std::string& client = kAcme) const;

 private:
  Command serve(Settings settings) const;
  // Writes the reloadable settings and the test's own file into one, and returns its path.
  std::string write_config(const Settings& settings) const;
  int end_with(int signal);

  const practice::Legacy& legacy_;
  TempFolder folder_;
  ReservedPort port_;
  ReservedPort admin_port_;
  Settings settings_;
  std::set<std::string> reloadable_;
  std::optional<Process> process_;
  std::string earlier_log_;
};

}  // namespace order_proxy::test

// Plays one schedule against the real coordinator, protocol and store, in virtual time.
//
// Every move returns what it caused, in order: the states that were written, the calls that went out, and
// what consumers were told. Requests are numbered as they come. So a test reads as a transcript:
//
//   EXPECT_EQ(stage.place(), "pending, POST");
//   EXPECT_EQ(stage.answer("POST", 201), "confirmed, #1 gets 201");
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "core/protocol/amend.hpp"
#include "order_proxy/ledger.hpp"
#include "order_proxy/legacy.hpp"
#include "order_proxy/policy.hpp"
#include "order_proxy/request.hpp"

namespace order_proxy::test {

using namespace std::chrono_literals;

// The defaults: a deadline and a claim window of 25 s, and 5 min to settle.
inline constexpr Duration kDeadline = 25s;
inline constexpr Duration kSettle = 5min;

inline const Policy kLookup{.has_lookup = true};

struct Ask {
  std::string consumer = "acme";
  std::string reference = "PO-1";
  std::string payload = "two boxes";
  std::string key;
  std::string credential = "token";
  bool async = false;
  Duration wait{};
  bool half_closes = false;
  std::string query;
  // As under --jwt-keys, if there is a scope. The token expires after a minute.
  std::string scope;
  std::string account;
};

class Stage {
 public:
  explicit Stage(const Policy& policy = {}, int max_in_flight = 256);
  ~Stage();

  std::string place(const Ask& ask = {});
  std::string status(const Ask& ask = {});
  std::string cancel(const Ask& ask = {});
  std::string hang_up(int request);

  // These end the oldest call of that verb. `answer` shows the id and the reference of the last call.
  std::string answer(std::string_view verb, int status, const std::string& id = "1001",
                     Duration retry_after = {});
  std::string say(std::string_view verb, Response response, Duration retry_after = {});
  std::string lose(std::string_view verb);
  std::string refuse_connection(std::string_view verb);

  // The lookup's answers are lists under /data.
  void search_from_now_on();

  // A call that is not answered within its time-out is lost.
  std::string pass(Duration time);
  // The process dies, and another starts on its ledger.
  std::string restart(std::optional<Policy> policy = std::nullopt);
  void reload(const Policy& policy);
  std::string drain();

  // Returns the refusal, or what the service does within two seconds.
  std::string amend(const protocol::Amendment& amendment);
  std::string resolve(protocol::Resolve::Verdict verdict, const std::string& legacy_id = "");

  // As after a restore.
  void await_import();

  // A process starts, and finds that nobody has tended the ledger for too long.
  std::string lose_history();
  // A process starts, and cannot tell whether history is missing.
  std::string doubt_history();

  // Returns what the service does within two seconds.
  std::string pause(bool is_paused = true);

  // Commits wait from `stall` to `resume`.
  void stall();
  std::string resume();
  // Commits report this outcome from now on, and are written or not.
  void commits_end(Outcome outcome, bool are_written);

  void loads_fail(bool do_fail);
  std::size_t runners() const;

  Order order(const Ask& ask = {});
  int stored_credentials();
  const Call& last_call() const;
  const Reply& last_reply() const;
  Duration retry_after() const { return std::get<Problem>(last_reply()).retry_after; }
  WallTime wall() const;

 private:
  class World;
  std::unique_ptr<World> world_;
};

// A 200 with this JSON.
inline Response json(std::string body) {
  return {200, {}, std::move(body)};
}
inline const Response kPage{200, {{"Content-Type", "text/html"}}, "<p>Back soon"};

// Shorter ways to the states that many schedules start from.
inline void make_confirmed(Stage& stage, const Ask& ask = {}) {
  stage.place(ask);
  stage.answer("POST", 201);
  ASSERT_EQ(stage.order(ask).state, State::confirmed);
}
// A POST is out, after a lookup that showed its reference to be free.
inline void make_pending_after_lookup(Stage& stage, const Ask& ask = {}) {
  ASSERT_EQ(stage.place(ask), "GET");
  ASSERT_EQ(stage.answer("GET", 404), "pending, POST");
}
// That POST has failed, and may have left an order.
inline void make_failed(Stage& stage, const Ask& ask = {}) {
  make_pending_after_lookup(stage, ask);
  ASSERT_TRUE(stage.answer("POST", 500).starts_with("compensating"));
}
// A DELETE is out for an order that no 2xx showed to be ours.
inline void make_blind_delete(Stage& stage, const Ask& ask = {}) {
  stage.place(ask);
  ASSERT_TRUE(stage.answer("POST", 500).ends_with("gets legacy-failed, DELETE"));
}
// A DELETE is out for an order that we saw created.
inline void make_delete_of_late_order(Stage& stage) {
  stage.place();
  stage.pass(kDeadline + 1s);
  stage.answer("POST", 201, "2002");
  ASSERT_EQ(stage.pass(kDeadline), "compensating, DELETE");
}

}  // namespace order_proxy::test

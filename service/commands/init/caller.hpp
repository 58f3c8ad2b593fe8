#pragma once

#include "commands/init/canary.hpp"
#include "outbound/legacy/waiting_legacy.hpp"

namespace order_proxy::probing {

/// From now on, SIGINT and SIGTERM make the call that is under way throw, so that the canaries can be
/// removed.
void watch_for_interruptions();

/// Which of a canary's orders a DELETE is about.
struct Target {
  std::string id;
  RecordValues record;  ///< The values for `{record:POINTER}`.
};

/// Makes the calls of `init` and `check`, exactly as `serve` would, and waits for their results.
class Caller {
 public:
  explicit Caller(const Config& config) { use(config); }

  /// For the calls that follow.
  void use(Config config);
  [[nodiscard]] const Resource& resource() const { return resource_; }
  [[nodiscard]] const Policy& policy() const { return resource_.policy; }

  CallResult look_up(const Canary& canary);
  bool finds(const Canary& canary) { return look_up(canary).meaning == Meaning::found; }
  bool misses(const Canary& canary) { return look_up(canary).meaning == Meaning::absent; }
  CallResult look_at_delete_url(const Canary& canary, const Target& target);
  /// Sends a GET to the URL that has the reference in its path: the lookup's, or else the DELETE's.
  CallResult look_by_path(const Canary& canary);
  /// Whether the answer is a 2xx that shows the canary, and no other order beside it.
  [[nodiscard]] bool shows_only(const CallResult& result, const Canary& canary) const;

 protected:
  // `Prober` alone changes anything at the legacy, since it keeps track of that.
  std::vector<CallResult> post(const Canary& canary, int copies);
  CallResult send_delete(const Canary& canary, const Target& target);

 private:
  [[nodiscard]] Call call_of(Verb verb, const Canary& canary, const Target& target = {});
  CallResult send(Call call);

  Resource resource_;
  std::unique_ptr<WaitingLegacy> legacy_;
  std::pair<OrderId, std::uint64_t> attempt_key_{first_order_id(wall_clock()), 0};
};

/// Whether the answer is a 2xx with the canary's mark anywhere in its body.
bool mentions(const CallResult& result, const Canary& canary);
/// What the answer to a call about the canary means under other settings.
CallResult reread(const Config& config, Verb verb, const Canary& canary, const CallResult& result);

/// Sleeps between two tries of something that is awaited. Returns false at once if `give_up_at` has passed.
bool pause_before(Instant give_up_at);
/// The moment that lies this far ahead.
Instant in(Duration time);

}  // namespace order_proxy::probing

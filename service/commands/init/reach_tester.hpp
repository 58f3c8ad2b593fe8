#pragma once

#include "commands/init/bench.hpp"

namespace order_proxy::probing {

/// How a call fails to reach the order of an unusual reference.
struct Miss {
  Verb call = Verb::lookup;
  std::string evidence;
  bool is_silent = false;  ///< The answer is that of an order that does not exist, or is about another order.
};

/// What became of a canary with an unusual reference.
struct Outcome {
  bool is_taken = false;
  std::optional<Miss> miss;
  std::string stored;  ///< The mark under which the legacy has saved the order.
};

/// Finds out whether the lookup and the DELETE reach the order of one unusual reference.
class ReachTester {
 protected:
  ReachTester(Bench& bench, bool id_is_reference);

  [[nodiscard]] const Policy& policy() const { return prober_.policy(); }
  [[nodiscard]] bool holds_path() const { return policy().looks_up_by_path || deletes_by_path_; }
  /// Why the calls about this free reference would not get through to its order, if GETs can tell. A router
  /// that turns a path away says 404 too, but in other words than the legacy has for a missing order.
  std::optional<Miss> miss_from_afar(const Canary& canary);
  /// Places, finds and deletes the canary.
  Outcome try_out(std::string_view step, const Canary& canary);

  Bench& bench_;
  Prober& prober_ = bench_.prober;
  const Sample& sample_ = bench_.sample;
  const bool deletes_by_path_;
  /// An order that exists while signs are probed. A lookup that shows it for a longer reference has cut that
  /// reference short.
  const Canary anchor_ = sample_.padded();

 private:
  /// The mark that the legacy has saved in place of the canary's, which it may have cut or cleaned.
  std::string stored_mark(const Canary& canary, const CallResult& creation, const CallResult& seen);
  /// Without a lookup, only another POST shows that a DELETE has reached its order.
  bool is_freed(std::string_view step, const Canary& canary);

  std::string plain_miss_;  ///< The shape of the answer for a missing order whose reference is plain.
};

}  // namespace order_proxy::probing

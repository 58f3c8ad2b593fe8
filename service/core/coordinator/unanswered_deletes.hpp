#pragma once

#include <deque>
#include <set>
#include <string>

#include "order_proxy/meaning.hpp"

namespace order_proxy {

/// The legacy ids of this process's DELETEs that may still land. A legacy that gives ids out again could have
/// such a DELETE hit an order under any other fence.
class UnansweredDeletes {
 public:
  void sent(const std::string& legacy_id) { ids_.insert(legacy_id); }

  void ended(const std::string& legacy_id, Meaning meaning) {
    if (!leaves_open(meaning)) return forget(legacy_id);
    lost_.push_back(legacy_id);
    if (lost_.size() <= kMostLost) return;
    forget(lost_.front());
    lost_.pop_front();
  }

  [[nodiscard]] const std::multiset<std::string>& ids() const { return ids_; }

 private:
  static constexpr std::size_t kMostLost = 10'000;

  void forget(const std::string& legacy_id) { ids_.erase(ids_.find(legacy_id)); }

  std::multiset<std::string> ids_;
  std::deque<std::string> lost_;  ///< The DELETEs that have ended without a final answer, oldest first.
};

}  // namespace order_proxy

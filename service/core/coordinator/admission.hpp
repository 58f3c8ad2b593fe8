#pragma once

#include <array>
#include <functional>
#include <map>
#include <set>

#include "core/coordinator/breaker.hpp"
#include "core/coordinator/concurrency_limit.hpp"
#include "core/coordinator/pacer.hpp"
#include "core/protocol/step.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy {

inline std::size_t hash_of(const FenceName& fence) {
  return std::hash<std::string>{}(fence.text);
}

/// Shares out the slots for calls to the legacy: as many as `ConcurrencyLimit` finds, as fast as `Pacer`
/// allows.
///
/// A free slot goes to the waiting consumer that holds the fewest, so a flood delays others by about one
/// call. No consumer gets more than seven times what stays free, nor the last slot if it has one, so calls
/// that hang cannot take all. The queue may use three quarters of the slots; DELETEs have their own.
/// Strangers together count as one consumer, and share out its slots in the same way.
class Admission {
 public:
  struct Settings {
    int max_in_flight = 256;
    int max_deletes = 32;
    Breaker::Settings breaker;
    double max_rate = 0;  ///< Calls a second, or 0 for no limit.
  };

  /// A place in line, and then a slot.
  struct Entry {
    protocol::PermitRequest request;
    std::function<void()> on_decided;  ///< May run within any call on the admission.
    bool is_strangers = false;
    std::size_t fence = 0;  ///< A hash of its fence's name.
    enum class Status { in_line, granted, refused } status = Status::in_line;
    std::optional<protocol::Refused> refusal;
    // What its owner reports of the calls that it made.
    Health health = Health::unknown;
    Duration took{};
    std::uint64_t place = 0;
    Breaker::TrialId trial = 0;
    ConcurrencyLimit::Sample sample;
  };

  Admission(const Settings& settings, Clock& clock, Observer& observer);

  void configure(const Settings& settings);
  /// The entry must stay where it is until it is released.
  void enter(Entry& entry);
  void release(Entry& entry);

  /// Once a second.
  void tick();
  /// Why a request for a slot would be refused at once, if it would.
  std::optional<protocol::Refused> refusal(const protocol::PermitRequest& request, std::size_t fence);

  Pacer& pacer() { return pacer_; }
  [[nodiscard]] const Pacer& pacer() const { return pacer_; }
  [[nodiscard]] const ConcurrencyLimit& concurrency() const { return concurrency_; }
  [[nodiscard]] const Breaker& breaker() const { return breaker_; }
  [[nodiscard]] int in_use(protocol::Lane lane) const {
    const LaneState& state = lanes_.at(static_cast<std::size_t>(lane));
    return state.known.held + state.strangers.held;
  }

 private:
  /// One consumer in one lane.
  struct Share {
    int held = 0;
    std::uint64_t turn = 0;  ///< When it began to wait, or last took or freed a slot.
    std::map<std::uint64_t, Entry*> line;
  };
  using Rank = std::tuple<int, std::uint64_t, Share*>;
  struct Group {
    int held = 0;
    std::map<ConsumerId, Share> shares;
    std::set<Rank> waiting;
  };
  struct LaneState {
    Group known;
    Group strangers;
    std::uint64_t strangers_turn = 0;  ///< As `Share::turn`, for them all.
  };

  LaneState& lane(protocol::Lane lane) { return lanes_.at(static_cast<std::size_t>(lane)); }
  /// Changes a share, and keeps its rank in step.
  void update(const Entry& entry, const std::function<void(Share&)>& change);
  [[nodiscard]] int free_slots(protocol::Lane lane) const;
  /// The first in the group whose consumer the pacer lets go on now.
  const Rank* first_to_start(const Group& group, Instant& wake_at) const;
  /// Lowers `wake_at` to the time at which the pacer lets a consumer that waits go on.
  Entry* next_in_line(Instant& wake_at);
  bool refuse(Entry& entry);
  void grant(Entry& entry);
  void serve();

  Settings settings_;
  Clock& clock_;
  Breaker breaker_;
  ConcurrencyLimit concurrency_;
  Pacer pacer_;
  Timer timer_;
  std::array<LaneState, 3> lanes_;
  std::uint64_t counter_ = 0;
};

}  // namespace order_proxy

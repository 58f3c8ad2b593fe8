#pragma once

#include <deque>
#include <set>
#include <tuple>

#include "core/simulation/plan.hpp"
#include "order_proxy/request.hpp"

// What has really happened, as nobody inside the run can know it. The judges read this, the states in the
// ledger and the audit trail. They call nothing of the protocol, and read none of its notes.

namespace order_proxy::simulation {

/// Whose order, under which reference.
struct Owner {
  ConsumerId consumer;
  Reference reference;
  auto operator<=>(const Owner&) const = default;
};

/// A request of a consumer. Its body is its number, so the legacy can tell whose bytes it got.
struct Ask {
  int number = 0;
  int client = 0;
  Owner owner;
  std::shared_ptr<const Request> request;
  const Host* host = nullptr;
  Instant arrived;
  Instant ended = Instant::max();  ///< By its answer, or by the death of its process.
  bool hung_up = false;
  /// It was told that the order is placed or accepted, or was told nothing, or the ledger stalled on it.
  bool may_keep_order = false;
  bool was_sent = false;
  std::optional<std::uint64_t> cancelled_by;  ///< The event after which its bytes may not be sent.
};

/// A durable `sent` event.
struct Intent {
  Instant written;
  std::uint64_t event = 0;
};

/// A POST or DELETE that has left.
struct Transmission {
  Verb verb = Verb::post;
  Owner owner;
  Intent intent;
  Instant open_until;
  Ask* ask = nullptr;  ///< Of a POST.
};

/// An order at the legacy.
struct Row {
  std::string id;
  Reference reference;
  int client = 0;
  const Transmission* post = nullptr;  ///< Null if it was made through v1.
  bool exists = true;
  bool confirmed = false;       ///< The ledger has said so.
  std::optional<Instant> told;  ///< When its own consumer first got its 2xx.
  bool kept_by_operator = false;
  bool purge_refused = false;

  [[nodiscard]] bool belongs_to(const Owner& owner) const { return post != nullptr && post->owner == owner; }
};

/// All that concerns one reference and its look-alikes.
struct Dossier {
  std::vector<Ask*> asks;
  std::deque<Transmission> transmissions;
  std::deque<Row> rows;
  std::map<std::tuple<int, Verb, Owner>, Intent> unused_intents;  ///< By process.
  std::map<Owner, std::uint64_t> cancellations;                   ///< The event of the last one.
  std::set<Owner> ever_accepted;
  std::set<Owner> to_place;      ///< Accepted, and neither settled nor cancelled since.
  std::set<Owner> promised;      ///< Told 202 since it was last accepted.
  std::set<StuckReason> causes;  ///< The troubles for which the legacy has given cause.

  Row* existing_row(const Owner& owner);
  /// Whether its consumer has asked to cancel the row, at a time when that could mean this one.
  [[nodiscard]] bool cancel_was_asked(const Row& row) const;
};

class History {
 public:
  History(World& run_world, const Plan& run_plan)
      : world(run_world), plan(run_plan), dossiers(static_cast<std::size_t>(plan.references)) {}

  World& world;
  const Plan& plan;
  std::deque<Ask> asks;
  std::vector<Dossier> dossiers;
  std::map<std::pair<ConsumerId, Digest>, Digest> payload_by_key;
  std::uint64_t commits = 0;
  std::uint64_t events = 0;         ///< Numbers the events of all orders.
  std::set<std::string_view> seen;  ///< The names of the states, events, troubles and codes that came up.

  Dossier& dossier(const Reference& reference);
  [[nodiscard]] bool is_open(const Transmission& call) const { return world.now() < call.open_until; }
  [[nodiscard]] bool share_a_fence(const ConsumerId& one, const ConsumerId& other) const {
    return one == other || plan.settings.policy.scope == Scope::global;
  }
};

/// `spelling` 0 is the usual one; 1 and 2 are look-alikes.
Reference reference_of(int number, int spelling);

}  // namespace order_proxy::simulation

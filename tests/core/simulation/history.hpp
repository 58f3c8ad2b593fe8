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
  Instant hung_up = Instant::max();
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
  std::pair<OrderId, std::uint64_t> attempt_key;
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
  std::string answer;           ///< The body of that.
  bool id_is_known = false;     ///< It was confirmed under its id.
  bool kept_by_operator = false;
  bool purge_refused = false;
  Instant shown_until;             ///< By a lookup that lags, although it is deleted.
  std::set<Owner> echoed_to;       ///< Others who got a 2xx with its id for their duplicate.
  bool is_straggler = false;       ///< Its POST landed after its window.
  bool may_be_overlooked = false;  ///< A straggler whose second look was refused, or gave way to an attempt.
  int legacy = 0;                  ///< 1 if it is at the legacy that has replaced the first.
  Instant confirmed_at = Instant::max();
  bool is_draft = false;        ///< No lookup shows it.
  bool was_reported = false;    ///< The ledger has recorded the legacy's "created".
  bool has_vanished = false;    ///< Staff or a late DELETE removed it after it was confirmed.
  bool must_be_missed = false;  ///< A late DELETE did, and the ledger has yet to notice.

  [[nodiscard]] bool belongs_to(const Owner& owner) const { return post != nullptr && post->owner == owner; }
};

/// All that concerns one reference and its look-alikes.
struct Dossier {
  std::vector<Ask*> asks;
  std::deque<Transmission> transmissions;
  std::deque<Row> rows;
  std::map<std::tuple<int, Verb, Owner>, Intent> unused_intents;  ///< By process.
  std::map<Owner, std::uint64_t> cancellations;                   ///< The event of the last one.
  std::map<Owner, Digest> last_accepted;                          ///< The payload that was last accepted.
  std::set<Owner> to_place;                 ///< Accepted, and neither settled nor cancelled since.
  std::set<Owner> promised;                 ///< Told 202 since it was last accepted.
  std::map<Owner, std::string> purged_ids;  ///< The last that the ledger has recorded.
  bool was_said_deleted = false;            ///< By a DELETE that did nothing, or by an operator.
  std::set<StuckReason> causes;             ///< The troubles for which the legacy has given cause.
  std::set<ConsumerId> stalled_deletes;     ///< Whose DELETE was never answered, and has not landed yet.
  bool confirmed_was_missed = false;        ///< A lookup has not shown an order that was confirmed.
  bool was_stuck = false;
  /// Whose POST was taken to have left nothing, as long as no second look and no operator has checked that.
  std::optional<Owner> unchecked;
  /// That POST's order, if it has landed beside a later one. Only a search shows it.
  std::optional<Row> twin;

  Row* existing_row(const Owner& owner);
  [[nodiscard]] bool has_lost(const Owner& owner) const;
  /// Whether the legacy has answered this owner's duplicate with the order of this id.
  [[nodiscard]] bool is_echo(const Owner& owner, const std::string& id) const;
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
  /// After a rollback only the gravest promises can hold: no order is lost, and none is made up.
  bool has_rolled_back = false;
  /// Hears of an attempt that has been concluded as gone.
  std::function<void(const Owner&)> on_gone;
  /// Hears of an order that a process has confirmed.
  std::function<void(Row&)> on_confirmed;
  bool has_had_a_gap = false;
  std::uint64_t commits = 0;
  std::uint64_t events = 0;         ///< Numbers the events of all orders.
  std::set<std::string_view> seen;  ///< The names of the states, events, troubles and codes that came up.

  Dossier& dossier(const Reference& reference);
  [[nodiscard]] bool is_open(const Transmission& call) const { return world.now() < call.open_until; }
  [[nodiscard]] bool share_a_fence(const ConsumerId& one, const ConsumerId& other) const {
    return one == other || plan.settings.policy.scope == Scope::global;
  }
};

/// `spelling` 0 is the usual one; 1 to 3 are look-alikes. Every fourth reference is the one before it with
/// ".1" added, which a path cannot address.
Reference reference_of(int number, int spelling);

/// Whether a path can address the reference.
inline bool is_plain(const Reference& reference) {
  return reference.text.find_first_not_of("POpo-0123456789") == std::string::npos;
}
inline bool is_dotted(const Reference& reference) {
  return reference.text.find('.') != std::string::npos;
}

}  // namespace order_proxy::simulation

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "core/protocol/reference.hpp"
#include "order_proxy/ledger.hpp"
#include "order_proxy/legacy.hpp"
#include "order_proxy/request.hpp"

// What a process knows of a fence beyond its record. None of it is durable: a crash may take it at any time.

namespace order_proxy::protocol {

class StepBuilder;
struct PermitRequest;

using RequestPtr = std::shared_ptr<const Request>;

/// Names a call among those of one fence in one process. A lookup belongs to no order: its `order` is 0.
struct CallId {
  OrderId order = 0;
  int serial = 0;

  bool operator==(const CallId&) const = default;
};

/// One question to the legacy's lookup, from its first call until its result is used. The result holds only
/// while nobody else writes the fence, and no POST under the fence is sent or closes.
class Lookup {
 public:
  [[nodiscard]] bool has_begun() const { return !serials_.empty(); }
  /// The result as it came, however old it is.
  [[nodiscard]] const std::optional<CallResult>& heard() const { return result_; }
  /// The result, or null if there is none yet. A result that is too old to act on is forgotten here.
  const CallResult* result(const StepBuilder& step);
  /// Hands the result over, and forgets the lookup.
  CallResult take() { return std::exchange(*this, {}).result_.value(); }
  /// Whether a call has to be made: the first one, or another beside one that is overdue.
  bool needs_call(StepBuilder& step, const PermitRequest& permit) const;
  /// Makes that call. The caller has a slot for `permit`.
  void send(StepBuilder& step, Call call, const PermitRequest& permit);
  /// Keeps the result if it is the first that any of this lookup's calls has brought.
  void hear(int serial, const CallResult& result);

 private:
  std::vector<int> serials_;  ///< The calls so far. An overdue call is still heard out.
  Instant overdue_at_;
  std::optional<CallResult> result_;
};

/// What an order's last lookup showed, for as long as a rule may act on it.
enum class Sight {
  none,
  absent,
  ours,                ///< A sighting: see rule 4.
  ours_at_delete_url,  ///< A sighting by the very path that the DELETE will take.
};

/// What a look for an order has shown.
struct Look : CallResult {
  bool misses_controls = false;  ///< The result is `absent`, but so was that of every control.
};

/// Rule 5: an order's `absent`, while its controls are looked up in turn.
class Miss {
 public:
  /// There is at least one control.
  Miss(CallResult absent, std::vector<Control> controls)
      : absent_(std::move(absent)), controls_(std::move(controls)) {}

  /// The control that is to be looked up now.
  [[nodiscard]] const Control& control() const { return controls_.front(); }
  /// Takes the result of that lookup. Gives nothing while another control is still to be asked.
  std::optional<Look> weigh(const CallResult& result);

 private:
  CallResult absent_;
  std::vector<Control> controls_;
};

/// An order's lookups: the one that is under way, what the last one showed, and the backoff between them.
class OrderLookup {
 public:
  enum class Way {
    plain,
    with_controls,  ///< After an `absent`, look up the order's controls before giving the result.
    at_delete_url,  ///< Ask where the DELETE would go.
  };

  /// Looks the order up, once the backoff is over and there is a slot. Gives each result once.
  std::optional<Look> look(StepBuilder& step, const Order& order, Way way = Way::plain);
  /// Puts the next look off, for longer each time.
  void back_off(StepBuilder& step, Duration at_least, Duration at_most);
  void end_backoff() { next_look_at_.reset(); }

  [[nodiscard]] Sight sight() const { return sight_; }
  /// The values of the record that the last lookup showed, if it showed just one.
  [[nodiscard]] const RecordValues& record() const { return record_; }
  [[nodiscard]] Instant last_result_at() const { return last_result_at_; }
  void remember(Sight sight) { sight_ = sight; }
  /// Forgets all that lookups have shown, or are about to show.
  void forget() {
    lookup_ = {};
    miss_.reset();
    sight_ = Sight::none;
  }

  Lookup& current() { return lookup_; }

 private:
  /// Takes the result of a call. Gives nothing while a control is still to be asked.
  std::optional<Look> weigh(const StepBuilder& step, const Order& order, CallResult result, Way way);

  Lookup lookup_;
  std::shared_ptr<const Envelope> headers_;  ///< Of the order's lookup. Its controls are asked with the same.
  std::optional<Miss> miss_;
  RecordValues record_;
  Sight sight_ = Sight::none;
  Instant last_result_at_;
  int fruitless_looks_ = 0;
  std::optional<Instant> next_look_at_;
};

/// A lookup whose request has been answered. A repeat takes the lookup over, since otherwise no request would
/// ever get past a legacy whose lookups take longer than the deadline.
struct AbandonedLookup {
  ConsumerId consumer;
  Reference reference;
  Headers client_keys;
  Lookup lookup;
};

/// A request that has not been answered yet.
struct Waiter {
  enum class Role {
    newcomer,  ///< Nothing durable has been done for the request.
    joined,    ///< The request waits for the outcome of an attempt, up to its whole deadline.
    sender,    ///< The same, and a POST carries the request's own bytes.
    accepted,  ///< What the request asked for is durable, so it can be told 202.
    answered,
  };

  RequestPtr request;
  Instant since;
  Role role = Role::newcomer;
  bool hung_up = false;
  bool lent = false;      ///< The request's credential has been offered to a stuck order.
  int cancellations = 0;  ///< How often its order had been cancelled when the request arrived.
  Lookup lookup;          ///< The lookup before the request's POST.

  [[nodiscard]] bool awaits_outcome() const { return role == Role::joined || role == Role::sender; }
  [[nodiscard]] bool is_engaged() const { return awaits_outcome() || role == Role::accepted; }
};

/// When an open call closes, by this process's clock.
struct Window {
  CallId call;
  std::optional<Instant> closes_at;  ///< Empty while this process listens for the call's answer.
};

/// What this process knows of one round of an order. Each member has one owner, which alone writes it.
struct Watch {
  int round = 0;
  Instant since;  ///< When this process first saw the round.

  OrderLookup lookup;
  /// For credentials.cpp: the `NewestCredential::since` of what the last call with each verb has carried. A
  /// verb is left out if that call carried the order's own credential.
  std::map<Verb, WallTime> borrowed;

  struct {
    bool has_turn = false;  ///< The dispatcher has picked the order for its next try.
  } queued;
  struct {
    std::optional<Instant> overdue_at;  ///< When the last POST's deadline passes.
    bool has_seen_all_closed = false;   ///< Every POST of the attempt has been seen to be closed.
  } posting;
  struct {
    std::optional<Instant> claim_until;
  } unclaimed;
  struct {
    int retries = 0;  ///< The `Removal::retries` for which `retry_at` was drawn.
    Instant retry_at;
    std::optional<Instant> doubt_until;  ///< When the legacy's contradictions make the order stuck.
    std::optional<Meaning> to_verify;    ///< The last DELETE's result, until a lookup has checked it.
    std::optional<Instant> vouch_until;  ///< How long other replicas have to show that history is whole.
  } removing;

  /// What the requests that wait for the order are to be told.
  struct {
    std::optional<CallResult> last_result;
    std::shared_ptr<const Response> first_hand;  ///< `Order::answer` with its cookies, for the sender.
    /// The requests that asked to queue the order, as long as none of them may have been told 202.
    std::vector<std::weak_ptr<const Request>> awaiting_202;
  } replies;
};

struct Memory {
  std::vector<Waiter> waiters;
  std::vector<Window> windows;
  std::map<OrderId, Watch> watches;
  std::vector<AbandonedLookup> abandoned;
  int lookups = 0;  ///< The serial number of the last lookup's call.

  // What the last load said beside the fence: see `Loaded`.
  std::vector<KeyBinding> bindings;
  std::map<ConsumerId, std::int64_t> backlogs;
  std::set<ConsumerId> strangers;
  std::int64_t stranger_bytes = 0;
  bool awaits_import = false;
  int epoch = 0;
  int broken_epoch = 0;
  std::optional<WallTime> broken_at;
  std::map<ConsumerId, std::vector<Order>> latest_confirmed;  ///< Kept for one step only.

  /// Whether the dispatcher has picked this queued order, and its try is not over.
  [[nodiscard]] bool has_turn(OrderId order) const {
    const auto watch = watches.find(order);
    return watch != watches.end() && watch->second.queued.has_turn;
  }
};

}  // namespace order_proxy::protocol

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "order_proxy/order.hpp"

namespace order_proxy {

/// A fence to read, and what else its requests need to know.
struct Load {
  FenceName fence;
  std::vector<std::pair<ConsumerId, Digest>> keys;
  std::vector<ConsumerId> backlogs;
  std::optional<Excerpt> excerpt;    ///< If set, the ledger may give that much in place of the whole fence.
  std::vector<ConsumerId> placing;   ///< The consumers whose requests may make an order.
  std::vector<ConsumerId> controls;  ///< The consumers whose `latest_confirmed` orders are wanted.
  /// Any other order whose answer is above `kLargestKeptAnswer` comes with a stand-in for it.
  std::vector<OrderId> with_answers;
};

struct Loaded {
  Fence fence;
  std::vector<KeyBinding> bindings;             ///< Of the keys asked for, those that are bound.
  std::map<ConsumerId, std::int64_t> backlogs;  ///< Orders with a queue entry, by consumer.
  bool awaits_import = false;                   ///< The ledger may not know every order that the legacy has.
  /// Grows each time that the ledger may have lost its latest history, as when a volume goes back to a
  /// snapshot.
  int epoch = 0;
  int broken_epoch = 0;  ///< The latest epoch that began with a history which is known to be broken.
  /// `Ledger::time` when history was last found broken, unless a clean shutdown had left no call open.
  std::optional<WallTime> broken_at;
  bool paused = false;  ///< An operator has stopped all new calls.
  /// `Ledger::time`, for a command to go by. Nothing if the ledger has never been served.
  std::optional<WallTime> time;
  /// Of the consumers that place or have an unsettled order here, those for which the legacy has never
  /// created one.
  std::set<ConsumerId> strangers;
  /// What all strangers have queued. Read only if there are `backlogs` too.
  std::int64_t stranger_bytes = 0;
  /// For each consumer in `Load::controls`: up to 64 of its orders that were confirmed in the past day and
  /// still are, newest first. They come without their request and answer.
  std::map<ConsumerId, std::vector<Order>> latest_confirmed;
};

/// What a change of a fence writes beside the fence.
struct Writes {
  std::vector<Event> events;
  std::vector<KeyBinding> bindings;  ///< New ones. If one exists by now, the commit is a conflict.
  std::vector<OrderId> forgotten;    ///< Orders whose events and keys go.
};

/// Replaces `before` with `after`, all or nothing, if the fence still has `before`'s version. Orders
/// that are in neither stay as they are.
struct Commit {
  std::shared_ptr<const Fence> before;
  std::shared_ptr<const Fence> after;
  Writes writes;
  int epoch = 0;  ///< As it was loaded. If the ledger has another by now, the commit is a conflict.
  /// So is a commit that takes the bytes that strangers have queued past this.
  std::int64_t max_stranger_bytes = 0;
};

enum class Outcome {
  ok,        ///< Durable.
  conflict,  ///< Not written: somebody else was first.
  failed,    ///< Not written: the ledger is in trouble.
  unknown,   ///< Perhaps written. Only a load can tell.
};

struct Survey {
  std::map<FenceName, Version> active;  ///< Every fence that has an active order.
  bool paused = false;
  bool has_queue = true;  ///< False if no order is queued, so that none can be due.
};

struct DueOrder {
  FenceName fence;
  ConsumerId consumer;
  OrderId id = 0;
  std::size_t bytes = 0;
  bool is_strangers = false;
};

struct CredentialNews {
  std::set<ConsumerId> in_need;  ///< Every consumer with an order that may need a newer credential.
  NewestCredentials stored;      ///< What the ledger has of those consumers' credentials.
  /// Some of the orders that await a credential that has come.
  std::vector<DueOrder> renewed;
};

/// The durable record of one resource. Used on the event loop only, which it never blocks: each callback runs
/// exactly once, on the loop, after the call has returned. A read that fails gives an empty optional.
class Ledger {
 public:
  virtual ~Ledger() = default;

  /// The ledger's own clock, for the times that orders wait for. A step of the wall clock does not move it,
  /// and it stands still while calls are paused. So it is not for showing to people.
  [[nodiscard]] virtual WallTime time() const = 0;

  virtual void load(Load load, std::function<void(std::optional<Loaded>)> done) = 0;
  virtual void commit(Commit commit, std::function<void(Outcome)> done) = 0;
  virtual void survey(std::function<void(std::optional<Survey>)> done) = 0;
  /// About `limit` queued orders whose time has come: each consumer's oldest, in equal shares. All strangers
  /// together get one share.
  virtual void due(WallTime now, std::size_t limit,
                   std::function<void(std::optional<std::vector<DueOrder>>)> done) = 0;
  /// Keeps those of the offers that are needed and newer than its own, and erases what is needed no more.
  virtual void share_credentials(NewestCredentials offers,
                                 std::function<void(std::optional<CredentialNews>)> done) = 0;
};

}  // namespace order_proxy

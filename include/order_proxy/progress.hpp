#pragma once

#include <optional>
#include <string>
#include <vector>

#include "order_proxy/state.hpp"

// The protocol's own notes on an order. db/ledger/codec.cpp gives each field its tag in the ledger.

namespace order_proxy {

/// A POST or DELETE that may still take effect.
struct OpenCall {
  int serial = 0;
  Verb verb = Verb::post;
  Duration window{};      ///< `--settle` as its sender had it. Nobody waits less.
  bool listening = true;  ///< As far as the ledger knows, its sender may yet hear the answer.

  bool operator==(const OpenCall&) const = default;
};

/// What shows that the legacy has had the order of the last attempt.
enum class Evidence {
  none,
  /// A lookup has found an order with its reference, which need not be ours. Or the legacy has said "created"
  /// in what may be the replay of an old answer.
  seen,
  ours,  ///< Our POST is known to have created it. With less, a DELETE is blind.
};

enum class Cancellation {
  none,
  of_unsettled,
  of_confirmed,  ///< If the legacy refuses it, the order is confirmed again.
};

/// How far one removal of an order has come. An order is being removed while it is `compensating`.
struct Removal {
  /// What is known to have become of the order. Once there is a finding, the order only waits for its open
  /// calls to close.
  enum class Finding {
    none,
    absent,  ///< The legacy does not have the order, although no DELETE was seen to remove it.
    gone,    ///< A DELETE removed the order, or an operator says that it is gone.
    exists,  ///< An operator says that the order exists.
  };
  /// The most that any DELETE of this removal has achieved.
  enum class Deletion { none, may_have_worked, deleted };
  /// Whose client keys the calls carry: the consumer's, or those of `--compensation-headers-file`.
  enum class Credential { own, service };

  Finding finding = Finding::none;
  Deletion deletion = Deletion::none;
  Credential credential = Credential::own;
  int retries = 0;        ///< Calls that decided nothing. Each makes the backoff longer.
  bool approved = false;  ///< An operator asked for this DELETE.
  int borrowed = 0;       ///< How many of its consumer's newer credentials the removal has tried.
  /// A lookup with the removal's present credential has shown the order, so that lookup is not blind to it.
  bool sighted = false;
  bool began_after_gap = false;  ///< The removal began when the order's history might already be missing.
  bool was_missed = false;  ///< The lookup has missed the order at a time when the legacy should have had it.

  void achieve(Deletion at_least) { deletion = std::max(deletion, at_least); }
  bool operator==(const Removal&) const = default;
};

/// An order's place in the queue, from the 202 that accepted the order until it is settled.
struct QueueEntry {
  int spent = 0;     ///< Attempts that may have left something at the legacy.
  int refusals = 0;  ///< Tries that left nothing, but count against `--max-attempts` all the same.
  int outages = 0;   ///< Tries in a row that left nothing, and do not count.
  WallTime due_at{};
  WallTime give_up_at{};
  std::int64_t stranger_bytes = 0;  ///< The order's size, if it counts against `--max-stranger-bytes`.

  bool operator==(const QueueEntry&) const = default;
};

/// The latest attempt to place an order.
struct Attempt {
  int posts = 0;           ///< How many POSTs it has sent: more than one only under `--atomic-create`.
  std::uint64_t key = 0;   ///< A random number for `Call::attempt_key`.
  bool looked_up = false;  ///< A lookup showed the reference to be free before the first POST.
  Evidence evidence = Evidence::none;
  bool by_search = false;  ///< That lookup was a search, so a 404 to a later one is no miss.

  void learn(Evidence at_least) { evidence = std::max(evidence, at_least); }
  bool operator==(const Attempt&) const = default;
};

/// What consumers have asked for an order that is not settled yet.
struct Unsettled {
  Cancellation cancellation = Cancellation::none;
  std::optional<QueueEntry> queue_entry;
  std::optional<int> cancelled_in;  ///< `Loaded::epoch` when the consumer last asked to cancel the order.

  bool operator==(const Unsettled&) const = default;
};

/// How an order stands with its consumer's newer credentials. This is forgotten with the order's headers.
struct Borrowing {
  /// Set once the legacy has refused the order's own credential. From then on the order's calls carry its
  /// consumer's newest. The value is the `since` of the newest credential that was refused too, or zero.
  std::optional<WallTime> refused;
  bool is_waiting = false;      ///< The order cannot go on until its consumer brings a newer credential.
  std::optional<Digest> grant;  ///< `Request::grant` of the request that placed the order.
  std::optional<WallTime> expires_at;  ///< When the token of that request expires.

  bool operator==(const Borrowing&) const = default;
};

/// What an order's earlier attempts have left to remember.
struct Past {
  bool found_nothing = false;  ///< An attempt was never seen at the legacy, so its POST might still land.
  bool met_existing = false;   ///< The legacy had the reference already, and nothing has shown it free since.
  /// Set once an attempt has been removed: the id that it had, or an empty text if that is not known.
  std::optional<std::string> purged_id;
  /// The payload of the attempts that may have left an order after all, or zeros if they had several.
  std::optional<Digest> suspect_payload;
  bool was_refused = false;  ///< A POST was refused, and no lookup has shown since that it saved nothing.
  /// How many attempts in a row were answered with a success that the settings cannot read.
  int misread_answers = 0;
  bool settled_by_verdict = false;  ///< An operator has had the last word, so another verdict may correct it.

  bool operator==(const Past&) const = default;
};

/// A `Progress::epoch` that no ledger has, so that no DELETE goes out for the order until an operator says
/// so. A migration gives it to orders whose fences it has merged.
inline constexpr int kNoEpoch = -1;

/// The notes are grouped by how long they hold, so that forgetting a group is resetting one member.
struct Progress {
  // These hold for as long as the order is in the ledger.
  int calls = 0;          ///< The serial number of the last POST or DELETE.
  int events = 0;         ///< The number of the last event.
  int round = 0;          ///< Grows when the order starts afresh, which voids the timers that processes hold.
  int cancellations = 0;  ///< How often the order has been cancelled.
  int epoch = 0;          ///< `Loaded::epoch` when the order was last sent, cancelled or resolved.
  std::string route;      ///< `Policy::route` when the order was last sent.
  std::vector<OpenCall> open_calls;
  bool had_unanswered_delete =
      false;  ///< A DELETE may have outlived its window, and could hit a later order.
  /// Digests of the names in the query that a confirmed order was sent with. Until then its headers hold
  /// them.
  std::vector<Digest> query_names;
  std::optional<Digest> account;     ///< `Request::account` of the request that placed the order.
  std::vector<std::string> ignored;  ///< `Request::ignored` of the request that gave the order its payload.
  Past past;
  std::optional<WallTime> second_look_at;  ///< When the lookup is to check how the order has settled.

  Borrowing borrowing;  ///< Holds while the order keeps its headers.
  Unsettled unsettled;  ///< Holds until the order is settled.
  Attempt attempt;      ///< Holds for one attempt.
  Removal removal;      ///< Holds for one removal.

  bool operator==(const Progress&) const = default;
};

}  // namespace order_proxy

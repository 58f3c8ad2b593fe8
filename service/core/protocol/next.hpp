#pragma once

#include <string>
#include <variant>

#include "core/protocol/memory.hpp"

// What is next for an order. A stage decides it, and `Transition::apply` carries it out. Where there is an
// event, it is recorded with the move.

namespace order_proxy::protocol {

struct Stay {};

/// Send a POST. The stage has a slot for it.
struct Post {
  Waiter* sender = nullptr;  ///< Null for a POST from the queue.
  bool is_first = true;      ///< The POST begins a new attempt.
  bool by_search = false;    ///< The lookup before a first POST was a search.
};

/// A call's outcome has not come when it should. A `pending` order is `in_doubt` from now on.
struct Doubt {
  Event event;
};

/// The order exists, and has its answer. It is kept if somebody still wants it (rule 2).
struct Created {
  Instant when;
  Event event;
};

/// A lookup has found the order of a POST whose answer was lost. The record stands in for that answer.
struct Recovered {
  Record record;
  Look look;
};

struct Confirm {
  Event event;
};

/// The legacy has refused the order, or a lookup has shown that its reference is in use.
struct Reject {
  CallResult result;
  Event event;
};

/// A try has left nothing at the legacy. The order goes back to the queue if it has tries left.
struct Requeue {
  State otherwise = State::not_sent;
  Event event;
  Duration retry_after{};
  bool awaits_credential = false;
};

/// The attempt may have left an order that nobody wants.
struct Remove {
  Event event;
};

/// Start the removal over, with another credential.
struct Borrow {
  enum class From { newest, service, request };

  From from = From::newest;
  std::string why;
  Headers client_keys;  ///< The keys that a request has brought.
};

/// A removal's lookup has shown the order, so a DELETE may follow.
struct Sighted {
  Event event;
};

/// The removal knows what has become of the order, and only waits for its open calls from now on.
struct Conclude {
  Removal::Finding finding = Removal::Finding::none;
};

/// The removal is over, and the order is gone.
struct Removed {};

/// Every POST of the attempt has closed, and the lookup shows that none of them made an order.
struct NeverArrived {
  Event event;
};

struct EndSecondLook {
  Event event;
};

struct Stick {
  StuckReason reason = StuckReason::other_order;
};

using Next = std::variant<Stay, Post, Doubt, Created, Recovered, Confirm, Reject, Requeue, Remove, Borrow,
                          Sighted, Conclude, Removed, NeverArrived, EndSecondLook, Stick>;

}  // namespace order_proxy::protocol

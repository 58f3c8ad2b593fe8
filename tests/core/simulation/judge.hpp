#pragma once

#include <stdexcept>

#include "core/simulation/history.hpp"
#include "order_proxy/ledger.hpp"
#include "order_proxy/legacy.hpp"

// The oracle. Whatever can break a promise or a rule passes one of these functions as it happens.

namespace order_proxy::simulation {

struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require(bool holds, const Reference& reference, std::string_view otherwise) {
  if (!holds) throw Violation(fmt::format("{} ('{}')", otherwise, reference.text));
}

namespace judge {

// judge_calls.cpp: what reaches the legacy.

/// A process hands a POST or DELETE to its client. Returns the intent that covers it.
Intent call(History& history, const Host& host, Verb verb, const Owner& owner);
void transmission(History& history, const Transmission& call);
void purge(History& history, const Row& row);
/// A call is about to leave with this credential.
void credential(History& history, const Call& call, const Owner& owner);

// judge_ledger.cpp: what becomes durable. `host` is null for an operator.

void commit(History& history, const Host* host, const Commit& commit);

// judge_answers.cpp: what consumers are told.

void answer(History& history, Ask& ask, const Reply& reply);
/// The faults have stopped, and everything has settled.
void ending(History& history);

}  // namespace judge
}  // namespace order_proxy::simulation

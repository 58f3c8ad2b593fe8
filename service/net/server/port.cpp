#include "net/server/port.hpp"

#include "net/server/connection.hpp"

namespace order_proxy {
namespace {

/// This much for connections is part of the process's fixed memory, so that a small account shuts nobody out.
constexpr std::size_t kUncountedOverhead = 8U << 20U;
constexpr Duration kCountsAsStalled = std::chrono::seconds{1};

}  // namespace

Port::Port(EventLoop& event_loop, MemoryAccount& account, HttpHandler& http_handler,
           HttpServer::Settings first)
    : loop(event_loop), memory(account), handler(http_handler), settings(std::move(first)) {
  memory.reclaim = [this] { close_stalled_readers(); };
}

Port::~Port() {
  memory.reclaim = nullptr;
  while (!connections.empty()) std::shared_ptr(connections.begin()->second)->close();
}

void Port::count_overhead(std::size_t before, std::size_t after) {
  overhead_ += after - before;
  overhead_claim_.resize(overhead_ - std::min(overhead_, kUncountedOverhead));
}

bool Port::make_room_for_connection() {
  if (connections.size() > settings.max_connections) return close_oldest_silent();
  return memory.has_room_for(overhead_claim_) || free_memory() || close_oldest_silent();
}

// The largest upload gives way, so uploads that stall cannot keep ordinary orders out.
bool Port::free_memory() {
  if (close_stalled_readers()) return true;
  if (uploads.empty()) return false;
  uploads.rbegin()->second->refuse_for_memory();
  return true;
}

bool Port::close_oldest_silent() {
  // The search ends with the first that closes, and so never steps on from an entry that is gone.
  for (Connection* connection : silent) {  // NOLINT(readability-use-anyofallof)
    if (connection->give_way()) return true;
  }
  return false;
}

// Their answer is in the ledger, so a repeat gets it.
// NOLINTNEXTLINE(readability-make-member-function-const): each connection that closes changes the port.
bool Port::close_stalled_readers() {
  const OutgoingBodies::Entry* stalest = outgoing.stalest();
  if (stalest == nullptr || loop.now() - stalest->last_read < kCountsAsStalled) return false;
  for (Connection* reader : std::set(stalest->readers)) reader->shared_from_this()->close();
  return true;
}

}  // namespace order_proxy

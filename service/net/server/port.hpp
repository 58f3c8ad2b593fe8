#pragma once

#include <list>
#include <map>
#include <set>

#include "net/server/http_server.hpp"
#include "net/server/outgoing_bodies.hpp"

namespace order_proxy {

/// What the connections of one server share, and which of them gives way when memory is short.
class Port {
 public:
  Port(EventLoop& event_loop, MemoryAccount& account, HttpHandler& http_handler, HttpServer::Settings first);
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  ~Port();

  /// A connection now takes `after` bytes beside its messages, in place of `before`.
  void count_overhead(std::size_t before, std::size_t after);
  /// For a connection that has just been counted. Returns false if it is one too many.
  bool make_room_for_connection();
  /// Frees memory by closing the clients that have stopped reading, or else by refusing the largest
  /// unfinished upload. Returns false if there is neither.
  bool free_memory();

  EventLoop& loop;
  MemoryAccount& memory;
  HttpHandler& handler;
  HttpServer::Settings settings;
  bool draining = false;
  std::map<Connection*, std::shared_ptr<Connection>> connections;
  std::size_t over_limit = 0;  ///< How many of the connections are only there to be refused.
  /// Those within the limit that have sent nothing of a next request, the oldest first.
  std::list<Connection*> silent;
  /// Those in the middle of a request, by the bytes that it has claimed.
  std::set<std::pair<std::size_t, Connection*>> uploads;
  OutgoingBodies outgoing{memory};

 private:
  bool close_oldest_silent();
  bool close_stalled_readers();

  std::size_t overhead_ = 0;
  MemoryAccount::Claim overhead_claim_ = memory.charge(MemoryAccount::Use::connection);
};

}  // namespace order_proxy

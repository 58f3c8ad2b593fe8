#pragma once

#include <memory>
#include <string>

#include "net/server/wire.hpp"

namespace order_proxy {

/// One connection, which carries one request and its answer. It has a descriptor of its own for the socket,
/// so the answer may come late and from any thread, and still reaches no client but the one that asked.
class Exchange {
 public:
  Exchange(int socket, std::size_t max_body);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  /// Takes the client's next bytes. True once, when the request is whole or flawed. Later bytes are dropped.
  bool receive(std::string_view bytes);
  /// The client is heard no further. A request that has arrived is still answered.
  void stop_listening() const;
  /// Sends the response and ends the connection. A client that does not read is given up on.
  void answer(const Response& response) const;

  RequestReader request;
  std::optional<RequestReader::Flaw> flaw;

 private:
  void send(std::string_view bytes) const;

  int socket_;
  std::string unread_;
};
using ExchangePtr = std::shared_ptr<const Exchange>;

}  // namespace order_proxy

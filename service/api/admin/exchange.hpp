#pragma once

#include <functional>
#include <map>
#include <string>

#include "net/server/wire.hpp"

namespace order_proxy::admin {

/// One connection, which carries one request and its answer. It has a descriptor of its own for the socket,
/// so the answer may come late and from any thread, and still reaches no client but the one that asked.
class Exchange {
 public:
  explicit Exchange(int socket);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  /// Takes the client's next bytes. True once, when they complete a sound request. A flawed one is answered
  /// here, and whatever follows either is dropped.
  bool receive(std::string_view bytes);
  /// The client is heard no further. A request that has arrived is still answered.
  void stop_listening() const;

  /// GET for a HEAD.
  [[nodiscard]] std::string_view method() const;
  [[nodiscard]] std::string_view path() const;
  [[nodiscard]] std::string_view query() const;
  [[nodiscard]] const Headers& headers() const { return reader_.headers; }
  [[nodiscard]] const std::string& body() const { return reader_.body; }

  /// Sends the response and ends the connection. A client that does not read is given up on.
  void answer(Response response) const;
  /// Runs `work`, and answers with the error if it throws.
  void attempt(const std::function<void()>& work) const;

  /// What the `:names` in its route's path stood for.
  std::map<std::string, std::string> segments;

 private:
  bool read();
  void send(std::string_view bytes) const;

  int socket_;
  RequestReader reader_;
  std::string unread_;
  bool is_reading_ = true;
};

}  // namespace order_proxy::admin

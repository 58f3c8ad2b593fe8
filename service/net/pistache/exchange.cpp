#include "net/pistache/exchange.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace order_proxy {

constexpr Duration kSendTimeout = std::chrono::seconds{5};

Exchange::Exchange(int socket, std::size_t max_body)
    : request(max_body), socket_(::fcntl(socket, F_DUPFD_CLOEXEC, 0)) {
  if (socket_ < 0) ::shutdown(socket, SHUT_RDWR);
}

Exchange::~Exchange() {
  ::close(socket_);
}

bool Exchange::receive(std::string_view bytes) {
  if (flaw || request.is_done() || socket_ < 0) return false;
  flaw = request.read(unread_ += bytes);
  if (flaw || request.is_done()) return true;
  if (request.take_expectation()) send("HTTP/1.1 100 Continue\r\n\r\n");
  return false;
}

void Exchange::stop_listening() const {
  ::shutdown(socket_, SHUT_RD);
}

void Exchange::answer(const Response& response) const {
  send(serialize(response, {.keep_alive = false, .is_head = request.framing().is_head}));
  // Closing outright with bytes unread would reset the connection, and the answer could be lost.
  ::shutdown(socket_, SHUT_WR);
}

void Exchange::send(std::string_view bytes) const {
  // With room for the whole answer, a slow reader rarely keeps a thread waiting at all.
  const int room = static_cast<int>(bytes.size()) + (64 << 10);
  ::setsockopt(socket_, SOL_SOCKET, SO_SNDBUF, &room, sizeof room);

  const Instant end = std::chrono::steady_clock::now() + kSendTimeout;
  while (!bytes.empty() && std::chrono::steady_clock::now() < end) {
    const ssize_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(sent));
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = socket_, .events = POLLOUT};
      ::poll(&writable, 1, 100);
    } else {
      return;
    }
  }
}

}  // namespace order_proxy

#include "api/admin/exchange.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "api/admin/rejection.hpp"

namespace order_proxy::admin {
namespace {

constexpr std::size_t kMaxBody = 16U << 10U;
/// Also bounds the recursion of the regular expression that Pistache's router runs over the path.
constexpr std::size_t kMaxTarget = 4U << 10U;
constexpr Duration kSendTimeout = std::chrono::seconds{5};

// The console needs nothing but its own files, and cannot turn a string into markup even by mistake.
constexpr const char* kContentSecurityPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

}  // namespace

Exchange::Exchange(int socket) : socket_(::fcntl(socket, F_DUPFD_CLOEXEC, 0)), reader_(kMaxBody) {
  if (socket_ < 0) ::shutdown(socket, SHUT_RDWR);
}

Exchange::~Exchange() {
  ::close(socket_);
}

bool Exchange::receive(std::string_view bytes) {
  if (!is_reading_ || socket_ < 0) return false;
  unread_ += bytes;
  bool is_whole = false;
  attempt([&] { is_whole = read(); });
  return is_whole;
}

bool Exchange::read() {
  const auto flaw = reader_.read(unread_);
  is_reading_ = !flaw && !reader_.is_done();
  if (is_reading_) {
    if (reader_.take_expectation()) send("HTTP/1.1 100 Continue\r\n\r\n");
    return false;
  }
  if (flaw && flaw->status == 400) throw Rejection(Rejection::Code::invalid_request, flaw->detail);
  if (flaw || reader_.target.size() > kMaxTarget) {
    throw Rejection(Rejection::Code::too_large,
                    fmt::format("a request may have {} bytes of URL, {} of headers and {} of body",
                                kMaxTarget, kMaxHeaderBytes, kMaxBody));
  }
  if (!path().starts_with('/'))
    throw Rejection(Rejection::Code::invalid_request, "the path must start with /");
  return true;
}

void Exchange::stop_listening() const {
  ::shutdown(socket_, SHUT_RD);
}

std::string_view Exchange::method() const {
  return reader_.framing().is_head ? std::string_view("GET") : reader_.method;
}

std::string_view Exchange::path() const {
  return std::string_view(reader_.target).substr(0, reader_.target.find('?'));
}

std::string_view Exchange::query() const {
  return std::string_view(reader_.target).substr(std::min(path().size() + 1, reader_.target.size()));
}

void Exchange::answer(Response response) const {
  if (find_header(response.headers, "Cache-Control") == nullptr)
    response.headers.push_back({"Cache-Control", "no-store"});
  response.headers.insert(response.headers.end(), {{"Content-Security-Policy", kContentSecurityPolicy},
                                                   {"Cross-Origin-Resource-Policy", "same-origin"},
                                                   {"X-Content-Type-Options", "nosniff"}});
  send(serialize(response, {.keep_alive = false, .is_head = reader_.framing().is_head}));
  // Closing outright with bytes unread would reset the connection, and the answer could be lost.
  ::shutdown(socket_, SHUT_WR);
}

void Exchange::attempt(const std::function<void()>& work) const {
  try {
    work();
  } catch (const Rejection& rejection) {
    answer(rejection.response());
  } catch (const std::invalid_argument& error) {
    answer(Rejection(Rejection::Code::invalid_request, error.what()).response());
  } catch (const std::exception& error) {
    answer(Rejection(Rejection::Code::unavailable, error.what()).response());
  }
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

}  // namespace order_proxy::admin

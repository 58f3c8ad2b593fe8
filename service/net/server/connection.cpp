#include "net/server/connection.hpp"

#include <boost/asio/write.hpp>

#include "util/text/units.hpp"

namespace order_proxy {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using namespace std::chrono_literals;

/// Ten thousand waiting connections keep one small chunk each. An upload gets a large one.
constexpr std::size_t kSmallChunk = 2048;
constexpr std::size_t kLargeChunk = 32U << 10U;
/// What responses may take however little room is left, so that clients who read promptly are not cut off.
constexpr std::size_t kLeastRoomForResponses = 32U << 20U;
constexpr Duration kHandshakeTime = 10s;
constexpr Duration kTimeOverLimit = 250ms;
constexpr Duration kWriteTime = 30s;
/// Closing with unread input resets the connection, which can destroy the response on its way.
constexpr Duration kLingerTime = 2s;

}  // namespace

Connection::Connection(Port& port, asio::ip::tcp::socket socket)
    : port_(port),
      socket_(std::move(socket)),
      tls_context_(port.settings.tls),
      timer_(port.loop),
      chunk_(kSmallChunk) {
  if (!tls_context_) return;
  SSL_CTX_up_ref(tls_context_.get());
  asio::ssl::context context(tls_context_.get());
  tls_ = std::make_unique<asio::ssl::stream<asio::ip::tcp::socket&>>(socket_, context);
}

template <class Use>
void Connection::with_stream(Use use) {
  tls_ ? use(*tls_) : use(socket_);
}

void Connection::start(bool is_over_limit) {
  is_over_limit_ = is_over_limit;
  set_silent(true);
  const auto begin = [this, self = shared_from_this()](error_code error) {
    error || phase_ == Phase::closed ? close() : await_request();
  };
  if (!tls_) return begin({});
  close_after(kHandshakeTime);
  tls_->async_handshake(asio::ssl::stream_base::server, begin);
}

void Connection::close() {
  if (std::exchange(phase_, Phase::closed) == Phase::closed) return;
  set_silent(false);
  release_upload();
  release_large_body();
  timer_.reset();
  on_hang_up = nullptr;
  error_code ignored;
  socket_.close(ignored);
  port_.connections.erase(this);
}

bool Connection::give_way() {
  error_code ignored;
  if (socket_.available(ignored) > 0) return false;
  shared_from_this()->close();
  return true;
}

void Connection::set_silent(bool is_silent) {
  if (place_among_silent_) port_.silent.erase(*std::exchange(place_among_silent_, std::nullopt));
  if (is_silent && !is_over_limit_) place_among_silent_ = port_.silent.insert(port_.silent.end(), this);
}

void Connection::close_after(Duration time) {
  timer_->after(time, [this] { shared_from_this()->close(); });
}

void Connection::await_request() {
  phase_ = Phase::idle;
  set_silent(true);
  if (is_over_limit_) {
    timer_->after(kTimeOverLimit, [this] { refuse_for_limit(); });
  } else {
    close_after(port_.settings.idle_timeout);
  }
  read_request();
}

void Connection::refuse_for_limit() {
  refuse(503, "the proxy has as many connections as it can take (--max-connections)");
}

// A read stays pending while a request is handled. It notices a hang-up, or brings the next request.
void Connection::receive() {
  if (input_has_ended_ || std::exchange(receiving_, true)) return;
  const std::size_t size = reader_ && reader_->body.size() >= kSmallChunk ? kLargeChunk : kSmallChunk;
  if (phase_ != Phase::lingering && chunk_.size() != size) chunk_ = std::vector<char>(size);
  with_stream([&](auto& stream) {
    stream.async_read_some(asio::buffer(chunk_),
                           [self = shared_from_this()](error_code error, std::size_t count) {
                             self->on_received(count, error.failed());
                           });
  });
}

void Connection::on_received(std::size_t count, bool has_ended) {
  receiving_ = false;
  input_has_ended_ = has_ended;
  if (phase_ == Phase::lingering) return has_ended ? close() : receive();

  unread_.append(chunk_.data(), count);
  if (phase_ == Phase::idle || phase_ == Phase::reading) read_request();
  if (phase_ == Phase::handling && has_ended && on_hang_up) std::exchange(on_hang_up, nullptr)();
}

void Connection::read_request() {
  if (phase_ == Phase::idle) unread_.erase(0, unread_.find_first_not_of("\r\n"));
  if (phase_ == Phase::idle && !unread_.empty()) {
    phase_ = Phase::reading;
    set_silent(false);
    arrived_ = port_.loop.now();
    reader_.emplace(port_.settings.max_body);
    timer_->after(port_.settings.read_timeout, [this] {
      refuse(408, "the request did not arrive whole within --deadline, " +
                      format_duration(port_.settings.read_timeout));
    });
  }
  if (phase_ == Phase::reading) {
    if (auto flaw = reader_->read(unread_)) return refuse(flaw->status, std::move(flaw->detail));
    if (is_over_limit_ && !(reader_->is_done() && port_.handler.is_probe(reader_->target)))
      return refuse_for_limit();
    if (!make_room()) return;
    if (reader_->is_done()) return hand_over();
    if (reader_->take_expectation()) transmit("HTTP/1.1 100 Continue\r\n\r\n");
  }
  input_has_ended_ ? close() : receive();
}

// The largest unfinished upload gives way, and large bodies leave an eighth of the room alone. So neither
// uploads that stall nor large orders whose calls hang can keep ordinary orders out.
bool Connection::make_room() {
  const std::size_t size = reader_->size() + unread_.size();
  const std::size_t all = port_.settings.max_buffered;
  const std::size_t share = size <= kLargeChunk ? all : std::max(all - all / 8, port_.settings.max_body);
  const std::size_t room = std::max(share, size);  // Any request fits when it is alone.
  const std::size_t responses = size <= kLargeChunk ? 0 : port_.outgoing.bytes();
  *port_.buffered += size - std::exchange(upload_, size);
  while (upload_ > 0 && *port_.buffered + responses > room) {
    const auto upload_of = [](const auto& entry) { return entry.first->upload_; };
    Connection* largest = std::ranges::max_element(port_.connections, {}, upload_of)->first;
    largest->refuse(503, "the proxy holds as many bytes of requests and answers as it may (--max-buffered)");
  }
  return phase_ == Phase::reading;
}

void Connection::release_upload() {
  *port_.buffered -= std::exchange(upload_, 0);
  reader_.reset();
}

void Connection::hand_over() {
  const auto uncount = [buffered = port_.buffered,
                        size = std::exchange(upload_, 0)](const std::string* body) {
    *buffered -= size;
    delete body;
  };
  reader_->body.shrink_to_fit();
  Incoming request{std::move(reader_->method), std::move(reader_->target), std::move(reader_->headers),
                   Body(new std::string(std::move(reader_->body)), uncount), arrived_};
  framing_ = reader_->framing();
  reader_.reset();
  timer_->cancel();
  phase_ = Phase::handling;
  if (unread_.empty()) {
    unread_.shrink_to_fit();
    receive();
  }
  port_.handler.handle(std::move(request), shared_from_this());
}

void Connection::refuse(int status, std::string detail) {
  release_upload();
  framing_ = {};
  phase_ = Phase::handling;
  respond(port_.handler.refusal(status, std::move(detail)));
}

void Connection::respond(const Response& response, Body body) {
  if (phase_ != Phase::handling) return;
  phase_ = Phase::writing;
  on_hang_up = nullptr;
  framing_.keep_alive = framing_.keep_alive && !port_.draining && !is_over_limit_;
  close_after(kWriteTime);
  std::string bytes = serialize_head(response, body->size(), framing_);
  if (!framing_.carries_body(response)) return transmit(std::move(bytes));
  if (body->size() <= kLargeChunk) return transmit(std::move(bytes.append(*body)));
  large_body_ = port_.outgoing.add_reader(body, port_.loop.now());
  make_room_for_response();
  transmit(std::move(bytes));
}

// Clients that do not read give way. Their answers are in the ledger, so a repeat gets them. Responses get
// only a third of the room, since answers on their way through the ledger, and the allocator's slack, need
// the rest.
void Connection::make_room_for_response() {
  const std::size_t all = port_.settings.max_buffered;
  const std::size_t room =
      std::max((all - std::min(all, port_.buffered->load())) / 3, kLeastRoomForResponses);
  while (port_.outgoing.bytes() > room) {
    const OutgoingBodies::Entry* stalest = port_.outgoing.stalest(large_body_);
    if (stalest == nullptr) return;
    std::vector<std::shared_ptr<Connection>> readers;
    for (const auto& [address, connection] : port_.connections) {
      if (connection->large_body_ == stalest) readers.push_back(connection);
    }
    for (const auto& reader : readers) reader->close();
  }
}

void Connection::transmit(std::string bytes) {
  if (!outgoing_.empty()) {
    queued_ = std::move(bytes);
    return;
  }
  outgoing_ = std::move(bytes);
  with_stream([&](auto& stream) {
    asio::async_write(stream, asio::buffer(outgoing_),
                      [self = shared_from_this()](error_code error, std::size_t) {
                        error ? self->close() : self->on_transmitted();
                      });
  });
}

void Connection::transmit_large_body() {
  // Asio asks this before each write, for the most that it may write.
  const auto note_progress = [this](error_code error, std::size_t) -> std::size_t {
    if (error || large_body_ == nullptr) return 0;
    large_body_->last_read = port_.loop.now();
    return 8 * kLargeChunk;
  };
  with_stream([&](auto& stream) {
    asio::async_write(stream, asio::buffer(*large_body_->bytes), note_progress,
                      [self = shared_from_this(), kept = large_body_->bytes](error_code error, std::size_t) {
                        self->release_large_body();
                        error ? self->close() : self->on_transmitted();
                      });
  });
}

void Connection::release_large_body() {
  if (large_body_ != nullptr) port_.outgoing.remove_reader(std::exchange(large_body_, nullptr));
}

void Connection::on_transmitted() {
  std::string().swap(outgoing_);
  if (!queued_.empty()) return transmit(std::exchange(queued_, {}));
  if (phase_ != Phase::writing) return;
  if (large_body_ != nullptr) return transmit_large_body();
  if (framing_.keep_alive) return await_request();
  if (input_has_ended_) return close();

  phase_ = Phase::lingering;
  error_code ignored;
  socket_.shutdown(asio::socket_base::shutdown_send, ignored);
  close_after(kLingerTime);
  receive();
}

}  // namespace order_proxy

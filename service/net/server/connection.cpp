#include "net/server/connection.hpp"

#include <boost/asio/write.hpp>

#include "util/text/units.hpp"

namespace order_proxy {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using namespace std::chrono_literals;

/// Ten thousand waiting connections keep one small chunk each. A quick upload gets a large one.
constexpr std::size_t kSmallChunk = 2048;
constexpr std::size_t kLargeChunk = 32U << 10U;
/// Of the requests that a client sends without waiting for its response.
constexpr std::size_t kMostBytesAhead = 256U << 10U;
// About what a connection takes beside its buffers, what OpenSSL and Asio add for TLS, and what the handler
// needs for a request beside its bytes.
constexpr std::size_t kConnectionOverhead = 2U << 10U;
constexpr std::size_t kTlsOverhead = 112U << 10U;
constexpr std::size_t kHandlingOverhead = 8U << 10U;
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
      chunk_(kSmallChunk),
      upload_(port.memory.charge(MemoryAccount::Use::request)) {
  count_overhead();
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
  port_.over_limit += is_over_limit ? 1 : 0;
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
  end_upload();
  handled_.reset();
  release_large_body();
  count_overhead();
  timer_.reset();
  notice_hang_up_ = nullptr;
  port_.over_limit -= is_over_limit_ ? 1 : 0;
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
  refuse(503, "the proxy has as many connections as it can take (--max-connections, --max-buffered)");
}

void Connection::refuse_for_memory() {
  refuse(503, "the proxy holds as many bytes of requests and answers as it may (--max-buffered)");
}

void Connection::count_overhead() {
  const std::size_t bytes = kConnectionOverhead + (tls_context_ ? kTlsOverhead : 0) +
                            (phase_ == Phase::handling ? kHandlingOverhead : 0) + chunk_.size() +
                            (phase_ == Phase::reading ? 0 : unread_.capacity()) + outgoing_.capacity();
  const std::size_t before = std::exchange(overhead_, phase_ == Phase::closed ? 0 : bytes);
  port_.count_overhead(before, overhead_);
}

// A read is always pending, so that a hang-up is noticed whatever the client has sent before it.
void Connection::receive() {
  if (input_has_ended_ || std::exchange(receiving_, true)) return count_overhead();
  const bool expects_much = is_streaming_ && (phase_ == Phase::reading || drops_input_);
  const std::size_t size = expects_much ? kLargeChunk : kSmallChunk;
  if (chunk_.size() != size) chunk_ = std::vector<char>(size);
  count_overhead();
  with_stream([&](auto& stream) {
    stream.async_read_some(asio::buffer(chunk_),
                           [self = shared_from_this()](error_code error, std::size_t count) {
                             self->on_received(count, error.failed());
                           });
  });
}

void Connection::on_received(std::size_t count, bool has_ended) {
  receiving_ = false;
  if (phase_ == Phase::closed) return;
  is_streaming_ = count == chunk_.size();
  if (!drops_input_) unread_.append(chunk_.data(), count);
  if (has_ended) end_input();

  if (phase_ == Phase::idle || phase_ == Phase::reading) return read_request();
  if (phase_ == Phase::lingering && has_ended) return close();
  keep_for_later();
  receive();
}

void Connection::end_input() {
  input_has_ended_ = true;
  if (notice_hang_up_) std::exchange(notice_hang_up_, nullptr)();
}

void Connection::on_hang_up(std::function<void()> notice) {
  if (phase_ != Phase::handling && phase_ != Phase::closed) return;
  if (input_has_ended_ || phase_ == Phase::closed) return notice();
  notice_hang_up_ = std::move(notice);
}

// To stop reading would hide a hang-up behind the bytes that wait. So requests that there is no room for are
// dropped, and the connection closes after this response, which tells the client to send them again.
void Connection::keep_for_later() {
  const bool has_room = unread_.size() <= kSmallChunk ||
                        (unread_.size() <= kMostBytesAhead && port_.memory.used() < port_.memory.size());
  drops_input_ = drops_input_ || !has_room;
  if (drops_input_) std::string().swap(unread_);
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
    if (!is_streaming_ || reader_->is_done()) unread_.shrink_to_fit();
    if (!make_room()) return;
    if (reader_->is_done()) return hand_over();
    if (reader_->take_expectation()) transmit("HTTP/1.1 100 Continue\r\n\r\n");
  }
  input_has_ended_ ? close() : receive();
}

bool Connection::make_room() {
  port_.uploads.erase({upload_.bytes(), this});
  upload_.resize(reader_->size() + (reader_->is_done() ? 0 : unread_.capacity()));
  port_.uploads.emplace(upload_.bytes(), this);
  while (!port_.memory.has_room_for(upload_)) port_.free_memory();
  return phase_ == Phase::reading;
}

MemoryAccount::Claim Connection::end_upload() {
  port_.uploads.erase({upload_.bytes(), this});
  reader_.reset();
  return std::exchange(upload_, port_.memory.charge(MemoryAccount::Use::request));
}

void Connection::hand_over() {
  Incoming request{std::move(reader_->method), std::move(reader_->target), std::move(reader_->headers),
                   nullptr, arrived_};
  std::string body = std::move(reader_->body);
  framing_ = reader_->framing();
  handled_ = request.body = share_with_claim(std::move(body), end_upload());
  timer_->cancel();
  phase_ = Phase::handling;
  receive();
  port_.handler.handle(std::move(request), shared_from_this());
}

void Connection::refuse(int status, std::string detail) {
  end_upload();
  set_silent(false);
  framing_ = {};
  drops_input_ = true;
  std::string().swap(unread_);
  phase_ = Phase::handling;
  respond(port_.handler.refusal(status, std::move(detail)));
}

void Connection::respond(const Response& response, Body body) {
  if (phase_ != Phase::handling) return;
  phase_ = Phase::writing;
  notice_hang_up_ = nullptr;
  handled_.reset();
  framing_.keep_alive = framing_.keep_alive && !port_.draining && !is_over_limit_ && !drops_input_;
  close_after(kWriteTime);
  std::string bytes = serialize_head(response, body->size(), framing_);
  if (!framing_.carries_body(response)) return transmit(std::move(bytes));
  if (body->size() <= kLargeChunk) return transmit(std::move(bytes.append(*body)));
  large_body_ = port_.outgoing.add_reader(this, body, port_.loop.now());
  transmit(std::move(bytes));
}

void Connection::transmit(std::string bytes) {
  if (!outgoing_.empty()) {
    queued_ = std::move(bytes);
    return;
  }
  outgoing_ = std::move(bytes);
  count_overhead();
  with_stream([&](auto& stream) {
    asio::async_write(stream, asio::buffer(outgoing_),
                      [self = shared_from_this()](error_code error, std::size_t) {
                        if (!error) return self->on_transmitted();
                        self->end_input();
                        self->close();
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
  if (large_body_ != nullptr) port_.outgoing.remove_reader(this, std::exchange(large_body_, nullptr));
}

void Connection::on_transmitted() {
  std::string().swap(outgoing_);
  if (!queued_.empty()) return transmit(std::exchange(queued_, {}));
  if (phase_ != Phase::writing) return;
  if (large_body_ != nullptr) return transmit_large_body();
  if (framing_.keep_alive && !drops_input_) return await_request();
  if (input_has_ended_) return close();

  phase_ = Phase::lingering;
  drops_input_ = true;
  error_code ignored;
  socket_.shutdown(asio::socket_base::shutdown_send, ignored);
  close_after(kLingerTime);
  receive();
}

}  // namespace order_proxy

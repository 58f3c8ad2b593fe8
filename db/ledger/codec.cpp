#include "db/ledger/codec.hpp"

#include <concepts>
#include <type_traits>

#include "db/drivers/sql.hpp"
#include "db/ledger/sealing.hpp"

namespace order_proxy::db {
namespace {

template <class T, class Wanted>
concept Is = std::same_as<std::remove_const_t<T>, Wanted>;

template <class T>
concept Number = std::integral<T> || std::is_enum_v<T>;

// Each layout is stated once, for both directions.

void fields(auto& coder, Is<Header> auto& header) {
  coder(header.name, header.value);
}
void fields(auto& coder, Is<Envelope> auto& envelope) {
  coder(envelope.query, envelope.client_keys, envelope.headers, envelope.spare_keys);
}
void fields(auto& coder, Is<Response> auto& response) {
  coder(response.status, response.headers, response.body);
}
void fields(auto& coder, Is<OpenCall> auto& call) {
  coder(call.serial, call.verb, call.window, call.listening);
}
void fields(auto& coder, Is<Compensation> auto& c) {
  coder(c.finding, c.deletion, c.credential, c.retries, c.approved);
}
void fields(auto& coder, Is<QueueEntry> auto& queue_entry) {
  coder(queue_entry.spent, queue_entry.refusals, queue_entry.outages, queue_entry.due_at,
        queue_entry.give_up_at);
}
void fields(auto& coder, Is<Attempt> auto& attempt) {
  coder(attempt.posts, attempt.key, attempt.looked_up, attempt.evidence);
}
void fields(auto& coder, Is<Progress> auto& p) {
  coder(p.calls, p.events, p.round, p.cancellations, p.epoch, p.route, p.open_calls, p.attempt,
        p.cancellation, p.compensation, p.queue_entry, p.found_nothing, p.met_existing, p.purged_id,
        p.second_look_at);
}

class Encoder {
 public:
  std::string bytes;

  void operator()(const auto&... values) { (put(values), ...); }

 private:
  template <Number T>
  void put(const T& value) {
    auto rest = static_cast<std::uint64_t>(value);
    for (; rest >= 0x80; rest >>= 7U) bytes += static_cast<char>(rest | 0x80U);
    bytes += static_cast<char>(rest);
  }
  void put(const Duration& duration) { put(duration.count()); }
  void put(const WallTime& time) { put(time.time_since_epoch()); }
  void put(const Digest& digest) { bytes += bytes_of(digest); }
  void put(const std::string& text) {
    put(text.size());
    bytes += text;
  }
  template <class T>
  void put(const std::vector<T>& values) {
    put(values.size());
    for (const T& value : values) put(value);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class T>
  void put(const std::shared_ptr<const T>& value) {
    put(value != nullptr);
    if (value) put(*value);
  }
  template <class T>
  void put(const T& record) {
    fields(*this, record);
  }
};

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (get(values), ...); }

 private:
  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw sql::Error(sql::Error::Kind::corrupt, "an order's record is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(take(1).front());
      value |= static_cast<std::uint64_t>(byte & 0x7FU) << shift;
      if (byte < 0x80) break;
    }
    return value;
  }

  template <Number T>
  void get(T& value) {
    value = static_cast<T>(number());
  }
  void get(Duration& duration) { duration = Duration{number()}; }
  void get(WallTime& time) { time = WallTime{Duration{number()}}; }
  void get(Digest& digest) { std::ranges::copy(take(digest.size()), digest.begin()); }
  void get(std::string& text) { text = take(number()); }
  template <class T>
  void get(std::vector<T>& values) {
    for (std::uint64_t left = number(); left > 0; --left) get(values.emplace_back());
  }
  template <class T>
  void get(std::optional<T>& value) {
    if (number() != 0) get(value.emplace());
  }
  template <class T>
  void get(std::shared_ptr<const T>& value) {
    if (number() == 0) return;
    auto fresh = std::make_shared<T>();
    get(*fresh);
    value = std::move(fresh);
  }
  template <class T>
  void get(T& record) {
    fields(*this, record);
  }

  std::string_view rest_;
};

std::string encode(const auto&... values) {
  Encoder encoder;
  encoder(values...);
  return std::move(encoder.bytes);
}

}  // namespace

std::string encode_progress(const Order& order) {
  return encode(order.payload, order.key, order.progress);
}
void decode_progress(std::string_view bytes, Order& order) {
  Decoder{bytes}(order.payload, order.key, order.progress);
}

std::string encode_request(const Order& order) {
  return encode(order.envelope, order.body);
}
void decode_request(std::string_view bytes, Order& order) {
  Decoder{bytes}(order.envelope, order.body);
}

std::string encode_answer(const Order& order) {
  return encode(order.answer);
}
void decode_answer(std::string_view bytes, Order& order) {
  Decoder{bytes}(order.answer);
}

}  // namespace order_proxy::db

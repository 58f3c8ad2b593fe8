#include "db/ledger/codec.hpp"

#include <fmt/format.h>

#include <concepts>
#include <type_traits>
#include <utility>

#include "db/drivers/sql.hpp"
#include "db/ledger/sealing.hpp"

namespace order_proxy::db {
namespace {

template <class T, class Wanted>
concept Is = std::same_as<std::remove_const_t<T>, Wanted>;

template <class T>
concept Enum = std::is_enum_v<T>;

// Each record's tags, for both directions. A new field goes last and takes the next number. The number of a
// field that was released is never used again.

void fields(auto& field, Is<Header> auto& header) {
  field(1, header.name);
  field(2, header.value);
}
void fields(auto& field, Is<Envelope> auto& envelope) {
  field(1, envelope.query);
  field(2, envelope.client_keys);
  field(3, envelope.headers);
  field(4, envelope.spare_keys);
}
void fields(auto& field, Is<Response> auto& response) {
  field(1, response.status);
  field(2, response.headers);
  field(3, response.body);
}
void fields(auto& field, Is<OpenCall> auto& call) {
  field(1, call.serial);
  field(2, call.verb);
  field(3, call.window);
  field(4, call.listening);
}
void fields(auto& field, Is<Removal> auto& removal) {
  field(1, removal.finding);
  field(2, removal.deletion);
  field(3, removal.credential);
  field(4, removal.retries);
  field(5, removal.approved);
  field(6, removal.borrowed);
  field(7, removal.sighted);
  field(8, removal.began_after_gap);
  field(9, removal.was_missed);
}
void fields(auto& field, Is<QueueEntry> auto& entry) {
  field(1, entry.spent);
  field(2, entry.refusals);
  field(3, entry.outages);
  field(4, entry.due_at);
  field(5, entry.give_up_at);
  field(6, entry.stranger_bytes);
}
void fields(auto& field, Is<Attempt> auto& attempt) {
  field(1, attempt.posts);
  field(2, attempt.key);
  field(3, attempt.looked_up);
  field(4, attempt.evidence);
  field(5, attempt.by_search);
}
void fields(auto& field, Is<Progress> auto& progress) {
  field(1, progress.calls);
  field(2, progress.events);
  field(3, progress.round);
  field(4, progress.cancellations);
  field(5, progress.epoch);
  field(6, progress.route);
  field(7, progress.open_calls);
  field(8, progress.attempt);
  field(9, progress.unsettled.cancellation);
  field(10, progress.removal);
  field(11, progress.unsettled.queue_entry);
  field(12, progress.past.found_nothing);
  field(13, progress.past.met_existing);
  field(14, progress.past.purged_id);
  field(15, progress.second_look_at);
  field(16, progress.past.suspect_payload);
  field(17, progress.borrowing.refused);
  field(18, progress.borrowing.is_waiting);
  field(19, progress.had_unanswered_delete);
  field(20, progress.query_names);
  field(21, progress.past.was_refused);
  field(22, progress.past.misread_answers);
  field(23, progress.past.settled_by_verdict);
  field(24, progress.unsettled.cancelled_in);
  field(25, progress.account);
  field(26, progress.borrowing.grant);
  field(27, progress.borrowing.expires_at);
}

// The records that fill a column each.

constexpr auto kNotesFields = [](auto& field, auto& order) {
  field(1, order.payload);
  field(2, order.key);
  field(3, order.progress);
  field(4, order.reference.joints);
  field(5, order.progress.ignored);
};
constexpr auto kRequestFields = [](auto& field, auto& order) {
  field(1, order.envelope);
  field(2, order.body);
};
constexpr auto kAnswerFields = [](auto& field, auto& order) { field(1, order.answer); };
constexpr auto kCredentialFields = [](auto& field, auto& credential) { field(1, credential.client_keys); };

// An enum is stored as its number, so a new value goes last. It does not compile until it is listed here.

bool is_defined(Verb verb) {
  return static_cast<std::size_t>(verb) < kNames<Verb>.size();
}
bool is_defined(Evidence evidence) {
  switch (evidence) {
    case Evidence::none:
    case Evidence::seen:
    case Evidence::ours: return true;
  }
  return false;
}
bool is_defined(Cancellation cancellation) {
  switch (cancellation) {
    case Cancellation::none:
    case Cancellation::of_unsettled:
    case Cancellation::of_confirmed: return true;
  }
  return false;
}
bool is_defined(Removal::Finding finding) {
  switch (finding) {
    case Removal::Finding::none:
    case Removal::Finding::absent:
    case Removal::Finding::gone:
    case Removal::Finding::exists: return true;
  }
  return false;
}
bool is_defined(Removal::Deletion deletion) {
  switch (deletion) {
    case Removal::Deletion::none:
    case Removal::Deletion::may_have_worked:
    case Removal::Deletion::deleted: return true;
  }
  return false;
}
bool is_defined(Removal::Credential credential) {
  switch (credential) {
    case Removal::Credential::own:
    case Removal::Credential::service: return true;
  }
  return false;
}

constexpr int kEndOfRecord = 0;

class Encoder {
 public:
  template <class T>
  void operator()(int tag, const T& value) {
    if (value == T{}) return;
    put(tag);
    put(value);
  }

  std::string finish() && {
    put(kEndOfRecord);
    return std::move(bytes_);
  }

 private:
  template <class T>
    requires std::integral<T> || Enum<T>
  void put(const T& value) {
    auto rest = static_cast<std::uint64_t>(value);
    for (; rest >= 0x80; rest >>= 7U) bytes_ += static_cast<char>(rest | 0x80U);
    bytes_ += static_cast<char>(rest);
  }
  void put(const Duration& duration) { put(duration.count()); }
  void put(const WallTime& time) { put(time.time_since_epoch()); }
  void put(const Digest& digest) { bytes_ += bytes_of(digest); }
  void put(const std::string& text) {
    put(text.size());
    bytes_ += text;
  }
  template <class T>
  void put(const std::vector<T>& values) {
    put(values.size());
    for (const T& value : values) put(value);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(*value);
  }
  template <class T>
  void put(const std::shared_ptr<const T>& value) {
    put(*value);
  }
  template <class T>
  void put(const T& record) {
    fields(*this, record);
    put(kEndOfRecord);
  }

  std::string bytes_;
};

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  void operator()(std::uint64_t tag, T& value) {
    value = T{};
    const std::string_view at_tag = rest_;
    if (number() == tag) return get(value);
    rest_ = at_tag;
  }

  void finish() {
    end_record();
    if (!rest_.empty()) fail("goes on after its end");
  }

 private:
  [[noreturn]] static void fail(std::string_view flaw) {
    throw sql::Error(sql::Error::Kind::corrupt, fmt::format("an order's record {}", flaw));
  }
  void end_record() {
    if (const auto tag = number(); tag != kEndOfRecord) fail(fmt::format("has the unknown field {}", tag));
  }
  std::string_view take(std::size_t count) {
    if (count > rest_.size()) fail("is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(take(1).front());
      value |= static_cast<std::uint64_t>(byte & 0x7FU) << shift;
      if (byte < 0x80) return value;
    }
    fail("has a number that is too long");
  }

  template <class T>
    requires std::integral<T> || Enum<T>
  void get(T& value) {
    const std::uint64_t stored = number();
    value = static_cast<T>(stored);
    bool fits = static_cast<std::uint64_t>(value) == stored;
    if constexpr (Enum<T>) fits = fits && is_defined(value);
    if (!fits) fail(fmt::format("has the value {}, which is out of range", stored));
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
    get(value.emplace());
  }
  template <class T>
  void get(std::shared_ptr<const T>& value) {
    auto fresh = std::make_shared<T>();
    get(*fresh);
    value = std::move(fresh);
  }
  template <class T>
  void get(T& record) {
    fields(*this, record);
    end_record();
  }

  std::string_view rest_;
};

std::string encode(const auto& fields_of, const auto& record) {
  Encoder encoder;
  fields_of(encoder, record);
  return std::move(encoder).finish();
}

void decode(const auto& fields_of, std::string_view bytes, auto& record) {
  Decoder decoder(bytes);
  fields_of(decoder, record);
  decoder.finish();
}

}  // namespace

std::string encode_progress(const Order& order) {
  return encode(kNotesFields, order);
}
void decode_progress(std::string_view bytes, Order& order) {
  decode(kNotesFields, bytes, order);
}

std::string encode_request(const Order& order) {
  return encode(kRequestFields, order);
}
void decode_request(std::string_view bytes, Order& order) {
  decode(kRequestFields, bytes, order);
}

std::string encode_answer(const Order& order) {
  return encode(kAnswerFields, order);
}
void decode_answer(std::string_view bytes, Order& order) {
  decode(kAnswerFields, bytes, order);
}

std::string encode_credential(const NewestCredential& credential) {
  return encode(kCredentialFields, credential);
}
void decode_credential(std::string_view bytes, NewestCredential& credential) {
  decode(kCredentialFields, bytes, credential);
}

}  // namespace order_proxy::db

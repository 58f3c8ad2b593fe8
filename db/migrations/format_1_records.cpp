#include "db/migrations/format_1_records.hpp"

#include "db/drivers/sql.hpp"

namespace order_proxy::db::format_1 {
namespace {

/// Numbers are base-128 varints. A text or list follows its length, and an optional value follows a flag.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(take(1).front());
      value |= static_cast<std::uint64_t>(byte & 0x7FU) << shift;
      if (byte < 0x80) break;
    }
    return value;
  }
  int count() { return static_cast<int>(number()); }
  bool flag() { return number() != 0; }
  Duration duration() { return Duration{number()}; }
  std::string text() { return std::string(take(number())); }

  template <class T>
  T one_of(std::initializer_list<T> values) {
    const std::uint64_t index = number();
    if (index >= values.size()) fail();
    return values.begin()[index];
  }
  Digest digest() {
    Digest bytes;
    std::ranges::copy(take(bytes.size()), bytes.begin());
    return bytes;
  }
  Headers headers() {
    Headers all;
    for (std::uint64_t left = number(); left > 0; --left) all.push_back({text(), text()});
    return all;
  }

 private:
  [[noreturn]] static void fail() {
    throw sql::Error(sql::Error::Kind::corrupt, "a record of format 1 is damaged");
  }
  std::string_view take(std::size_t size) {
    if (size > rest_.size()) fail();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

}  // namespace

// The order of the reads is the layout. Within braces, C++ evaluates from left to right.
void read_progress(std::string_view bytes, Order& order) {
  Reader in(bytes);
  order.payload = in.digest();
  if (in.flag()) order.key = in.digest();

  Progress& progress = order.progress;
  progress = {.calls = in.count(), .events = in.count(), .round = in.count(), .cancellations = in.count()};
  if (in.flag()) progress.unsettled.cancellation = Cancellation::of_unsettled;
  progress.attempt.looked_up = in.flag();
  if (in.flag()) progress.attempt.evidence = Evidence::ours;
  progress.past.found_nothing = in.flag();
  progress.past.met_existing = in.flag();
  progress.route = in.text();
  for (std::uint64_t left = in.number(); left > 0; --left) {
    progress.open_calls.push_back({.serial = in.count(),
                                   .verb = in.one_of({Verb::post, Verb::lookup, Verb::remove}),
                                   .window = in.duration(),
                                   .listening = in.flag()});
  }

  using Finding = Removal::Finding;
  Removal& removal = progress.removal;
  removal.finding = in.one_of({Finding::none, Finding::gone, Finding::exists});
  removal.retries = in.count();
  if (in.flag()) removal.deletion = Removal::Deletion::may_have_worked;
  if (in.flag()) removal.credential = Removal::Credential::service;
  removal.approved = in.flag();
  if (in.flag()) progress.unsettled.cancellation = Cancellation::of_confirmed;

  if (in.flag()) {
    progress.unsettled.queue_entry = {.spent = in.count(),
                                      .outages = in.count(),
                                      .due_at = WallTime{in.duration()},
                                      .give_up_at = WallTime{in.duration()}};
  }

  if (is_settled(order.state)) {
    progress.attempt = {.evidence = order.state == State::confirmed ? Evidence::ours : Evidence::none};
  } else if (order.state != State::queued) {
    progress.attempt.posts = 1;
  }
}

void read_request(std::string_view bytes, Order& order) {
  Reader in(bytes);
  if (in.flag()) {
    order.envelope = std::make_shared<const Envelope>(Envelope{.query = in.text(),
                                                               .client_keys = in.headers(),
                                                               .headers = in.headers(),
                                                               .spare_keys = in.headers()});
  }
  if (in.flag()) order.body = std::make_shared<const std::string>(in.text());
}

void read_answer(std::string_view bytes, Order& order) {
  Reader in(bytes);
  if (!in.flag()) return;
  order.answer = std::make_shared<const Response>(
      Response{.status = in.count(), .headers = in.headers(), .body = in.text()});
}

}  // namespace order_proxy::db::format_1

// fill-ledger: a ledger as weeks of traffic would have left it, for benchmarks.
//
// Consumer N has the client key "client-N" in X-Api-Key. An order's Idempotency-Key is "key-" and its
// reference. The same arguments give the same references.
#include <fmt/format.h>

#include <future>

#include "commands/cli/command.hpp"
#include "core/protocol/advice.hpp"
#include "core/protocol/ids.hpp"
#include "core/protocol/reference.hpp"
#include "db/ledger/open.hpp"
#include "db/migrations/schema.hpp"
#include "order_proxy/clock.hpp"
#include "util/crypto/consumer_id.hpp"
#include "util/text/units.hpp"

namespace order_proxy {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kOrderBytes = 350;
constexpr std::int64_t kOrdersInABatch = 5000;
constexpr std::int64_t kOrdersInACommit = 50'000;
constexpr int kConsumers = 8;
/// The newest orders take these states in turn.
constexpr std::array kUnsettled = {State::queued,    State::pending,      State::in_doubt,
                                   State::unclaimed, State::compensating, State::stuck};
constexpr std::int64_t kUnsettledOrders = 5 * kUnsettled.size();

/// One order, and the events that lead to its state.
class Life {
 public:
  Life(Order order, std::string legacy_id) : order_(std::move(order)), legacy_id_(std::move(legacy_id)) {}

  void live(State end, bool is_late, Duration took) {
    if (end == State::queued) {
      order_.progress.unsettled.queue_entry =
          QueueEntry{.due_at = order_.created_at + 24h, .give_up_at = order_.created_at + 48h};
      order_.body = std::make_shared<const std::string>(json("sent"));
      return move(end, {.what = EventType::accepted});
    }
    order_.attempts = 1;
    send(State::pending, Verb::post);
    if (is_late) move(State::in_doubt, {.what = EventType::overdue}, 25s);
    if (end == State::pending || end == State::in_doubt) return;
    if (end == State::not_sent) return end_call(end, {.what = EventType::unsent, .call = Verb::post});
    if (end == State::rejected) return answer(end, 422, took);
    if (end == State::stuck) {
      end_call(State::compensating,
               {.what = EventType::answered, .call = Verb::post, .status = 500, .took = took});
      order_.stuck_reason = StuckReason::held;
      return move(end,
                  {.what = EventType::stuck, .detail = std::string(protocol::advice(StuckReason::held).why)});
    }
    order_.legacy_id = legacy_id_;
    order_.progress.attempt.evidence = Evidence::ours;
    answer(is_late ? State::unclaimed : State::confirmed, 201, took);
    if (order_.state == end) return;
    if (end == State::confirmed) return move(end, {.what = EventType::claimed}, 1s);
    move(State::compensating, {.what = EventType::lapsed}, 25s);
    if (end == State::compensating) return;
    send(State::compensating, Verb::remove);
    end_call(State::compensating,
             {.what = EventType::answered, .call = Verb::remove, .status = 204, .took = 80ms});
    order_.answer.reset();
    move(end, {.what = EventType::purged});
  }

  Commit commit(Version version) && {
    if (is_settled(order_.state)) order_.envelope.reset();
    writes_.bindings.push_back({order_.consumer, *order_.key, order_.payload, order_.id});
    const FenceName name = protocol::fence_of(order_.reference);
    return {std::make_shared<const Fence>(Fence{name}),
            std::make_shared<const Fence>(Fence{name, version, {std::move(order_)}}), std::move(writes_)};
  }

 private:
  [[nodiscard]] std::string json(std::string_view note) const {
    std::string text =
        fmt::format(R"({{"id":{},"orderRef":"{}","note":"{})", legacy_id_, order_.reference.text, note);
    text.resize(kOrderBytes - 2, '.');
    return text + "\"}";
  }

  void move(State state, Event event, Duration after = 0ms) {
    order_.state = event.state = state;
    event.at = order_.updated_at += after;
    event.order = order_.id;
    event.number = ++order_.progress.events;
    event.attempt = order_.attempts;
    event.legacy_id = order_.legacy_id;
    event.request_id = order_.request_id;
    writes_.events.push_back(std::move(event));
  }

  void send(State state, Verb verb) {
    order_.progress.open_calls = {{.serial = ++order_.progress.calls, .verb = verb, .window = 5min}};
    sent_at_ = order_.updated_at;
    move(state, {.what = EventType::sent, .call = verb});
  }

  void end_call(State state, const Event& event) {
    order_.progress.open_calls.clear();
    move(state, event, sent_at_ + event.took.value_or(0ms) - order_.updated_at);
  }

  void answer(State state, int status, Duration took) {
    order_.answer = std::make_shared<const Response>(
        Response{status, {{"Content-Type", "application/json"}}, json("saved")});
    end_call(state, {.what = EventType::answered, .call = Verb::post, .status = status, .took = took});
  }

  Order order_;
  std::string legacy_id_;
  WallTime sent_at_;
  Writes writes_;
};

class Traffic {
 public:
  Traffic(const db::Keys& keys, std::int64_t orders, Duration span)
      : keys_(keys), orders_(orders), span_(span) {
    for (int n = 1; n <= kConsumers; ++n) {
      auto envelope = std::make_shared<const Envelope>(
          Envelope{.client_keys = {{"X-Api-Key", fmt::format("client-{}", n)}}});
      clients_.emplace_back(
          consumer_of(envelope->client_keys, [&](auto bytes) { return keys.digest(bytes); }), envelope);
    }
  }

  /// None once there are enough.
  std::vector<Commit> next() {
    std::vector<Commit> commits;
    for (; made_ < orders_ && std::ssize(commits) < kOrdersInACommit; ++made_) commits.push_back(make());
    return commits;
  }

 private:
  Commit make() {
    const double age = static_cast<double>(orders_ - made_) / static_cast<double>(orders_);
    const WallTime at = end_ - std::chrono::round<Duration>(span_ * age);
    const std::int64_t batch = made_ / kOrdersInABatch;
    const auto& [consumer, envelope] = clients_.at(batch % kConsumers);
    const Reference reference{fmt::format("PO-{:016X}", random_())};
    Life life({.id = ids_.orders(at, 1),
               .consumer = consumer,
               .reference = reference,
               .batch = fmt::format("batch-{}", batch + 1),
               .request_id = fmt::format("{:016x}", random_()),
               .created_at = at,
               .updated_at = at,
               .payload = keys_.digest(reference.text),
               .key = plain_digest("key-" + reference.text),
               .envelope = envelope},
              std::to_string(10'000'000 + made_));

    const std::uint64_t lot = random_() % 1000;
    State end = lot < 5    ? State::compensated
                : lot < 15 ? State::rejected
                : lot < 17 ? State::not_sent
                           : State::confirmed;
    if (orders_ - made_ <= kUnsettledOrders) end = kUnsettled.at(made_ % kUnsettled.size());
    const bool is_late = end == State::confirmed ? lot >= 970
                                                 : end == State::compensated ||
                                                       (end >= State::in_doubt && end <= State::compensating);
    const Duration took{std::llround(std::lognormal_distribution(is_late ? 8.5 : 5.5, 0.6)(random_))};
    life.live(end, is_late, is_late ? 25s + took : took);
    return std::move(life).commit(ids_.version());
  }

  const db::Keys& keys_;
  std::int64_t orders_;
  Duration span_;
  WallTime end_ = wall_clock() - 2min;
  std::int64_t made_ = 0;
  std::mt19937_64 random_{1};
  protocol::Ids ids_{1};
  std::vector<std::pair<ConsumerId, std::shared_ptr<const Envelope>>> clients_;
};

int fill(const std::string& where, const std::string& orders, const std::string& over) {
  const auto count = parse_count(orders);
  const auto span = parse_duration(over);
  if (!count || !span) throw std::invalid_argument("ORDERS needs a number, and --over a duration");
  db::Store store = db::open_store(db::locate(where), db::IfMissing::create);
  store.connection().query("SELECT 1 FROM orders LIMIT 1", {}, [](const sql::Row& /*row*/) {
    throw std::runtime_error("the ledger has orders already, and made-up ones must not join them");
  });
  // It stands for a ledger in use, whose first import is long past.
  db::note_import(store.connection(), kDefaultResource);
  // Nobody else has it open, and a crash loses nothing of worth.
  const bool is_file = db::locate(where).is_file();
  if (is_file)
    store.connection().run_script(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000");

  Traffic traffic(store.keys(), *count, *span);
  for (std::vector<Commit> commits = traffic.next(); !commits.empty();) {
    auto next = std::async(std::launch::async, [&] { return traffic.next(); });
    if (std::ranges::count(store.commit(commits), Outcome::ok) != std::ssize(commits)) {
      throw std::runtime_error("two made-up orders collided");
    }
    commits = next.get();
  }
  if (is_file) store.connection().run_script("PRAGMA journal_mode = WAL");
  return 0;
}

}  // namespace
}  // namespace order_proxy

int main(int argc, char** argv) {
  std::string ledger;
  std::string orders = "1000000";
  std::string over = "28d";
  return order_proxy::Command("fill-ledger", "Fills a new ledger with made-up orders, for benchmarks.",
                              ORDER_PROXY_VERSION)
      .option({"LEDGER", "", "A SQLite file or a postgresql:// URL, with no orders yet"}, ledger)
      .option({"[ORDERS]", "", "How many"}, orders)
      .option({"--over", "DURATION", "They are spread evenly over so long, up to now"}, over)
      .runs([&] { return order_proxy::fill(ledger, orders, over); })
      .main(argc, argv);
}

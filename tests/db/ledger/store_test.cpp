#include <future>

#include "db/ledger/rows.hpp"
#include "db/migrations/schema.hpp"
#include "ledgers.hpp"
#include "order_proxy/clock.hpp"

namespace order_proxy::db {
namespace {

using namespace std::string_literals;
using Outcomes = std::vector<Outcome>;

class Stores : public EitherLedger {
 protected:
  std::string ask(std::string_view statement) { return rows(store.connection(), statement); }

  std::vector<OrderId> due(std::size_t limit) {
    std::vector<OrderId> ids;
    for (const DueOrder& order : store.due(kDefaultResource, kNow, limit)) ids.push_back(order.id);
    return ids;
  }

  Store store = open();
};
ON_BOTH_LEDGERS(Stores);

Order order_with_everything() {
  return {.id = first_order_id(kNow) + 7,
          .consumer = {"Müller & Söhne"},
          .reference = {" PO-'1'; \\x00 $1 ? 😀"},
          .scope = Scope::consumer,
          .state = State::stuck,
          .stuck_reason = StuckReason::straggler,
          .tombstone = true,
          .attempts = 3,
          .legacy_id = "9007199254740993",
          .batch = "night",
          .request_id = "r-1",
          .created_at = kNow,
          .updated_at = kNow + 1ms,
          .payload = {1, 0, 255},
          .key = Digest{0, 2},
          .progress = {.calls = 4,
                       .events = 300,
                       .round = 5,
                       .cancellations = 6,
                       .route = "route",
                       .open_calls = {{3, Verb::post, 5min, false}, {4, Verb::remove, 1s, true}},
                       .unsettled = {.queue_entry = QueueEntry{.spent = 8, .due_at = kNow + 1s}}},
          .envelope = std::make_shared<Envelope>(
              Envelope{"a=1", {{"X-Api-Key", "swordfish"}}, {{"A", ""}}, {{"B", "spare"}}}),
          .body = std::make_shared<std::string>("{\"card\":\"4111\"}\0\xff"s),
          .answer = std::make_shared<Response>(Response{201, {{"Location", "/1"}}, "receipt"})};
}

Writes binding_of(const Order& order) {
  return {.bindings = {{order.consumer, Digest{1}, Digest{2}, order.id}}};
}

TEST_P(Stores, LeaveALargeAnswerInTheLedgerUntilItIsAskedFor) {
  Order order = order_of(1, "PO-1", State::unclaimed);
  order.answer = std::make_shared<Response>(Response{201, {{"Location", "/1"}}, std::string(5000, 'x')});
  ASSERT_EQ(commit(store, create(order)), Outcome::ok);

  const Fence light = load(store, "PO-1");
  Order claimed = light.orders.at(0);
  EXPECT_NEAR(claimed.answer->bytes_in_ledger, 5000, 100);
  EXPECT_EQ(claimed.answer->body, "");
  claimed.state = State::confirmed;
  ASSERT_EQ(commit(store, change(light, {claimed})), Outcome::ok);

  const std::array loads{Load{.fence = light.name, .with_answers = {order.id}}};
  const Fence whole = store.load(loads).at(0).value().fence;
  EXPECT_EQ(whole.orders.at(0).state, State::confirmed);
  EXPECT_EQ(*whole.orders.at(0).answer, *order.answer);

  claimed.answer.reset();
  ASSERT_EQ(commit(store, change(load(store, "PO-1"), {claimed})), Outcome::ok);
  EXPECT_EQ(store.load(loads).at(0).value().fence.orders.at(0).answer, nullptr);
}

TEST_P(Stores, ReadOfACrowdedFenceOnlyTheExcerptAndLeaveTheRestAlone) {
  std::vector<Order> orders;
  const auto add = [&](const std::string& consumer, State state, Scope scope) {
    const OrderId id = std::ssize(orders) + 1;
    Order& order = orders.emplace_back(state == State::queued ? queued_order(id, consumer, kNow)
                                                              : order_of(id, "1", state));
    order.consumer = {consumer};
    order.scope = scope;
  };
  add("a", State::confirmed, Scope::global);
  add("b", State::queued, Scope::consumer);
  add("c", State::stuck, Scope::global);
  add("d", State::pending, Scope::consumer);
  add("mine", State::rejected, Scope::consumer);
  add("mine", State::pending, Scope::consumer);
  ASSERT_EQ(commit(store, change({.name = {"1"}}, orders)), Outcome::ok);

  const auto excerpt = [&](const std::string& consumer, Scope scope) {
    const Load wanted{.fence = {"1"}, .excerpt = Excerpt{{{consumer}}, scope}};
    return store.load({&wanted, 1}).at(0)->fence;
  };
  const auto ids_in = [](const Fence& fence) {
    std::string ids = fence.excerpt ? "" : "all ";
    for (const Order& order : fence.orders) ids += std::to_string(order.id);
    return ids;
  };
  EXPECT_EQ(ids_in(excerpt("mine", Scope::consumer)), "3456");
  EXPECT_EQ(ids_in(excerpt("new", Scope::global)), "2346");

  const Fence before = excerpt("new", Scope::consumer);
  orders = before.orders;
  orders.push_back(order_of(7, "1"));
  ASSERT_EQ(commit(store, change(before, orders)), Outcome::ok);
  EXPECT_EQ(ids_in(load(store, "1")), "all 1234567");
}

TEST_P(Stores, PutOffLargeBodiesThatWouldFillTheMemoryAndNoSmallOne) {
  std::vector<Load> loads;
  for (const std::size_t bytes : {9'000'000, 9'000'000, 100}) {
    const OrderId id = std::ssize(loads) + 1;
    Order order = queued_order(id, "acme", kNow);
    order.envelope = std::make_shared<Envelope>();
    order.body = std::make_shared<std::string>(bytes, 'x');
    ASSERT_EQ(commit(store, create(order)), Outcome::ok);
    loads.push_back({.fence = {order.reference.text}});
  }
  std::vector<std::size_t> put_off;
  const auto loaded = store.load(loads, nullptr, &put_off);
  EXPECT_EQ(put_off, std::vector<std::size_t>{1});
  EXPECT_TRUE(loaded[0] && !loaded[1] && loaded[2]);
}

TEST_P(Stores, LoadAnUnknownFenceAsNeverWritten) {
  const Fence fence = load(store, "po-1");
  EXPECT_EQ(fence.name.text, "po-1");
  EXPECT_EQ(fence.version, kNeverWritten);
  EXPECT_TRUE(fence.orders.empty());
}

TEST_P(Stores, KeepEveryFieldOfAnOrderWhetherInsertedOrUpdated) {
  const Order full = order_with_everything();
  Order bare = order_of(full.id + 1, full.reference.text);
  bare.consumer = full.consumer;
  const Commit first = change({.name = {"po-1"}}, {full, bare});
  ASSERT_EQ(commit(store, first), Outcome::ok);

  Store other = open();
  const auto expect = [&](const Commit& written, std::size_t full_one) {
    Fence fence = load(other, "po-1");
    EXPECT_EQ(fence.version, written.after->version);
    Order& read = fence.orders.at(full_one);
    EXPECT_EQ(*std::exchange(read.envelope, full.envelope), *full.envelope);
    EXPECT_EQ(*std::exchange(read.body, full.body), *full.body);
    EXPECT_EQ(*std::exchange(read.answer, full.answer), *full.answer);
    EXPECT_EQ(fence.orders, written.after->orders);
  };
  expect(first, 0);

  std::vector swapped{bare, full};
  std::swap(swapped[0].id, swapped[1].id);
  const Commit second = change(*first.after, swapped);
  ASSERT_EQ(commit(store, second), Outcome::ok);
  expect(second, 1);
}

TEST_P(Stores, KeepEveryFieldOfAnEventAndNeverChangeIt) {
  const Event event{EventType::answered,
                    Verb::remove,
                    7,
                    503,
                    Meaning::unknown,
                    0ms,
                    "why",
                    "",
                    1,
                    2,
                    kNow,
                    State::compensating,
                    false,
                    3,
                    "1001",
                    "r-1"};
  commit(store, create(order_of(1, "po-1"), {.events = {event}}));
  EXPECT_EQ(failure_of([&] { ask("UPDATE events SET status = 200"); }), sql::Error::Kind::failed);

  Event read;
  store.connection().query("SELECT " + std::string(kEventColumns) + " FROM events e", {},
                           [&](const sql::Row& row) { read = read_event(row); });
  const auto fields = [](const Event& e) {
    return std::tie(e.what, e.call, e.status, e.meaning, e.took, e.detail, e.order, e.number, e.at, e.state,
                    e.attempt, e.legacy_id, e.request_id);
  };
  EXPECT_EQ(fields(read), fields(event));
}

TEST_P(Stores, LetOnlyTheFirstWriterOfAVersionWin) {
  Store other = open();
  const Commit first = create(order_of(1, "po-1"));
  EXPECT_EQ(commit(store, first), Outcome::ok);
  EXPECT_EQ(commit(other, create(order_of(2, "po-1"))), Outcome::conflict);

  const Order confirmed = order_of(1, "po-1", State::confirmed);
  const Order compensating = order_of(1, "po-1", State::compensating);
  EXPECT_EQ(commit(other, change(*first.after, {confirmed})), Outcome::ok);
  EXPECT_EQ(commit(store, change(*first.after, {compensating}, {.events = {event_of(compensating, 1)}})),
            Outcome::conflict);
  EXPECT_EQ(load(store, "po-1").orders, std::vector{confirmed});
  EXPECT_EQ(ask("SELECT count(*) FROM events"), "0");
}

TEST_P(Stores, CommitTheWinnersOfABatchBesideItsLosers) {
  commit(store, create(order_of(1, "b")));
  const std::array batch{create(order_of(2, "c")), create(order_of(3, "b")), create(order_of(4, "a"))};
  EXPECT_EQ(store.commit(batch), (Outcomes{Outcome::ok, Outcome::conflict, Outcome::ok}));
  EXPECT_EQ(ask("SELECT id FROM orders ORDER BY id"), "1\n2\n4");
}

TEST_P(Stores, WriteNothingOfABatchThatFails) {
  const Order order = order_of(2, "po-2");
  const std::array batch{create(order_of(1, "po-1")),
                         create(order, {.events = {event_of(order, 1), event_of(order, 1)}})};
  EXPECT_EQ(failure_of([&] { store.commit(batch); }), sql::Error::Kind::conflict);
  EXPECT_EQ(ask("SELECT count(*) FROM fences"), "0");
  EXPECT_EQ(commit(store, batch[0]), Outcome::ok);
}

TEST_P(Stores, LoseNoWriteToRacingWriters) {
  constexpr int kWins = 25;
  commit(store, create(order_of(1, "po-1")));
  const auto count_up = [this] {
    Store own = open();
    for (int wins = 0; wins < kWins;) {
      const Fence fence = load(own, "po-1");
      Order order = fence.orders.at(0);
      ++order.attempts;
      if (commit(own, change(fence, {order})) == Outcome::ok) ++wins;
    }
  };
  std::array writers{std::async(std::launch::async, count_up), std::async(std::launch::async, count_up),
                     std::async(std::launch::async, count_up)};
  for (auto& writer : writers) writer.get();
  EXPECT_EQ(load(store, "po-1").orders.at(0).attempts, 3 * kWins);
}

TEST_P(Stores, BindAKeyOncePerConsumerAcrossFences) {
  const Order first = order_of(1, "po-1");
  const Order second = order_of(2, "po-2");
  Order foreign = order_of(3, "po-3");
  foreign.consumer = {"globex"};
  const std::array batch{create(first, binding_of(first)), create(second, binding_of(second)),
                         create(foreign, binding_of(foreign))};
  EXPECT_EQ(store.commit(batch), (Outcomes{Outcome::ok, Outcome::conflict, Outcome::ok}));
  EXPECT_EQ(commit(store, batch[1]), Outcome::conflict);

  const Load wanted{{"po-2"}, {{first.consumer, Digest{1}}, {first.consumer, Digest{9}}}};
  const std::vector<KeyBinding> bindings = store.load({&wanted, 1}).at(0)->bindings;
  ASSERT_EQ(bindings.size(), 1);
  EXPECT_EQ(bindings[0].payload, Digest{2});
  EXPECT_EQ(bindings[0].order, first.id);
}

TEST_P(Stores, LetOneOfTwoRacingWritersBindAKey) {
  constexpr int kKeys = 30;
  const auto bind_all = [this](OrderId first_id) {
    Store own = open();
    for (unsigned char n = 0; n < kKeys; ++n) {
      const Order order = order_of(first_id + n, std::to_string(first_id + n));
      const Commit binding = create(order, {.bindings = {{order.consumer, Digest{n}, {}, order.id}}});
      EXPECT_EQ(failure_of([&] { commit(own, binding); }).value_or(sql::Error::Kind::conflict),
                sql::Error::Kind::conflict);
    }
  };
  auto rival = std::async(std::launch::async, bind_all, 100);
  bind_all(200);
  rival.get();
  EXPECT_EQ(ask("SELECT count(*) FROM orders"), std::to_string(kKeys));
}

TEST_P(Stores, CountEachConsumersBacklog) {
  const std::array batch{create(queued_order(1, "acme", kNow)), create(queued_order(2, "acme", kNow)),
                         create(queued_order(3, "globex", kNow))};
  store.commit(batch);
  const Load wanted{.fence = {"po-9"}, .backlogs = {{"acme"}, {"initech"}}};
  EXPECT_EQ(store.load({&wanted, 1}).at(0)->backlogs, (std::map<ConsumerId, std::int64_t>{{{"acme"}, 2}}));

  commit(store, change(*batch[0].after, {order_of(1, "po-1", State::confirmed)}));
  commit(store, change(*batch[2].after, {order_of(3, "po-3", State::rejected)}));
  EXPECT_EQ(ask("SELECT consumer || ' ' || orders FROM backlogs"), "acme 1");
}

TEST_P(Stores, SurveyOnlyFencesThatNeedWatching) {
  Order stuck_with_call = order_of(5, "po-5", State::stuck);
  stuck_with_call.progress.open_calls = {{}};
  const std::array batch{create(order_of(1, "po-1")), create(order_of(2, "po-2", State::confirmed)),
                         create(queued_order(3, "acme", kNow)), create(order_of(4, "po-4", State::stuck)),
                         create(stuck_with_call)};
  store.commit(batch);
  EXPECT_EQ(store.survey().at(kDefaultResource).active,
            (std::map<FenceName, Version>{{{"po-1"}, batch[0].after->version},
                                          {{"po-5"}, batch[4].after->version}}));
}

TEST_P(Stores, HandOutDueOrdersOldestFirstInEqualShares) {
  store.commit(std::array{create(queued_order(1, "acme", kNow - 1s)),
                          create(queued_order(2, "acme", kNow - 3s)),
                          create(queued_order(3, "acme", kNow - 2s)), create(queued_order(4, "globex", kNow)),
                          create(queued_order(5, "globex", kNow + 1ms))});
  EXPECT_EQ(due(4), (std::vector<OrderId>{2, 3, 4}));
}

TEST_P(Stores, ReachEveryConsumerWhenThereAreMoreThanTheLimit) {
  store.commit(std::array{create(queued_order(1, "a", kNow)), create(queued_order(2, "B", kNow)),
                          create(queued_order(3, "c", kNow)), create(queued_order(4, "D", kNow))});
  EXPECT_EQ(due(2), (std::vector<OrderId>{2, 4, 1}));
  EXPECT_EQ(due(2), (std::vector<OrderId>{3}));
  EXPECT_EQ(due(2), (std::vector<OrderId>{2, 4, 1}));
}

TEST_P(Stores, ForgetAnOrderWithItsEventsAndKeysAndAtLastItsFence) {
  Order order = order_of(1, "po-1", State::confirmed);
  order.legacy_id = "7";
  Writes writes = binding_of(order);
  writes.events = {event_of(order, 1)};
  const Commit first = create(order, writes);
  commit(store, first);
  const std::string counts =
      "SELECT count(*) FROM fences UNION ALL SELECT count(*) FROM orders "
      "UNION ALL SELECT count(*) FROM events UNION ALL SELECT count(*) FROM bindings "
      "UNION ALL SELECT count(*) FROM filed_keys UNION ALL SELECT count(*) FROM filed_legacy_ids";
  EXPECT_EQ(ask(counts), "1\n1\n1\n1\n1\n1");

  const Commit tombstone = change(*first.after, {order}, {.forgotten = {1}});
  commit(store, tombstone);
  EXPECT_EQ(ask(counts), "1\n1\n0\n0\n0\n1");
  commit(store, change(*tombstone.after, {}, {.forgotten = {1}}));
  EXPECT_EQ(ask(counts), "0\n0\n0\n0\n0\n0");
}

TEST_P(Stores, SealSecretsAndEraseTheRequest) {
  Order order = order_with_everything();
  const Commit first = create(order);
  commit(store, first);
  const std::string stored = ask("SELECT request FROM orders UNION ALL SELECT answer FROM orders");
  EXPECT_GT(stored.size(), 100);
  for (const char* secret : {"swordfish", "card", "receipt"})
    EXPECT_EQ(stored.find(secret), std::string::npos);

  order.envelope = nullptr;
  order.body = nullptr;
  commit(store, change(*first.after, {order}));
  EXPECT_EQ(ask("SELECT count(request) || ' ' || count(answer) FROM orders"), "0 1");
}

TEST_P(Stores, ReportAnAnswerMovedToAnotherOrderAndLoadTheRest) {
  const Order order = order_with_everything();
  store.commit(std::array{create(order), create(order_of(1, "po-1"))});
  ask("UPDATE orders SET answer = (SELECT answer FROM orders WHERE id > 1) WHERE id = 1");

  std::string damage;
  const auto loaded = store.load(std::array{Load{{"po-1"}}, Load{{order.reference.text}}}, &damage);
  EXPECT_FALSE(loaded.at(0));
  EXPECT_EQ(loaded.at(1)->fence.orders.size(), 1);
  EXPECT_EQ(damage, "the sealed answer of order 1 is damaged");
}

TEST_P(Stores, TellEveryLoadThatAnImportIsAwaited) {
  const std::array loads{Load{{"po-1"}}};
  EXPECT_FALSE(store.load(loads).at(0)->awaits_import);
  await_import(store.connection(), kDefaultResource);
  EXPECT_TRUE(store.load(loads).at(0)->awaits_import);
}

TEST_P(Stores, OfferAsControlsTheOrdersThatWereConfirmedLastInThePastDay) {
  const WallTime now = wall_clock();
  const auto add = [&](OrderId id, const std::string& consumer, State state, Duration age, Duration idle) {
    Order order = order_of(id, std::to_string(id), state);
    order.consumer = {consumer};
    order.updated_at = now - idle;
    order.progress.route = "route";
    order.answer = std::make_shared<Response>();
    Event event = event_of(order, 1);
    event.at = now - age;
    commit(store, create(order, {.events = {event}}));
  };
  add(1, "acme", State::confirmed, 1min, 1min);
  add(2, "acme", State::confirmed, 23h, 23h);
  add(3, "acme", State::confirmed, 25h, 25h);
  add(4, "acme", State::confirmed, 25h, 1s);
  add(5, "acme", State::rejected, 1s, 1s);
  for (OrderId id = 100; id < 170; ++id) add(id, "globex", State::confirmed, id * 1s, id * 1s);

  const Load wanted{.fence = {"po-1"}, .controls = {{"acme"}, {"globex"}, {"initech"}}};
  const auto controls = store.load({&wanted, 1}).at(0)->latest_confirmed;
  const std::vector<Order>& of_acme = controls.at({"acme"});
  ASSERT_EQ(of_acme.size(), 2);
  EXPECT_EQ(std::tie(of_acme[0].id, of_acme[1].id), std::tuple(1, 2));
  EXPECT_EQ(of_acme[0].progress.route, "route");
  EXPECT_FALSE(of_acme[0].answer);
  EXPECT_EQ(controls.at({"globex"}).size(), 64);
  EXPECT_EQ(controls.at({"globex"}).back().id, 163);
  EXPECT_TRUE(controls.at({"initech"}).empty());
}

TEST_P(Stores, TakeLargeBatchesAndLargeBodies) {
  std::vector<Commit> batch;
  for (OrderId id = 1; id <= 5000; ++id) batch.push_back(create(queued_order(id, "acme", kNow)));
  Order large = order_with_everything();
  large.body = std::make_shared<std::string>(10U << 20U, 'x');
  batch.push_back(create(large));

  EXPECT_EQ(store.commit(batch), Outcomes(batch.size(), Outcome::ok));
  EXPECT_TRUE(*load(store, large.reference.text).orders.at(0).body == *large.body);
}

}  // namespace
}  // namespace order_proxy::db

#include "stage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <deque>
#include <list>

#include "core/coordinator/coordinator.hpp"
#include "core/protocol/reference.hpp"
#include "db/drivers/sqlite.hpp"
#include "db/ledger/credentials.hpp"
#include "db/ledger/store.hpp"
#include "db/migrations/schema.hpp"
#include "outbound/legacy/classifier.hpp"

namespace order_proxy::test {
namespace {

db::Store store_in_memory() {
  auto connection = sql::open_sqlite(":memory:", sql::Access::write);
  db::migrate(*connection);
  return {std::move(connection), db::Keys::generate()};
}

std::string spell(const Reply& reply) {
  return std::visit(Match{
                        [](const Problem& problem) { return std::string(name_of(problem.code)); },
                        [](const Forwarded& forwarded) {
                          return fmt::format("{}{}", forwarded.response->status,
                                             forwarded.replayed ? " replayed" : "");
                        },
                        [](const Standing& standing) {
                          return fmt::format("{} {}", standing.accepted ? 202 : 200, name_of(standing.state));
                        },
                        [](Gone) { return std::string("204"); },
                    },
                    reply);
}

}  // namespace

class Stage::World final : public Clock, public Ledger, public Legacy, public Observer {
 public:
  struct LiveCall {
    Verb verb;
    Call call;
    Instant started;
    Alarm timeout;
    std::function<void(CallResult)> done;
  };

  Coordinator::Settings settings;
  db::Store store = store_in_memory();
  Classifier classifier{Dialect{}};
  protocol::Ids ids{7};
  std::map<Alarm, std::function<void()>> alarms;
  std::list<LiveCall> calls;
  std::optional<std::deque<std::function<void()>>> stalled;
  Outcome forced_outcome = Outcome::ok;
  bool commits_are_written = true;
  bool loads_fail = false;
  int epoch = 0;
  std::vector<protocol::RequestPtr> requests;
  std::vector<std::string> transcript;
  Call last_call;
  Reply last_reply;
  MemoryAccount memory{*this, 256U << 20U};
  std::optional<Coordinator> coordinator;

  void start() {
    coordinator.reset();
    alarms.clear();
    calls.clear();
    coordinator.emplace(settings, *this, memory, *this, *this, *this, ids.entropy());
  }

  std::string run(Duration time) {
    const Instant end = now_ + time;
    while (!alarms.empty() && alarms.begin()->first.first <= end) {
      const auto alarm = alarms.extract(alarms.begin());
      now_ = std::max(now_, alarm.key().first);
      alarm.mapped()();
    }
    now_ = end;
    return fmt::to_string(fmt::join(std::exchange(transcript, {}), ", "));
  }

  std::string submit(Request::Kind kind, const Ask& ask) {
    Envelope envelope{.query = ask.query, .client_keys = {{"Authorization", ask.credential}}};
    Request made{.kind = kind,
                 .consumer = {ask.consumer},
                 .reference = {ask.reference},
                 .payload = plain_digest(ask.reference + ask.payload),
                 .key = ask.key.empty() ? std::nullopt : std::optional(plain_digest(ask.key)),
                 .async = ask.async,
                 .wait = ask.wait,
                 .deadline = now_ + settings.policy.deadline,
                 .body = std::make_shared<const std::string>(ask.payload)};
    if (!ask.scope.empty()) {
      made.grant = plain_digest(ask.scope + " " + ask.account);
      made.account = plain_digest(ask.account);
      made.token_expires_at = wall() + 1min;
    }
    if (!ask.account.empty()) envelope.client_keys.push_back({"X-Api-Key", ask.account});
    made.envelope = std::make_shared<const Envelope>(std::move(envelope));
    const auto request = requests.emplace_back(std::make_shared<const Request>(std::move(made)));
    coordinator->submit(request, [this, number = requests.size()](const Reply& reply) {
      transcript.push_back(fmt::format("#{} gets {}", number, spell(reply)));
      last_reply = reply;
    });
    if (ask.half_closes) coordinator->hang_up(request);
    return run({});
  }

  std::string end_oldest(std::string_view verb, CallResult result) {
    const auto live = std::ranges::find(calls, named<Verb>(verb), &LiveCall::verb);
    if (live == calls.end()) return fmt::format("(no {} is open)", verb);
    end(live, std::move(result));
    return run({});
  }

  Instant now() const override { return now_; }
  WallTime wall() const override { return began_ + std::chrono::floor<Duration>(now_.time_since_epoch()); }
  Alarm set(Instant when, std::function<void()> ring) override {
    return alarms.emplace(Alarm{when, ++alarms_set_}, std::move(ring)).first->first;
  }
  void cancel(Alarm alarm) override { alarms.erase(alarm); }

  Loaded read(const Load& load) { return *store.load({&load, 1}).front(); }
  void load(Load load, std::function<void(std::optional<Loaded>)> done) override {
    set(now_, [=, this] { done(loads_fail ? std::nullopt : std::optional(read(load))); });
  }
  void commit(Commit commit, std::function<void(Outcome)> done) override {
    const auto write = [=, this] {
      const Outcome outcome = commits_are_written ? store.commit({&commit, 1}).front() : Outcome::failed;
      done(forced_outcome == Outcome::ok ? outcome : forced_outcome);
    };
    if (stalled) return stalled->push_back(write);
    set(now_, write);
  }
  void survey(std::function<void(std::optional<Survey>)> done) override {
    set(now_, [=, this] { done(store.survey().at(kDefaultResource)); });
  }
  WallTime time() const override { return wall(); }
  void due(WallTime time, std::size_t limit,
           std::function<void(std::optional<std::vector<DueOrder>>)> done) override {
    set(now_, [=, this] { done(store.due(kDefaultResource, time, limit)); });
  }
  void share_credentials(NewestCredentials offers,
                         std::function<void(std::optional<CredentialNews>)> done) override {
    set(now_, [=, this] {
      done(db::share_credentials(store.connection(), store.keys(), kDefaultResource, offers));
    });
  }

  void call(Call call, std::function<void(CallResult)> done) override {
    transcript.push_back(fmt::format("{}{}{}", name_of(call.verb), call.at_delete_url ? " at delete URL" : "",
                                     call.as_service ? " as service" : ""));
    const auto live = calls.insert(calls.end(), {call.verb, call, now_, {}, std::move(done)});
    live->timeout =
        set(now_ + call.timeout, [this, live] { end(live, {.fate = CallResult::Fate::unanswered}); });
    last_call = std::move(call);
  }

  void recorded(const Order& /*order*/, const Event& event) override {
    if (event.changed_state) transcript.emplace_back(name_of(event.state));
  }

 private:
  void end(std::list<LiveCall>::iterator live, CallResult result) {
    result.started = live->started;
    result.ended = now_;
    cancel(live->timeout);
    live->done(classifier.classify(live->call, std::move(result)));
    calls.erase(live);
  }

  Instant now_;
  WallTime began_ = wall_clock();  // The store picks controls by the real clock.
  std::uint64_t alarms_set_ = 0;
};

Stage::Stage(const Policy& policy, int max_in_flight) : world_(std::make_unique<World>()) {
  world_->settings = {policy, {.max_in_flight = max_in_flight}};
  world_->start();
}

Stage::~Stage() = default;

std::string Stage::place(const Ask& ask) {
  return world_->submit(Request::Kind::place, ask);
}
std::string Stage::status(const Ask& ask) {
  return world_->submit(Request::Kind::status, ask);
}
std::string Stage::cancel(const Ask& ask) {
  return world_->submit(Request::Kind::cancel, ask);
}
std::string Stage::hang_up(int request) {
  world_->coordinator->hang_up(world_->requests.at(request - 1));
  return pass({});
}

std::string Stage::answer(std::string_view verb, int status, const std::string& id, Duration retry_after) {
  const std::string& reference = world_->last_call.reference.text;
  const std::string record =
      fmt::format(R"({{{}"orderRef":"{}"}})", id.empty() ? "" : R"("id":")" + id + "\",", reference);
  return say(verb, {status, {{"Set-Cookie", "a=b"}}, record}, retry_after);
}
std::string Stage::say(std::string_view verb, Response response, Duration retry_after) {
  return world_->end_oldest(verb, {.fate = CallResult::Fate::answered,
                                   .response = std::make_shared<const Response>(std::move(response)),
                                   .retry_after = retry_after});
}
std::string Stage::lose(std::string_view verb) {
  return world_->end_oldest(verb, {.fate = CallResult::Fate::unanswered});
}
std::string Stage::refuse_connection(std::string_view verb) {
  return world_->end_oldest(verb, {.fate = CallResult::Fate::unsent});
}

std::string Stage::pass(Duration time) {
  return world_->run(time);
}

std::string Stage::restart(std::optional<Policy> policy) {
  if (policy) world_->settings.policy = *policy;
  world_->start();
  return pass({});
}

void Stage::reload(const Policy& policy) {
  world_->settings.policy = policy;
  world_->coordinator->configure(world_->settings);
}

std::string Stage::drain() {
  world_->coordinator->drain([this] { world_->transcript.emplace_back("drained"); });
  return pass({});
}

std::string Stage::amend(const protocol::Amendment& amendment) {
  const Load load{.fence = protocol::fence_of({Ask{}.reference})};
  const auto before = std::make_shared<const Fence>(world_->store.load({&load, 1}).front()->fence);
  auto amended = protocol::amend(world_->read(load), amendment, wall(), world_->ids.orders(wall(), 1));
  if (const auto* refusal = std::get_if<protocol::Refusal>(&amended)) return "refused: " + refusal->reason;

  auto& step = std::get<protocol::Step>(amended);
  if (!step.changes_fence()) return "";
  for (const Event& event : step.writes.events) world_->recorded({}, event);
  step.fence.version = world_->ids.version();
  const Commit commit{before, std::make_shared<const Fence>(step.fence), step.writes, world_->epoch};
  EXPECT_EQ(world_->store.commit({&commit, 1}).front(), Outcome::ok);
  return pass(2s);
}

std::string Stage::resolve(protocol::Resolve::Verdict verdict, const std::string& legacy_id) {
  return amend(protocol::Resolve{order().id, verdict, legacy_id, "looked at the legacy"});
}

void Stage::search_from_now_on() {
  Dialect dialect;
  dialect.lookup_items = JsonPointer::parse("/data");
  world_->classifier = Classifier{dialect};
}

void Stage::await_import() {
  db::await_import(world_->store.connection(), kDefaultResource);
}

std::string Stage::lose_history() {
  db::write_fact(world_->store.connection(), db::fact::kBrokenAt,
                 std::to_string(wall().time_since_epoch().count()));
  db::write_fact(world_->store.connection(), db::fact::kBrokenEpoch, std::to_string(world_->epoch + 1));
  return doubt_history();
}

std::string Stage::doubt_history() {
  const std::string epoch = std::to_string(++world_->epoch);
  for (const auto fact : {db::fact::kEpoch, db::fact::kWholeSince})
    db::write_fact(world_->store.connection(), fact, epoch);
  return restart();
}

std::string Stage::pause(bool is_paused) {
  world_->store.connection().query("UPDATE resources SET pause = $1",
                                   {sql::blob_or_null(is_paused ? "{}" : "")});
  return pass(2s);
}

void Stage::stall() {
  world_->stalled.emplace();
}

std::string Stage::resume() {
  for (auto& write : *world_->stalled) world_->set(world_->now(), std::move(write));
  world_->stalled.reset();
  return pass({});
}

void Stage::commits_end(Outcome outcome, bool are_written) {
  world_->forced_outcome = outcome;
  world_->commits_are_written = are_written;
}

void Stage::loads_fail(bool do_fail) {
  world_->loads_fail = do_fail;
}

std::size_t Stage::runners() const {
  return world_->coordinator->vitals().fences;
}

Order Stage::order(const Ask& ask) {
  const Load load{.fence = protocol::fence_of({ask.reference})};
  const Fence fence = world_->store.load({&load, 1}).front()->fence;
  for (const Order& order : fence.orders) {
    if (order.consumer.text == ask.consumer && order.reference.text == ask.reference) return order;
  }
  throw std::runtime_error("the ledger has no such order");
}

int Stage::stored_credentials() {
  int count = 0;
  world_->store.connection().query("SELECT 1 FROM credentials", {},
                                   [&](const sql::Row& /*row*/) { ++count; });
  return count;
}

const Call& Stage::last_call() const {
  return world_->last_call;
}
const Reply& Stage::last_reply() const {
  return world_->last_reply;
}
WallTime Stage::wall() const {
  return world_->wall();
}

}  // namespace order_proxy::test

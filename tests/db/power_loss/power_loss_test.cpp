// The real coordinator, ledger thread and store place orders on a disk that loses power at every call to the
// legacy, every answer to a consumer and every sync. What was done by then must be in the ledger that is
// left.
#include <gtest/gtest.h>

#include <set>

#include "core/coordinator/coordinator.hpp"
#include "db/ledger/open.hpp"
#include "db/ledger/resource_ledgers.hpp"
#include "disk.hpp"
#include "net/loop/event_loop.hpp"
#include "support/files.hpp"

namespace order_proxy::test {
namespace {

constexpr int kOrders = 24;
constexpr int kAtOnce = 4;

/// What the legacy or a consumer has seen, spelt as the audit trail would: "7 POST", "7 confirmed".
using Deed = std::string;

struct Cut {
  std::size_t deeds = 0;  ///< How many had been done.
  Disk::Image image;
};

struct Record {
  std::vector<Deed> deeds;
  std::vector<Cut> cuts;
};

db::Store open_ledger(const TempFolder& folder) {
  return db::open_store({folder / "orders.db", Secret(std::string(32, 'k'))}, db::IfMissing::create);
}

/// Of every four orders one is confirmed, one rejected, one fails and is purged, and one is accepted with
/// 202.
class Shift final : public Legacy {
 public:
  explicit Shift(const std::string& pragmas)
      : ledger_(
            prepared_store(pragmas), [this](std::function<void()> work) { loop_.run_soon(std::move(work)); },
            observer_),
        coordinator_({.policy = {.deadline = std::chrono::minutes{1}}}, loop_, memory_,
                     ledgers_.of(kDefaultResource), *this, observer_, 1) {}

  Record work() {
    for (int n = 0; n < kAtOnce; ++n) place_next();
    loop_.run();
    const std::lock_guard lock(mutex_);
    return record_;
  }

  void call(Call call, std::function<void(CallResult)> done) override {
    do_deed(call.reference.text + " " + std::string(name_of(call.verb)));
    constexpr std::array kPostResults = {std::pair{201, Meaning::created}, std::pair{422, Meaning::rejected},
                                         std::pair{500, Meaning::failed}, std::pair{201, Meaning::created}};
    const auto [status, meaning] = call.verb == Verb::remove
                                       ? std::pair{204, Meaning::deleted}
                                       : kPostResults.at(std::stoi(call.reference.text) % 4);
    const auto response = std::make_shared<const Response>(Response{status});
    const CallResult result{.fate = CallResult::Fate::answered,
                            .response = response,
                            .started = loop_.now(),
                            .ended = loop_.now(),
                            .meaning = meaning,
                            .answer = response};
    loop_.run_soon([done = std::move(done), result] { done(result); });
  }

 private:
  db::Store prepared_store(const std::string& pragmas) {
    db::Store store = open_ledger(folder_);
    store.start_tending(
        {folder_ / "orders.db", std::chrono::hours{1}, true, [](const protocol::Gap&, int) {}});
    // This write is not synced, and must leave syncing on for the orders.
    db::record_requests(store,
                        {{.consumer = {"acme"}, .reference = {"refused"}, .cause = "invalid-request"}});
    // Small, so that the power also fails during checkpoints, and while the log is being reused.
    store.connection().run_script("PRAGMA wal_autocheckpoint = 40;" + pragmas);
    disk_.before_sync = [this] {
      const std::lock_guard lock(mutex_);
      for (const double survival : {0.5, 0.99}) {
        record_.cuts.push_back({record_.deeds.size(), disk_.after_power_loss(survival)});
      }
    };
    return store;
  }

  void do_deed(Deed deed) {
    const std::lock_guard lock(mutex_);
    record_.deeds.push_back(std::move(deed));
    record_.cuts.push_back({record_.deeds.size(), disk_.after_power_loss(0)});
  }

  void place_next() {
    const int number = placed_++;
    const auto request =
        std::make_shared<const Request>(Request{.consumer = {"acme"},
                                                .reference = {std::to_string(number)},
                                                .async = number % 4 == 3,
                                                .deadline = loop_.now() + std::chrono::minutes{1},
                                                .envelope = std::make_shared<const Envelope>(),
                                                .body = std::make_shared<const std::string>("{}")});
    coordinator_.submit(request, [this, number](const Reply& reply) {
      const auto* answer = std::get_if<Forwarded>(&reply);
      const State told = answer != nullptr
                             ? (answer->response->status == 201 ? State::confirmed : State::rejected)
                         : std::holds_alternative<Standing>(reply) ? State::queued
                                                                   : State::compensating;
      do_deed(std::to_string(number) + " " + std::string(name_of(told)));
      loop_.run_soon([this] { go_on(); });
    });
  }

  void go_on() {
    if (placed_ < kOrders) place_next();
    if (++answered_ == kOrders) coordinator_.drain([this] { loop_.stop(); });
  }

  std::mutex mutex_;
  Record record_;
  TempFolder folder_;
  Disk disk_;
  EventLoop loop_;
  Observer observer_;
  db::LedgerThread ledger_;
  db::ResourceLedgers ledgers_{ledger_, {kDefaultResource}};
  MemoryAccount memory_{loop_, 256U << 20U};
  Coordinator coordinator_;
  int placed_ = 0;
  int answered_ = 0;
};

std::set<Deed> deeds_in(const Disk::Image& image) {
  const TempFolder folder;
  for (const auto& [name, content] : image) folder.write(name, content);
  db::Store store = open_ledger(folder);
  store.connection().query("PRAGMA integrity_check", {},
                           [](const sql::Row& row) { EXPECT_EQ(row.text(0), "ok"); });

  std::set<Deed> deeds;
  store.connection().query(
      "SELECT o.reference || ' ' || CASE e.what WHEN 'sent' THEN e.call ELSE e.state END "
      "FROM orders o JOIN events e ON e.order_id = o.id",
      {}, [&](const sql::Row& row) { deeds.insert(row.text(0)); });
  return deeds;
}

/// The first deed that a power loss made the ledger forget, if there is one.
std::optional<Deed> first_forgotten(const Record& record) {
  for (const Cut& cut : record.cuts) {
    const std::set<Deed> remembered = deeds_in(cut.image);
    for (const Deed& deed : std::span(record.deeds).first(cut.deeds)) {
      if (!remembered.contains(deed)) return deed;
    }
  }
  return std::nullopt;
}

TEST(PowerLoss, ForgetsNoCallThatLeftAndNoOutcomeThatWasTold) {
  const Record record = Shift("").work();
  for (const char* deed : {"0 POST", "0 confirmed", "1 rejected", "2 DELETE", "3 queued"}) {
    EXPECT_EQ(std::ranges::count(record.deeds, deed), 1) << deed;
  }
  EXPECT_EQ(first_forgotten(record), std::nullopt);
}

// NORMAL is what most guides advise for a write-ahead log. It syncs only at checkpoints.
TEST(PowerLoss, WouldForgetWithFewerSyncs) {
  EXPECT_NE(first_forgotten(Shift("PRAGMA synchronous = NORMAL").work()), std::nullopt);
  EXPECT_NE(first_forgotten(Shift("PRAGMA synchronous = OFF").work()), std::nullopt);
}

}  // namespace
}  // namespace order_proxy::test

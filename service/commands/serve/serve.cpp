#include "commands/serve/serve.hpp"

#include <csignal>
#include <random>

#include "api/admin/admin_port.hpp"
#include "api/consumer/intake.hpp"
#include "commands/cli/settings_flags.hpp"
#include "commands/serve/observers.hpp"
#include "commands/serve/startup_checks.hpp"
#include "commands/serve/wiring.hpp"
#include "db/ledger/ledger_thread.hpp"
#include "db/ledger/names.hpp"
#include "db/ledger/open.hpp"
#include "ops/logging/log.hpp"
#include "ops/logging/log_observer.hpp"
#include "ops/maintenance/request_recorder.hpp"
#include "ops/maintenance/retention.hpp"

namespace order_proxy {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLedgerTimeLimit = 10s;

std::uint64_t random_seed() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

/// The running service. Its members are built in the order in which they depend on one another.
class Service {
 public:
  Service(Written flags, Settings settings) : flags_(std::move(flags)), settings_(std::move(settings)) {
    observers_.add(log_observer_);
    observers_.add(webhooks_);
    observers_.add(metrics_);
    observers_.add(recorder_);
    intake_.set_deadline(settings_.policy.deadline);
    loop_.on_signals({SIGTERM, SIGINT, SIGHUP},
                     [this](int signal) { signal == SIGHUP ? reload() : drain(); });
  }

  void run() {
    log::info("started",
              {{"listen", Address{settings_.listen.host, server_.port()}.text()},
               {"admin_listen", Address{settings_.admin_listen.host, admin_.port()}.text()},
               {"max_connections", static_cast<std::int64_t>(server_settings(settings_).max_connections)}});
    loop_.run();
    log::info("stopped", {{"unheard_calls",
                           coordinator_.vitals().posts_in_flight + coordinator_.vitals().deletes_in_flight}});
  }

 private:
  db::Store open_ledger() {
    db::upgrade(location_, lock_,
                [](std::int64_t format) { log::info("upgrading_ledger", {{"from_format", format}}); });
    db::Store store = db::open_store(location_, db::IfMissing::create);
    const Duration wait = take_over(store, settings_);
    settings_.policy.no_posts_before = loop_.now() + wait;
    consumer_names_ = db::read_consumer_names(store.connection());
    return store;
  }

  [[nodiscard]] std::string_view obstacle_to_readiness() const {
    if (draining_) return "the proxy is shutting down";
    if (loop_.now() < settings_.policy.no_posts_before)
      return "the ledger was restored less than --settle ago";
    return ledger_.is_healthy() ? "" : "the ledger cannot be written";
  }

  /// What one commit made durable is logged in one go.
  void run_for_ledger(std::function<void()> work) {
    loop_.run_soon([work = std::move(work)] {
      const log::Batch batch;
      work();
    });
  }

  [[nodiscard]] Vitals vitals() const {
    return {coordinator_.vitals(), settings_.policy, ledger_.is_healthy()};
  }

  void reload() {
    try {
      Settings fresh = load_settings(flags_);
      check_reloadable(settings_, fresh);
      fresh.policy.no_posts_before = settings_.policy.no_posts_before;
      settings_ = std::move(fresh);
    } catch (const std::exception& error) {
      return log::error("reload_failed", {{"detail", std::string(error.what()) + "; nothing has changed"}});
    }
    legacy_.configure(settings_);
    coordinator_.configure(coordinator_settings(settings_));
    intake_.set_deadline(settings_.policy.deadline);
    server_.configure(server_settings(settings_));
    webhooks_.configure(webhook_settings(settings_));
    retention_.configure(settings_.retention);
    if (tokens_) tokens_->refresh_keys();
    log::info("reloaded");
  }

  /// A second signal ends the wait. That is safe, as any crash is.
  void drain() {
    if (std::exchange(draining_, true)) return loop_.stop();
    log::info("draining");
    server_.drain();
    drain_timer_.after(settings_.drain, [this] { loop_.stop(); });
    coordinator_.drain([this] { stop_once_written(); });
  }

  void stop_once_written() {
    if (!server_.is_writing()) return loop_.stop();
    write_timer_.after(10ms, [this] { stop_once_written(); });
  }

  Written flags_;
  Settings settings_;
  admin::Access admin_access_{settings_.admin_listen.host};
  bool draining_ = false;
  db::ConsumerNames consumer_names_;

  EventLoop loop_;
  std::unique_ptr<TokenVerifier> tokens_ = token_verifier(loop_, settings_);
  LogObserver log_observer_;
  Metrics metrics_;
  Observers observers_;
  db::Location location_ = db::locate(settings_.ledger, kLedgerTimeLimit);
  db::ServiceLock lock_{location_};
  db::LedgerThread ledger_{
      open_ledger(), [this](std::function<void()> work) { run_for_ledger(std::move(work)); }, observers_};
  Webhooks webhooks_{location_, webhook_settings(settings_)};
  RequestRecorder recorder_{db::open_store(location_, db::IfMissing::refuse)};
  Retention retention_{db::open_store(location_, db::IfMissing::refuse), settings_.retention};
  HttpLegacy legacy_{loop_, settings_};
  Coordinator coordinator_{
      coordinator_settings(settings_), loop_, ledger_, legacy_, observers_, random_seed()};
  Intake intake_{loop_,         coordinator_,
                 observers_,    recognition(settings_, ledger_.keys(), consumer_names_),
                 tokens_.get(), [this] { return obstacle_to_readiness(); }};
  HttpServer server_{loop_, settings_.listen.host, settings_.listen.port, server_settings(settings_),
                     intake_};
  AdminPort admin_{settings_.admin_listen.text(),
                   admin_access_,
                   {location_, metrics_, loop_, [this] { return vitals(); }, [this] { return settings_; }}};
  Timer drain_timer_{loop_};
  Timer write_timer_{loop_};
};

}  // namespace

void add_serve_command(Command& program) {
  Command serve = program.add("serve", "Take orders, and place them safely at the legacy");
  serve.runs([given = add_settings_flags(serve)] {
    // A peer that hangs up and a file that cannot grow are errors to handle, not reasons to die.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    const Written flags = given();
    const Settings settings = load_settings(flags);
    try {
      Service(flags, settings).run();
    } catch (const sql::Error& error) {
      throw db::failure_to_open(db::locate(settings.ledger), error);
    }
    return 0;
  });
}

}  // namespace order_proxy

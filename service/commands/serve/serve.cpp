#include "commands/serve/serve.hpp"

#include <csignal>
#include <random>
#include <ranges>

#include "api/admin/admin_port.hpp"
#include "api/consumer/intake.hpp"
#include "commands/cli/settings_flags.hpp"
#include "commands/serve/observers.hpp"
#include "commands/serve/startup_checks.hpp"
#include "commands/serve/wiring.hpp"
#include "db/ledger/ledger_thread.hpp"
#include "db/ledger/names.hpp"
#include "db/ledger/open.hpp"
#include "db/ledger/resource_ledgers.hpp"
#include "ops/logging/log.hpp"
#include "ops/logging/log_observer.hpp"
#include "ops/maintenance/legacy_monitor.hpp"
#include "ops/maintenance/request_recorder.hpp"
#include "ops/maintenance/retention.hpp"
#include "outbound/legacy/http_legacy.hpp"
#include "outbound/webhooks/webhooks.hpp"

namespace order_proxy {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLedgerTimeLimit = 10s;

std::uint64_t random_seed() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

/// What each resource has to itself.
struct ResourceParts {
  /// What all resources share.
  struct Shared {
    EventLoop& loop;
    MemoryAccount& memory;
    db::ResourceLedgers& ledgers;
    db::Writer& writer;
    Observer& observer;
  };

  ResourceParts(const Config& config, const Resource& resource, Instant first_post, const Shared& shared)
      : no_posts_before(first_post),
        legacy(shared.loop, config, resource, &shared.memory),
        monitor(shared.loop, legacy, shared.writer, resource.name, resource.policy),
        coordinator(coordinator_settings(config, resource, no_posts_before), shared.loop, shared.memory,
                    shared.ledgers.of(resource.name), monitor, shared.observer, random_seed()) {}

  void configure(const Config& config, const Resource& resource) {
    legacy.configure(config, resource);
    monitor.configure(resource.policy);
    coordinator.configure(coordinator_settings(config, resource, no_posts_before));
  }

  Instant no_posts_before;
  HttpLegacy legacy;
  LegacyMonitor monitor;
  Coordinator coordinator;
};

std::map<ResourceName, Url> legacies_of(const Config& config) {
  std::map<ResourceName, Url> legacies;
  for (const Resource& resource : config.resources) legacies.emplace(resource.name, resource.legacy_url);
  return legacies;
}

/// The running service. Its members are built in the order in which they depend on one another.
class Service {
 public:
  Service(Written flags, SharedConfig config) : flags_(std::move(flags)), config_(std::move(config)) {
    observers_.add(log_observer_);
    observers_.add(webhooks_);
    observers_.add(metrics_);
    observers_.add(recorder_);
    loop_.on_signals({SIGTERM, SIGINT, SIGHUP},
                     [this](int signal) { signal == SIGHUP ? reload() : drain(); });
  }

  void run() {
    log::info("started",
              {{"listen", Address{config_->listen.host, server_.port()}.text()},
               {"admin_listen", Address{config_->admin_listen.host, admin_.port()}.text()},
               {"max_connections", static_cast<std::int64_t>(server_settings(*config_).max_connections)}});
    loop_.run();
    int unheard_calls = 0;
    for (const auto& [name, one] : vitals().resources)
      unheard_calls += one.coordinator.posts_in_flight + one.coordinator.deletes_in_flight;
    log::info("stopped", {{"unheard_calls", unheard_calls}});
  }

 private:
  db::Store open_ledger() {
    db::upgrade(location_, lock_, [](std::int64_t format, std::string_view step) {
      log::info("upgrading_ledger", {{"from_format", format}, {"step", step}});
    });
    db::Store store = db::open_store(location_, db::IfMissing::create);
    waits_after_restore_ = take_over(store, *config_);
    consumer_names_ = db::read_consumer_names(store.connection());
    return store;
  }

  [[nodiscard]] std::vector<ResourceName> resource_names() const {
    const auto names = config_->resources | std::views::transform(&Resource::name);
    return {names.begin(), names.end()};
  }

  std::map<ResourceName, ResourceParts> start_resources() {
    std::map<ResourceName, ResourceParts> parts;
    for (const Resource& resource : config_->resources) {
      parts.try_emplace(resource.name, *config_, resource,
                        loop_.now() + waits_after_restore_.at(resource.name),
                        ResourceParts::Shared{loop_, memory_, ledgers_, ledger_, observers_});
    }
    return parts;
  }

  Recognition recognition() {
    return {.config = config_,
            .names = consumer_names_,
            .secret_digest = [keys = ledger_.keys()](std::string_view bytes) { return keys.digest(bytes); },
            .has_orders = std::bind_front(&db::LedgerThread::has_orders, &ledger_)};
  }

  [[nodiscard]] std::string_view obstacle_to_readiness() const {
    if (draining_) return "the proxy is shutting down";
    const auto is_waiting = [this](const auto& entry) { return loop_.now() < entry.second.no_posts_before; };
    if (std::ranges::all_of(resources_, is_waiting)) return "the ledger was restored less than --settle ago";
    if (tokens_ && !tokens_->source().has_keys()) return "the keys in --jwt-keys have not been loaded yet";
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
    Vitals vitals{{}, ledger_.is_healthy(), tokens_ ? tokens_->source().failure() : ""};
    for (const Resource& resource : config_->resources)
      vitals.resources[resource.name] = {resources_.at(resource.name).coordinator.vitals(), resource.policy};
    return vitals;
  }

  void reload() {
    try {
      auto fresh = std::make_shared<const Config>(parse_config(read_sources(flags_)));
      check_reloadable(*config_, *fresh);
      config_ = std::move(fresh);
    } catch (const std::exception& error) {
      return log::error("reload_failed", {{"detail", std::string(error.what()) + "; nothing has changed"}});
    }
    memory_.resize(config_->max_buffered);
    intake_.configure(config_);
    for (const Resource& resource : config_->resources)
      resources_.at(resource.name).configure(*config_, resource);
    server_.configure(server_settings(*config_));
    webhooks_.configure(config_);
    retention_.configure(config_->retention);
    if (tokens_) tokens_->configure(*config_);
    log::info("reloaded");
  }

  /// A second signal ends the wait. That is safe, as any crash is.
  void drain() {
    if (std::exchange(draining_, true)) return loop_.stop();
    log::info("draining");
    server_.drain();
    drain_timer_.after(config_->drain, [this] { loop_.stop(); });
    for (auto& [name, parts] : resources_) {
      parts.coordinator.drain([this] {
        if (++drained_ == resources_.size()) stop_once_written();
      });
    }
  }

  void stop_once_written() {
    if (!server_.is_writing()) return loop_.stop();
    write_timer_.after(10ms, [this] { stop_once_written(); });
  }

  Written flags_;
  SharedConfig config_;
  std::map<ResourceName, Duration> waits_after_restore_;
  admin::Access admin_access_{config_->admin_listen.host};
  bool draining_ = false;
  std::size_t drained_ = 0;  ///< Resources.
  db::ConsumerNames consumer_names_;

  EventLoop loop_;
  MemoryAccount memory_{loop_, config_->max_buffered};
  std::unique_ptr<TokenVerifier> tokens_ =
      config_->jwt_keys.empty() ? nullptr : std::make_unique<TokenVerifier>(loop_, config_);
  LogObserver log_observer_;
  Observers observers_;
  db::Location location_ =
      db::fit_to_serve(db::locate(config_->ledger, {kLedgerTimeLimit, config_->durable_storage}));
  db::ServiceLock lock_{location_};
  db::LedgerThread ledger_{
      open_ledger(), [this](std::function<void()> work) { run_for_ledger(std::move(work)); }, observers_};
  Metrics metrics_{db::ledger_id(ledger_.keys()), legacies_of(*config_)};
  Webhooks webhooks_{ledger_, config_};
  RequestRecorder recorder_{loop_, ledger_, ledger_.keys()};
  Retention retention_{location_, ledger_, config_->retention};
  db::ResourceLedgers ledgers_{ledger_, resource_names()};
  std::map<ResourceName, ResourceParts> resources_ = start_resources();
  Intake intake_{loop_,
                 [this](const ResourceName& name) -> Coordinator& { return resources_.at(name).coordinator; },
                 observers_,
                 recognition(),
                 tokens_.get(),
                 [this] { return obstacle_to_readiness(); }};
  HttpServer server_{loop_,  memory_, config_->listen.host, config_->listen.port, server_settings(*config_),
                     intake_};
  AdminPort admin_{
      config_->admin_listen.text(),
      admin_access_,
      {location_, ledger_, metrics_, loop_, [this] { return vitals(); }, [this] { return config_; }}};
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
    const auto config = std::make_shared<const Config>(parse_config(read_sources(flags)));
    try {
      Service(flags, config).run();
    } catch (const sql::Error& error) {
      throw db::failure_to_open(db::locate(config->ledger), error);
    }
    return 0;
  });
}

}  // namespace order_proxy

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "core/coordinator/credential_keeper.hpp"
#include "core/coordinator/dispatcher.hpp"
#include "core/coordinator/fence_runner.hpp"

namespace order_proxy {

/// Serves one resource. Keeps a runner for every fence that is being worked on, and for no other. Used on the
/// event loop only.
///
/// Each second it surveys the ledger. That one mechanism is the recovery after a restart, the takeover
/// from a replica that died, and the way that an operator's verdict reaches the service.
class Coordinator {
 public:
  struct Settings {
    Policy policy;
    Admission::Settings admission;
    std::size_t resources = 1;  ///< How many share the memory account.
  };

  struct Vitals {
    std::size_t fences = 0;
    std::size_t waiting_requests = 0;
    int posts_in_flight = 0;
    int deletes_in_flight = 0;
    int open_breakers = 0;
    int concurrency_limit = 0;
    double max_rate = 0;                  ///< Calls a second, or 0 for no limit.
    std::map<ConsumerId, double> slowed;  ///< The same, for each consumer that the legacy has told "later".

    /// Of all the rates in force, or 0.
    [[nodiscard]] double lowest_rate() const;
  };

  /// The seams outlive the coordinator, and do not call back once it is gone. `seed` must differ between
  /// processes.
  Coordinator(const Settings& settings, Clock& clock, MemoryAccount& memory, Ledger& ledger, Legacy& legacy,
              Observer& observer, std::uint64_t seed);

  /// Windows that are open keep their length.
  void configure(const Settings& settings);
  /// `respond` runs exactly once, by the request's deadline, and must not call the coordinator.
  void submit(const protocol::RequestPtr& request, FenceRunner::Respond respond);
  void hang_up(const protocol::RequestPtr& request);
  /// Starts no more calls. `done` runs once every call has ended and every request is answered.
  void drain(std::function<void()> done);
  [[nodiscard]] Vitals vitals() const;

 private:
  FenceRunner& runner_for(const FenceName& name);
  void schedule(FenceRunner& runner);
  void run_scheduled();
  void tick();
  void set_paused(bool paused);
  void on_surveyed(const Survey& survey);

  Context context_;
  Dispatcher dispatcher_;
  CredentialKeeper credential_keeper_;
  std::map<FenceName, std::unique_ptr<FenceRunner>> runners_;
  std::vector<FenceRunner*> scheduled_;
  std::function<void()> on_drained_;
  Timer run_timer_;
  Timer tick_timer_;
};

}  // namespace order_proxy

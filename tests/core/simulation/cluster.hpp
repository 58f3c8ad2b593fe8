#pragma once

#include "core/simulation/ledger_model.hpp"
#include "core/simulation/legacy_model.hpp"

namespace order_proxy::simulation {

/// The processes that serve the ledger, each with a real coordinator. One that ends is replaced.
class Cluster {
 public:
  /// Gets nothing if the connection died.
  using Hear = std::function<void(const std::optional<Reply>&)>;

  Cluster(History& history, Records& records, OrderBook& book);

  /// Sends the request to any process, as a load balancer would. Fills in its id, deadline and body.
  void send(int client, Request request, Hear hear);
  /// Called after every turn of an event loop, so that a fault may strike between any two.
  void tempt_fate(const Host& host);
  /// Ends every process, and starts none for this long.
  void black_out(Duration length);
  /// Whether every process is up, and holds no fence, slot or request.
  [[nodiscard]] bool is_idle() const;

 private:
  struct Process {
    Process(Cluster& cluster, int number, const Coordinator::Settings& settings);

    Host host;
    LedgerLink ledger;
    LegacyLink legacy;
    Observer observer;
    MemoryAccount memory;
    std::optional<Coordinator> coordinator;
    std::map<int, Hear> unanswered;  ///< By the number of the ask.
    bool draining = false;
  };

  void start();
  void submit(Process& process, int client, Request request, Hear hear);
  void tell(Process& process, int ask, const std::optional<Reply>& reply);
  void drain(Process& process);
  void end(Process& process, std::string_view how);

  History& history_;
  World& world_;
  Records& records_;
  OrderBook& book_;
  std::deque<Process> processes_;  ///< The dead ones too: their calls and commits are still under way.
  std::vector<Process*> living_;
  Instant dark_until_;
};

}  // namespace order_proxy::simulation

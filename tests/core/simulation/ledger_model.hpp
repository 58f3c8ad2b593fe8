#pragma once

#include "core/simulation/history.hpp"
#include "order_proxy/ledger.hpp"

namespace order_proxy::simulation {

/// What the ledger holds, and its compare-and-swap. All processes and the operator share it.
class Records {
 public:
  explicit Records(History& history) : history_(history) {}

  [[nodiscard]] Loaded load(const Load& load) const;
  /// `host` is null for an operator.
  Outcome commit(const Host* host, const Commit& commit);
  [[nodiscard]] Survey survey() const;
  [[nodiscard]] std::vector<DueOrder> due(WallTime now, std::size_t limit) const;
  CredentialNews share_credentials(const NewestCredentials& offers);
  [[nodiscard]] bool holds_credentials() const { return !credentials_.empty(); }
  [[nodiscard]] const auto& fences() const { return fences_; }

  void take_snapshot() { snapshot_ = {fences_, bindings_}; }
  /// Goes back to the snapshot, and notices the gap as the next process would.
  void roll_back();
  /// A process cannot tell whether history is missing.
  void note_gap();

 private:
  [[nodiscard]] bool is_in_conflict(const Commit& commit) const;

  History& history_;
  std::map<FenceName, std::shared_ptr<const Fence>> fences_;
  std::map<std::pair<ConsumerId, Digest>, KeyBinding> bindings_;
  std::map<OrderId, FenceName> ids_;
  NewestCredentials credentials_;
  std::set<ConsumerId> known_consumers_;
  std::pair<decltype(fences_), decltype(bindings_)> snapshot_;
  int epoch_ = 0;
  int broken_epoch_ = 0;
  std::optional<WallTime> broken_at_;
};

/// One process's way to the records: slow at times, failing at times, and at times unsure what it did.
class LedgerLink final : public Ledger {
 public:
  LedgerLink(History& history, Records& records, Host& host)
      : world_(history.world), plan_(history.plan), records_(records), host_(host) {}

  [[nodiscard]] WallTime time() const override { return host_.wall(); }
  void load(Load load, std::function<void(std::optional<Loaded>)> done) override;
  void commit(Commit commit, std::function<void(Outcome)> done) override;
  void survey(std::function<void(std::optional<Survey>)> done) override;
  void due(WallTime now, std::size_t limit,
           std::function<void(std::optional<std::vector<DueOrder>>)> done) override;
  void share_credentials(NewestCredentials offers,
                         std::function<void(std::optional<CredentialNews>)> done) override;

  void fail_for(Duration length) { failing_until_ = world_.now() + length; }

 private:
  template <class Result, class Read>
  void read(Read read_now, std::function<void(std::optional<Result>)> done);
  Duration latency();
  bool fails();

  World& world_;
  const Plan& plan_;
  Records& records_;
  Host& host_;
  Instant failing_until_;
};

}  // namespace order_proxy::simulation

#include "db/ledger/resource_ledgers.hpp"

namespace order_proxy::db {

class ResourceLedgers::OfOne final : public Ledger {
 public:
  OfOne(ResourceLedgers& all, ResourceName name) : all_(all), thread_(all.thread_), name_(std::move(name)) {}

  [[nodiscard]] WallTime time() const override { return thread_.time(name_); }
  void load(Load load, std::function<void(std::optional<Loaded>)> done) override {
    thread_.load(std::move(load), std::move(done));
  }
  void commit(Commit commit, std::function<void(Outcome)> done) override {
    thread_.commit(std::move(commit), std::move(done));
  }
  void survey(OnSurvey done) override { all_.join_survey(name_, std::move(done)); }
  void due(WallTime now, std::size_t limit,
           std::function<void(std::optional<std::vector<DueOrder>>)> done) override {
    thread_.due(name_, now, limit, std::move(done));
  }
  void share_credentials(NewestCredentials offers,
                         std::function<void(std::optional<CredentialNews>)> done) override {
    thread_.share_credentials(name_, std::move(offers), std::move(done));
  }

 private:
  ResourceLedgers& all_;
  LedgerThread& thread_;
  ResourceName name_;
};

ResourceLedgers::ResourceLedgers(LedgerThread& thread, const std::vector<ResourceName>& names)
    : thread_(thread) {
  for (const ResourceName& name : names) ledgers_[name] = std::make_unique<OfOne>(*this, name);
}

void ResourceLedgers::join_survey(const ResourceName& name, OnSurvey done) {
  awaiting_survey_[name] = std::move(done);
  if (awaiting_survey_.size() < ledgers_.size()) return;
  thread_.survey([waiting = std::exchange(awaiting_survey_, {})](std::optional<Surveys> surveys) {
    for (const auto& [resource, tell] : waiting)
      tell(surveys ? std::optional(std::move((*surveys)[resource])) : std::nullopt);
  });
}

}  // namespace order_proxy::db

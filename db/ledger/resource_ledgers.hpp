#pragma once

#include <map>
#include <memory>

#include "db/ledger/ledger_thread.hpp"

namespace order_proxy::db {

/// Gives each resource a `Ledger` of its own on the one ledger's thread. Used on the event loop only.
///
/// One survey serves all resources, so that an idle resource costs no query. The survey begins once every
/// resource has asked for it, which each coordinator does a second after the last one.
class ResourceLedgers {
 public:
  ResourceLedgers(LedgerThread& thread, const std::vector<ResourceName>& names);
  ResourceLedgers(const ResourceLedgers&) = delete;
  ResourceLedgers& operator=(const ResourceLedgers&) = delete;

  Ledger& of(const ResourceName& name) { return *ledgers_.at(name); }

 private:
  class OfOne;
  using OnSurvey = std::function<void(std::optional<Survey>)>;

  void join_survey(const ResourceName& name, OnSurvey done);

  LedgerThread& thread_;
  std::map<ResourceName, std::unique_ptr<Ledger>> ledgers_;
  std::map<ResourceName, OnSurvey> awaiting_survey_;
};

}  // namespace order_proxy::db

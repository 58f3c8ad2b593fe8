#pragma once

#include <string>

#include "db/reports/batches.hpp"
#include "db/reports/history.hpp"
#include "db/reports/outages.hpp"
#include "db/reports/requests.hpp"

// What the ledger holds, in plain words. The commands, the admin API and the console all say these.

namespace order_proxy::reports {

/// Whether the order exists, what its consumer was told, and whether a pause holds it.
std::string summary_of(const History& history);
/// The same for a reference that has no order, but only a request that was refused.
std::string summary_of(const db::RecordedRequest& refusal);
/// What happened, without the event's `detail`.
std::string summary_of(const Event& event);
/// When it was.
std::string summary_of(const db::Outage& outage);
/// When it was, and what has become of the orders that waited.
std::string summary_of(const OutageReport& report);

/// The event's summary and its detail.
std::string line_of(const Event& event);
std::string reason_of(const BatchFailure& failure);

/// "1 order", "2 orders".
std::string counted(std::int64_t count, std::string_view noun);

}  // namespace order_proxy::reports

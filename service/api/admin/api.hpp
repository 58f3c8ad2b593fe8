#pragma once

#include <string>

#include "api/admin/router.hpp"
#include "db/ledger/open.hpp"
#include "ops/metrics/readings.hpp"

// The operations of openapi/admin.yaml. Each blocks on a ledger connection of its own, returns JSON, and
// throws a `Rejection` or the ledger's error.

namespace order_proxy::admin {

std::string status(const db::Location& ledger, const Vitals& vitals);
std::string list_orders(const db::Location& ledger, const ApiRequest& request);
std::string show_timelines(const db::Location& ledger, const ApiRequest& request);
std::string show_stats(const db::Location& ledger, const ApiRequest& request);
std::string list_webhooks(const db::Location& ledger, const ApiRequest& request);
std::string resend_webhook(const db::Location& ledger, const ApiRequest& request);
std::string resolve_order(const db::Location& ledger, const ApiRequest& request);
std::string resolve_page(const db::Location& ledger, const ApiRequest& request);

}  // namespace order_proxy::admin

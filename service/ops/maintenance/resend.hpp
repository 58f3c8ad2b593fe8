#pragma once

#include "db/ledger/writer.hpp"
#include "db/reports/webhooks.hpp"

namespace order_proxy::maintenance {

/// Makes each match due at once, under its old id and with its whole schedule before it. The service sends it
/// by itself, also to a receiver that has answered 410. Returns how many there were.
std::int64_t resend(sql::Connection& reader, db::Writer& writer, const reports::WebhookFilter& filter);

}  // namespace order_proxy::maintenance

#include "ops/maintenance/resend.hpp"

#include "order_proxy/clock.hpp"

namespace order_proxy::maintenance {

std::int64_t resend(sql::Connection& reader, db::Writer& writer, const reports::WebhookFilter& filter) {
  std::int64_t count = 0;
  reports::for_each_webhook_page(reader, filter, [&](std::span<const Webhook> page) {
    count +=
        writer.run([&](db::Store& store) { return db::make_due(store.connection(), page, wall_clock()); });
  });
  return count;
}

}  // namespace order_proxy::maintenance

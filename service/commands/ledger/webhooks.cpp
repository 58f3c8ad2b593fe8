#include <fmt/format.h>

#include "commands/ledger/commands.hpp"
#include "commands/ledger/options.hpp"
#include "ops/maintenance/resend.hpp"
#include "ops/maintenance/resources.hpp"
#include "ops/reports/forms.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::ledger_commands {
namespace {

using reports::WebhookFilter;

std::function<WebhookFilter()> add_webhook_filter(Command& command) {
  return [delivery = add_option(command, {"--delivery", "STATE", "waiting, delivered or failed"}),
          id = add_option(command, {"--id", "ID", "With this webhook-id"}),
          orders = add_filter_options(command, {"state", "trouble", "prefix", "part", "key", "legacy-id"})] {
    WebhookFilter filter{.delivery = named<Delivery>(delivery().value_or("")), .of = orders(), .id = id()};
    if (delivery() && !filter.delivery) {
      throw std::invalid_argument(
          fmt::format("--delivery needs waiting, delivered or failed, not '{}'", printable(*delivery())));
    }
    return filter;
  };
}

}  // namespace

void add_webhooks(Command& ledger) {
  Command command = ledger.add("webhooks", "List webhooks and how far each has come");
  command.runs([location = add_ledger_option(command), format = add_format_option(command),
                filter = add_webhook_filter(command)] {
    const auto connection = db::open_reader(location());
    const WebhookFilter which = filter();
    Records records(format(), {"at", "reference", "type", "consumer", "delivery", "tries", "result", "id"});
    records.name_resources_of(*connection);
    reports::describe(Webhook{}, [&](auto fields) { records.begin(fields); });
    reports::for_each_webhook_page(*connection, which, [&](std::span<const Webhook> page) {
      for (const Webhook& webhook : page)
        reports::describe(webhook, [&](auto fields) { records.add(fields); });
    });
    records.end();
    if (format() == Format::table && records.count() == 0) fmt::print(stderr, "No webhook matches.\n");
    return 0;
  });
}

void add_resend(Command& ledger) {
  Command command = ledger.add("resend", "Have webhooks sent again, under their old ids");
  command.runs([location = add_ledger_option(command), filter = add_webhook_filter(command)] {
    const WebhookFilter which = filter();
    if (!which.delivery && !which.id && which.of.is_open())
      throw std::invalid_argument("say which webhooks: --reference, --id or --delivery failed, for example");
    db::Store store = db::open_store(location(), db::IfMissing::refuse);
    // An id names one webhook, but a reference may be another order in each resource.
    if (which.of.fence || which.of.resource)
      maintenance::resource_meant(store.connection(), which.of.resource);
    db::CommandWriter writer(store);
    const std::int64_t count = maintenance::resend(store.connection(), writer, which);
    if (count == 0) {
      fmt::print(stderr, "No webhook matches.\n");
      return kNo;
    }
    say(counted(count, "webhook") + " will be sent again.");
    return 0;
  });
}

}  // namespace order_proxy::ledger_commands

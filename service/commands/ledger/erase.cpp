#include <fmt/format.h>

#include "commands/ledger/commands.hpp"
#include "commands/ledger/options.hpp"
#include "db/drivers/engine.hpp"
#include "ops/maintenance/erase.hpp"
#include "ops/maintenance/resources.hpp"
#include "util/text/unicode.hpp"

namespace order_proxy::ledger_commands {

void add_erase(Command& ledger) {
  Command command = ledger.add("erase", "Remove the stored answers of settled orders now");
  command.runs([reason = add_reason_option(command), by = add_operator_option(command),
                location = add_ledger_option(command),
                filter = add_filter_options(command, {"state", "trouble", "batch", "since", "until", "prefix",
                                                      "part", "key", "legacy-id"})] {
    if (filter().is_open()) throw std::invalid_argument("say whose answers: --reference or --consumer");
    db::Store store = db::open_store(location(), db::IfMissing::refuse);
    // With only one resource served, the filter stays as it is, and also takes in those that once were.
    maintenance::resource_meant(store.connection(), filter().resource);
    bool is_whole = true;
    const auto [orders, erased] =
        maintenance::erase(store, filter(), reason(), by(), [&](const Order& order, const std::string& why) {
          is_whole = false;
          fmt::print(stderr, "{} is not erased: {}.\n", printable(order.reference.text), why);
        });
    if (!store.connection().engine().drop_old_versions(store.connection())) {
      is_whole = false;
      fmt::print(stderr,
                 "A reader holds on to the ledger's log, which still has the answers. Run this again once it "
                 "has ended.\n");
    }
    say(orders == 0 ? "No order matches."
                    : fmt::format("Erased {}, of {}.", counted(erased, "answer"), counted(orders, "order")));
    return is_whole && orders > 0 ? 0 : kNo;
  });
}

}  // namespace order_proxy::ledger_commands

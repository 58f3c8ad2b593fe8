#include "commands/ledger/commands.hpp"
#include "commands/ledger/options.hpp"
#include "ops/maintenance/amending.hpp"
#include "ops/maintenance/resources.hpp"

namespace order_proxy::ledger_commands {

void add_pause(Command& ledger) {
  Command command = ledger.add("pause", "Stop new calls to the legacy, on every replica");
  command.runs([resource = add_resource_option(command, "Only this resource. Default: all"),
                reason = add_reason_option(command), by = add_operator_option(command),
                location = add_ledger_option(command)] {
    maintenance::check_reason(reason());
    const bool is_new = maintenance::pause(db::open_store(location(), db::IfMissing::refuse).connection(),
                                           resource(), reason(), by());
    say(is_new ? "Paused until `ledger resume`. Calls that are under way go on." : "It was paused already.");
    return 0;
  });
}

void add_resume(Command& ledger) {
  Command command = ledger.add("resume", "End a pause");
  command.runs([resource = add_resource_option(
                    command, "Only this resource. Needed if several were paused separately"),
                by = add_operator_option(command), location = add_ledger_option(command)] {
    say(maintenance::resume(db::open_store(location(), db::IfMissing::refuse).connection(), resource(), by())
            ? "Resumed."
            : "It was not paused.");
    return 0;
  });
}

}  // namespace order_proxy::ledger_commands

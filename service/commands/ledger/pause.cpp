#include "ops/maintenance/pause.hpp"
#include "commands/ledger/commands.hpp"
#include "commands/ledger/options.hpp"

namespace order_proxy::ledger_commands {

void add_pause(Command& ledger) {
  Command command = ledger.add("pause", "Stop new calls to the legacy, on every replica");
  command.runs([reason = add_reason_option(command), by = add_operator_option(command),
                location = add_ledger_option(command)] {
    const bool is_new =
        maintenance::pause(db::open_store(location(), db::IfMissing::refuse).connection(), reason(), by());
    say(is_new ? "Paused until `ledger resume`. Calls that are under way go on." : "It was paused already.");
    flush_output();
    return 0;
  });
}

void add_resume(Command& ledger) {
  Command command = ledger.add("resume", "End a pause");
  command.runs([by = add_operator_option(command), location = add_ledger_option(command)] {
    say(maintenance::resume(db::open_store(location(), db::IfMissing::refuse).connection(), by())
            ? "Resumed."
            : "It was not paused.");
    flush_output();
    return 0;
  });
}

}  // namespace order_proxy::ledger_commands

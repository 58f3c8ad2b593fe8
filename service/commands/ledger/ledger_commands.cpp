#include "commands/ledger/ledger_commands.hpp"

#include "commands/ledger/commands.hpp"

namespace order_proxy {

void add_ledger_commands(Command& program) {
  using namespace ledger_commands;
  Command ledger = program.add("ledger", "Audit and look after the ledger");
  for (const auto add : {add_list, add_show, add_stats, add_batches, add_consumer, add_resolve, add_pause,
                         add_resume, add_erase, add_import, add_reconcile, add_backup, add_restore, add_copy,
                         add_verify, add_rekey, add_webhooks, add_resend})
    add(ledger);
}

}  // namespace order_proxy

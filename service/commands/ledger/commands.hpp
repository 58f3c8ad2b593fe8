#pragma once

#include "commands/cli/command.hpp"

// The subcommands of `ledger`, by the file that holds them. Private to this folder.

namespace order_proxy::ledger_commands {

/// The exit status of a command that ran, and whose answer is no. What is thrown makes it 2.
inline constexpr int kNo = 1;

// audit.cpp
void add_list(Command& ledger);
void add_show(Command& ledger);
void add_stats(Command& ledger);
// batches.cpp
void add_batches(Command& ledger);
// erase.cpp
void add_erase(Command& ledger);
// pause.cpp
void add_pause(Command& ledger);
void add_resume(Command& ledger);
// resolve.cpp
void add_resolve(Command& ledger);
// import.cpp
void add_import(Command& ledger);
void add_reconcile(Command& ledger);
// backup.cpp, restore.cpp, copy.cpp and verify.cpp
void add_backup(Command& ledger);
void add_restore(Command& ledger);
void add_copy(Command& ledger);
void add_verify(Command& ledger);
// keys.cpp
void add_consumer(Command& ledger);
void add_rekey(Command& ledger);

// webhooks.cpp
void add_webhooks(Command& ledger);
void add_resend(Command& ledger);

}  // namespace order_proxy::ledger_commands

suite(ledger_commands LINK support RUNS order-proxy fill-ledger faulty_disk)

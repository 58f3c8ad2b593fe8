suite(ledger LINK SQLiteCpp db protocol support)

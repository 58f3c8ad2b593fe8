find_library(CSV_LIBRARY csv REQUIRED)
component(ledger_commands PUBLIC cli PRIVATE maintenance ${CSV_LIBRARY})

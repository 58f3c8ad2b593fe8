find_package(SQLite3 REQUIRED)

suite(power_loss LINK coordinator db loop support SQLite::SQLite3)

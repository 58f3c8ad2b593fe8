find_package(SQLiteCpp REQUIRED)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq>=14)

component(db PUBLIC util Threads::Threads PRIVATE protocol Boost::headers SQLiteCpp PkgConfig::libpq PkgConfig::sodium)
embed(db sqlite_001 ${CMAKE_CURRENT_SOURCE_DIR}/migrations/sqlite/001_ledger.sql)
embed(db postgresql_001 ${CMAKE_CURRENT_SOURCE_DIR}/migrations/postgresql/001_ledger.sql)

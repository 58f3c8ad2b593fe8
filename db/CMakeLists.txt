find_package(SQLiteCpp REQUIRED)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq>=14)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/db/reports/[^/]+$")
add_subdirectory(reports)

component(db SOURCES ${sources} PUBLIC util protocol Threads::Threads
          PRIVATE Boost::headers SQLiteCpp PkgConfig::libpq PkgConfig::sodium)
foreach(dialect sqlite postgresql)
  embed(db ${dialect}_001 ${CMAKE_CURRENT_SOURCE_DIR}/migrations/${dialect}/001_ledger.sql)
  embed(db ${dialect}_002 ${CMAKE_CURRENT_SOURCE_DIR}/migrations/${dialect}/002_evidence.sql)
endforeach()
embed(db 003 ${CMAKE_CURRENT_SOURCE_DIR}/migrations/003_resources.sql)

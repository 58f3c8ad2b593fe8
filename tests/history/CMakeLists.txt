find_library(FAKETIME faketimeMT NAMES libfaketimeMT.so.1 PATH_SUFFIXES faketime REQUIRED)
find_program(PGBOUNCER pgbouncer PATHS /usr/sbin REQUIRED)

suite(history LINK support RUNS order-proxy)
target_compile_definitions(history_tests PRIVATE FAKETIME="${FAKETIME}" PGBOUNCER="${PGBOUNCER}")

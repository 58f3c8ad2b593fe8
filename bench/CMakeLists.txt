add_executable(fill-ledger fill_ledger.cpp)
target_compile_definitions(fill-ledger PRIVATE ORDER_PROXY_VERSION="${PROJECT_VERSION}")
target_link_libraries(fill-ledger PRIVATE cli db protocol)

add_library(sync-shim MODULE speed/sync_shim.cpp)
set_target_properties(sync-shim PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

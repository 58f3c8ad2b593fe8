add_library(browser STATIC browser.cpp)
target_link_libraries(browser PUBLIC support fmt::fmt)

add_executable(open-console open_console.cpp)
target_link_libraries(open-console PRIVATE browser)
add_dependencies(open-console order-proxy)
set_property(TARGET browser open-console APPEND PROPERTY COMPILE_OPTIONS -O0)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
suite(admin SOURCES ${tests} LINK admin_api browser RUNS order-proxy)

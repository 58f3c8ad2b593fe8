add_library(faulty_disk MODULE faulty_disk.cpp)
set_target_properties(faulty_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
suite(e2e SOURCES ${tests} LINK support RUNS order-proxy faulty_disk)

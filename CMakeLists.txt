cmake_minimum_required(VERSION 3.25)
project(order-proxy VERSION 0.3.0 DESCRIPTION "Makes a slow order API safe to retry" LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests and the benchmarks" ON)

include(cmake/Toolchain.cmake)
include(cmake/Embed.cmake)
include(cmake/RapidJson.cmake)

# The value types and the seams. Every folder may see these, and of the rest only what it links.
add_library(seams INTERFACE)
target_include_directories(seams INTERFACE include)

add_subdirectory(service)
add_subdirectory(db)
include(cmake/Package.cmake)

# The demo needs the practice legacy too, so it asks for none of the tests' packages.
add_subdirectory(tests/practice_legacy)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()

find_package(GTest REQUIRED)
include(GoogleTest)

# suite(NAME [SOURCES ...] [LINK ...] [RUNS ...] [TIMEOUT seconds] [OPTIMISED]) builds build/NAME_tests,
# of SOURCES or else of every .cpp file in the folder, and gives each of its tests to CTest as NAME.Suite.Test.
# Each has the label NAME. RUNS names the programs that the tests start.
# Tests compile without optimisation, which halves their build time, unless they are OPTIMISED.
function(suite name)
  cmake_parse_arguments(ARG "OPTIMISED" "TIMEOUT" "SOURCES;LINK;RUNS" ${ARGN})
  if(NOT ARG_TIMEOUT)
    set(ARG_TIMEOUT 180)
  endif()
  if(NOT ARG_SOURCES)
    file(GLOB ARG_SOURCES CONFIGURE_DEPENDS *.cpp)
  endif()
  add_executable(${name}_tests ${ARG_SOURCES})
  target_link_libraries(${name}_tests PRIVATE GTest::gtest_main ${ARG_LINK})
  if(NOT ARG_OPTIMISED)
    target_compile_options(${name}_tests PRIVATE -O0)
  endif()
  if(ARG_RUNS)
    add_dependencies(${name}_tests ${ARG_RUNS})
  endif()
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       NO_PRETTY_VALUES PROPERTIES TIMEOUT ${ARG_TIMEOUT} LABELS ${name})
endfunction()

# Every folder here with a CMakeLists.txt is built. The top level has added the practice legacy.
file(GLOB_RECURSE lists RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */CMakeLists.txt)
list(TRANSFORM lists REPLACE "/CMakeLists.txt" "" OUTPUT_VARIABLE folders)
list(REMOVE_ITEM folders practice_legacy CMakeLists.txt)
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()

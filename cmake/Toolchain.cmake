# Language level, warnings and build speed, and the one way to declare a component.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# Assertions stay on: a broken invariant must stop the process, which the ledger is built to survive.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)
# CI sets WERROR=1. For a user, a new compiler's new warning must not stop the build.
if("$ENV{WERROR}")
  add_compile_options(-Werror)
endif()
add_compile_options(-Wno-missing-field-initializers -fstack-protector-strong)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 reports these inside its own std::string, std::optional and std::variant.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
  # It warns of a private type in a file that a unit includes, taking that file for a header.
  add_compile_options(-Wno-subobject-linkage)
endif()

# Most of the time for a file goes into library headers, so each folder is compiled and linted as one unit.
# Private names must therefore differ within a folder. -DCMAKE_UNITY_BUILD=OFF makes small edits quicker.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile the files of a folder together")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 32)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

# Asio 1.74 detects coroutines only under g++.
add_library(asio INTERFACE)
target_link_libraries(asio INTERFACE Boost::headers Threads::Threads)
target_compile_definitions(asio INTERFACE BOOST_ASIO_HAS_CO_AWAIT BOOST_ASIO_HAS_STD_COROUTINE
                                          BOOST_ASIO_NO_DEPRECATED)
# Later releases of Beast have a string view that converts to the standard one by itself.
if(Boost_VERSION VERSION_LESS 1.81)
  target_compile_definitions(asio INTERFACE BOOST_BEAST_USE_STD_STRING_VIEW)
endif()

# component(NAME [SOURCES ...] [PUBLIC ...] [PRIVATE ...]) makes a library of the current folder: of SOURCES, or
# else of every .cpp file in and under it. Its headers are included by their path below service/ or tests/, as in
# "core/protocol/step.hpp". They are out of reach of a target that does not link it.
function(component name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  if(NOT ARG_SOURCES)
    file(GLOB_RECURSE ARG_SOURCES CONFIGURE_DEPENDS *.cpp)
  endif()
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REGEX REPLACE "^(service|tests)/" "" path ${path})
  set(view ${PROJECT_BINARY_DIR}/views/${name})
  cmake_path(GET path PARENT_PATH parent)
  file(MAKE_DIRECTORY ${view}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${path} SYMBOLIC)
  add_library(${name} STATIC ${ARG_SOURCES})
  target_include_directories(${name} PUBLIC ${view})
  target_link_libraries(${name} PUBLIC seams ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

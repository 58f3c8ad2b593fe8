pkg_check_modules(pistache REQUIRED IMPORTED_TARGET libpistache)
component(admin_api PUBLIC maintenance metrics server PRIVATE asio PkgConfig::pistache PkgConfig::sodium)

# Pistache 0.0.5 has a template that names a member it lacks. Nothing instantiates it, so g++ 12 lets it
# pass, but clang 19 (the linter) does not. The build sees a copy of that header with the name put right.
find_file(PISTACHE_ASYNC pistache/async.h REQUIRED)
file(READ ${PISTACHE_ASYNC} text)
string(REGEX REPLACE "this->chain_(;[ \n]+core->state = State::Fulfilled)" "chainCore\\1" text "${text}")
file(CONFIGURE OUTPUT mended/pistache/async.h CONTENT "@text@" @ONLY)
target_include_directories(admin_api SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/mended)

# console.cpp gets a table of every file of the console, by name.
set(console ${PROJECT_SOURCE_DIR}/service/api/console)
file(GLOB names RELATIVE ${console} CONFIGURE_DEPENDS
     ${console}/*.css ${console}/*.html ${console}/*.js ${console}/*.svg)
foreach(name IN LISTS names)
  embed(admin_api ${name} ${console}/${name})
endforeach()
list(TRANSFORM names REPLACE ".+" "{\"\\0\",\n#include \"\\0.inc\"\n},\n")
list(JOIN names "" table)
file(CONFIGURE OUTPUT embedded/console_files.inc CONTENT "@table@" @ONLY)

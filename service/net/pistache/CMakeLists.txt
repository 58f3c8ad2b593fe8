pkg_check_modules(pistache REQUIRED IMPORTED_TARGET libpistache)
component(pistache_adapter PUBLIC server PRIVATE PkgConfig::pistache)

# Pistache 0.0.5 has a template that names a member it lacks. Nothing instantiates it, so g++ 12 lets it
# pass, but clang 19 (the linter) does not. The build sees a copy of that header with the name put right.
find_file(PISTACHE_ASYNC pistache/async.h REQUIRED)
file(READ ${PISTACHE_ASYNC} text)
string(REGEX REPLACE "this->chain_(;[ \n]+core->state = State::Fulfilled)" "chainCore\\1" text "${text}")
file(CONFIGURE OUTPUT mended/pistache/async.h CONTENT "@text@" @ONLY)
target_include_directories(pistache_adapter SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/mended)

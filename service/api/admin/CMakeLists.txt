component(admin_api PUBLIC maintenance metrics pistache_adapter PRIVATE asio PkgConfig::sodium)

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

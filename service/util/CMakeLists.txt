find_library(CSV_LIBRARY csv REQUIRED)
find_package(pugixml REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
component(util PUBLIC fmt::fmt pugixml::pugixml PRIVATE ${CSV_LIBRARY} CURL::libcurl OpenSSL::SSL PkgConfig::sodium PkgConfig::utf8proc)

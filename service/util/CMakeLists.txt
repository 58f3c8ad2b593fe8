find_library(CSV_LIBRARY csv REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
component(util PUBLIC fmt::fmt PRIVATE ${CSV_LIBRARY} CURL::libcurl OpenSSL::SSL PkgConfig::sodium PkgConfig::utf8proc)

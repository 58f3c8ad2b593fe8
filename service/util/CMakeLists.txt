find_package(utf8cpp REQUIRED)
component(util PUBLIC fmt::fmt PRIVATE CURL::libcurl OpenSSL::SSL PkgConfig::sodium)

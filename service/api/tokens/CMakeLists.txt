pkg_check_modules(cjose REQUIRED IMPORTED_TARGET cjose)
component(tokens PUBLIC client config PRIVATE logging PkgConfig::cjose)

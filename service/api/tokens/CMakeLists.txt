pkg_check_modules(cjose REQUIRED IMPORTED_TARGET cjose)
component(tokens PUBLIC client util PRIVATE logging PkgConfig::cjose)

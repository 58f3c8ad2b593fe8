find_package(tomlplusplus REQUIRED)
component(config PUBLIC util PRIVATE tomlplusplus::tomlplusplus)

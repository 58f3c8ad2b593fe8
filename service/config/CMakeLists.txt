find_package(tomlplusplus REQUIRED)
component(config PUBLIC util PRIVATE protocol tomlplusplus::tomlplusplus)

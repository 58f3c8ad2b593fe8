find_package(tomlplusplus REQUIRED)
component(init PUBLIC cli PRIVATE consumer_api legacy protocol tomlplusplus::tomlplusplus)

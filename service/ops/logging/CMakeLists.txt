find_package(spdlog REQUIRED)
component(logging PUBLIC util PRIVATE spdlog::spdlog)

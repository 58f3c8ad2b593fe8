find_package(prometheus-cpp REQUIRED)
component(metrics PUBLIC coordinator reports PRIVATE prometheus-cpp::core)

find_package(CLI11 REQUIRED)
component(cli PUBLIC config PRIVATE CLI11::CLI11)

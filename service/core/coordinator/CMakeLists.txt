component(coordinator PUBLIC protocol)

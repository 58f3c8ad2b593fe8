suite(resources LINK support fmt::fmt RUNS order-proxy)

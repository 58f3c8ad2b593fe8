suite(config LINK config support RUNS order-proxy)

suite(credential LINK support RUNS order-proxy)

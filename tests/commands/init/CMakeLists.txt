suite(init LINK support RUNS order-proxy)

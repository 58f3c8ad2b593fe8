suite(replicas LINK support RUNS order-proxy)

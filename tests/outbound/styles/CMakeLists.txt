suite(styles LINK support RUNS order-proxy)

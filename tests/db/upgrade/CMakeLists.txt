suite(upgrade LINK db protocol support RUNS order-proxy)

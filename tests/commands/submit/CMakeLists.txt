suite(submit LINK submit support RUNS order-proxy)

suite(webhooks LINK db support RUNS order-proxy)

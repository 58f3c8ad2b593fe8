suite(formats LINK support RUNS order-proxy)

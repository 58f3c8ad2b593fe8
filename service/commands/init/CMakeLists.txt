component(init PUBLIC cli PRIVATE consumer_api legacy protocol)

suite(consumer_api LINK consumer_api coordinator)

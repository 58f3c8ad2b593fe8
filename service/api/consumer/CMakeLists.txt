component(consumer_api PUBLIC server util PRIVATE coordinator Boost::headers)

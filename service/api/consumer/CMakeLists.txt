component(consumer_api PUBLIC server tokens util PRIVATE coordinator Boost::headers)

suite(protocol LINK protocol)

suite(protocol LINK protocol support)

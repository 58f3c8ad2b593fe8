suite(net LINK server)

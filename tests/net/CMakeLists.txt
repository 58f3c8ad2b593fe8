suite(net LINK client server)

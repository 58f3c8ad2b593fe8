component(server PUBLIC loop PRIVATE asio util OpenSSL::SSL)

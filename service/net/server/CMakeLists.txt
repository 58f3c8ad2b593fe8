component(server PUBLIC loop util PRIVATE asio OpenSSL::SSL)

component(client PUBLIC loop util PRIVATE CURL::libcurl OpenSSL::Crypto)

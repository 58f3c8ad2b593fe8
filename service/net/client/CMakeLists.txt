component(client PUBLIC loop PRIVATE util CURL::libcurl OpenSSL::Crypto)

suite(identity LINK support OpenSSL::Crypto fmt::fmt RUNS order-proxy)

suite(submit LINK submit support OpenSSL::Crypto fmt::fmt RUNS order-proxy)

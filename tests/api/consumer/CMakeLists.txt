suite(consumer_api LINK consumer_api coordinator support OpenSSL::Crypto)

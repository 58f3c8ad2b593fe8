find_package(rapidcheck REQUIRED)

suite(properties LINK consumer_api legacy protocol rapidcheck CURL::libcurl)

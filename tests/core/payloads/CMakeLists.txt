find_package(rapidcheck REQUIRED)

suite(payloads LINK protocol rapidcheck)

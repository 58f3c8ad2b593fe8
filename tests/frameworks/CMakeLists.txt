component(frameworks SOURCES back_end.cpp PUBLIC support PRIVATE fmt::fmt)
target_compile_options(frameworks PRIVATE -O0)

# These spend their time in other people's programs, so a sanitizer's run leaves them out: ctest -LE frameworks.
file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
suite(frameworks SOURCES ${tests} LINK frameworks OpenSSL::Crypto fmt::fmt RUNS order-proxy)

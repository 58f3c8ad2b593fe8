# What `cmake --install` installs, and the .deb that `cpack` makes of it.
include(GNUInstallDirs)

install(TARGETS order-proxy)
install(FILES deploy/systemd/order-proxy.service DESTINATION lib/systemd/system)
install(FILES deploy/systemd/order-proxy.toml DESTINATION ${CMAKE_INSTALL_DATADIR}/order-proxy)
install(DIRECTORY docs openapi TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The order-proxy maintainers" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "It stands between a gateway and an order API that cannot be changed, keeps a\n\
ledger of every call, replays answers, and removes orders that nobody was told of.")
# The libraries are found in the binary. These are for an https legacy, postinst and the unit's `kill`.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, init-system-helpers, passwd, procps")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/postinst
                                       ${PROJECT_SOURCE_DIR}/deploy/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)

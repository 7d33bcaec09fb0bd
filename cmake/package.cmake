# The Debian package: all that install.cmake installs, under /usr.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/packaging/debian/arrange.cmake)

set(CPACK_PACKAGE_CONTACT "The Weir project <weir@weir.invalid>")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "\
Weir is a data stream management system. Register a SQL query once, and its
answer stays current as rows arrive, change and expire.

This package has the command, which is also a PostgreSQL-compatible server,
and the C library with its headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)

set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

# What is opened only when it is needed, which dpkg-shlibdeps cannot see.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcurl4, libedit2, libmosquitto1, libnats3.4, libpcap0.8, \
libpq5, librdkafka1, libssl3, libzstd1, tzdata, zlib1g")

# For programs that are built against the library; the last three for libweir.a.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "pkgconf, libmd-dev, libpcre2-dev, libutf8proc-dev")

set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst postrm prerm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/packaging/debian/)

include(CPack)

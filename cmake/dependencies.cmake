# What the library needs. scripts/packages.sh names the Debian packages that hold these.

find_package(Threads REQUIRED)
find_package(dragonbox REQUIRED)
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
find_path(PCRE2_INCLUDE_DIR pcre2.h REQUIRED)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
find_path(MD_INCLUDE_DIR sha2.h REQUIRED)
find_library(MD_LIBRARY md REQUIRED)

add_library(weir_headers INTERFACE)
target_include_directories(weir_headers SYSTEM INTERFACE
    ${FAST_FLOAT_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR}
    ${PCRE2_INCLUDE_DIR} ${MD_INCLUDE_DIR})
target_link_libraries(weir_headers INTERFACE dragonbox::dragonbox)

add_library(weir_dependencies INTERFACE)
target_link_libraries(weir_dependencies INTERFACE
    Threads::Threads ${UTF8PROC_LIBRARY} ${PCRE2_LIBRARY} ${MD_LIBRARY} m)

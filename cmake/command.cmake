# The command, and the server inside it. Both are clients of the library, which needs neither.

# Debian has llhttp as C source, in the package node-llhttp.
find_path(LLHTTP_INCLUDE_DIR llhttp.h PATHS /usr/share/include/llhttp REQUIRED)
find_path(LLHTTP_SOURCE_DIR llhttp.c PATHS /usr/share/llhttp REQUIRED)
add_library(weir_llhttp STATIC
    ${LLHTTP_SOURCE_DIR}/api.c ${LLHTTP_SOURCE_DIR}/http.c ${LLHTTP_SOURCE_DIR}/llhttp.c)
target_include_directories(weir_llhttp SYSTEM PUBLIC ${LLHTTP_INCLUDE_DIR})
target_compile_options(weir_llhttp PRIVATE -w -fno-sanitize=all)
set_target_properties(weir_llhttp PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY internal
    EXPORT_COMPILE_COMMANDS OFF)

# Only OpenSSL's headers are needed here: the library is loaded for a password or a certificate.
find_path(OPENSSL_INCLUDE_DIR openssl/ssl.h REQUIRED)
find_path(UV_INCLUDE_DIR uv.h REQUIRED)
find_library(UV_LIBRARY uv REQUIRED)

file(GLOB_RECURSE server_sources CONFIGURE_DEPENDS src/server/*.c)
add_library(weir_server STATIC ${server_sources})
target_include_directories(weir_server SYSTEM PUBLIC
    ${OPENSSL_INCLUDE_DIR} ${UV_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR})
target_link_libraries(weir_server PUBLIC weir_core weir_llhttp ${UV_LIBRARY})
set_target_properties(weir_server PROPERTIES ARCHIVE_OUTPUT_DIRECTORY internal)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(weir ${cli_sources})
target_link_libraries(weir PRIVATE weir_server weir_core)

# Likewise libedit, which is loaded for a terminal.
find_path(EDIT_INCLUDE_DIR histedit.h REQUIRED)
target_include_directories(weir SYSTEM PRIVATE ${EDIT_INCLUDE_DIR})

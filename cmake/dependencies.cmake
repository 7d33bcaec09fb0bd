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

# Only the headers of these are needed here: each library is loaded when a file calls for it.
find_path(ZLIB_INCLUDE_DIR zlib.h REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)

# libpcap is optional. Only its header is needed here: the library is loaded when a capture is read.
option(WEIR_PCAP "Read packet captures, if libpcap's header is there" ON)
find_path(PCAP_INCLUDE_DIR pcap/pcap.h)
if(WEIR_PCAP AND PCAP_INCLUDE_DIR)
    set_source_files_properties(src/format/packets/libpcap.c PROPERTIES
        COMPILE_DEFINITIONS WEIR_HAS_PCAP
        INCLUDE_DIRECTORIES ${PCAP_INCLUDE_DIR})
elseif(WEIR_PCAP)
    message(WARNING "libpcap's header is missing, so this build will not read packet captures")
endif()

# So is each connector's library, in the same way. The folders are those that need it.
set(connector_include_dirs "")
set(left_out_sources "")
function(add_connector name header)
    option(WEIR_${name} "Build this connector, if its library's header is there" ON)
    find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES postgresql)
    if(WEIR_${name} AND ${name}_INCLUDE_DIR)
        set_property(SOURCE src/connect/connectors.c APPEND PROPERTY
            COMPILE_DEFINITIONS WEIR_HAS_${name})
        set(connector_include_dirs ${connector_include_dirs} ${${name}_INCLUDE_DIR} PARENT_SCOPE)
        return()
    endif()
    if(WEIR_${name})
        message(WARNING "${header} is missing, so this build will lack the connector ${name}")
    endif()
    list(TRANSFORM ARGN REPLACE "(.+)" "src/connect/\\1/*.c")
    file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
    set(left_out_sources ${left_out_sources} ${sources} PARENT_SCOPE)
endfunction()

add_connector(POSTGRES libpq-fe.h postgres weir)
add_connector(KAFKA librdkafka/rdkafka.h kafka)
add_connector(MQTT mosquitto.h mqtt)
add_connector(NATS nats/nats.h nats)
add_connector(HTTP curl/curl.h http)

add_library(weir_headers INTERFACE)
target_include_directories(weir_headers SYSTEM INTERFACE
    ${FAST_FLOAT_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR}
    ${PCRE2_INCLUDE_DIR} ${MD_INCLUDE_DIR} ${ZLIB_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR}
    ${connector_include_dirs})
target_link_libraries(weir_headers INTERFACE dragonbox::dragonbox)

add_library(weir_dependencies INTERFACE)
target_link_libraries(weir_dependencies INTERFACE
    Threads::Threads ${UTF8PROC_LIBRARY} ${PCRE2_LIBRARY} ${MD_LIBRARY} ${CMAKE_DL_LIBS} m)

# Puts an archive in the place of each shared library that has one beside it.
function(prefer_archives variable)
    set(result)
    foreach(library IN LISTS ${variable})
        foreach(ending .a _a.a)
            string(REGEX REPLACE "\\.so$" ${ending} archive ${library})
            if(EXISTS ${archive})
                set(library ${archive})
            endif()
        endforeach()
        list(APPEND result ${library})
    endforeach()
    set(${variable} ${result} PARENT_SCOPE)
endfunction()

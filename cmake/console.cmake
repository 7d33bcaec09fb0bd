# The files that the server has built in. The console is among them if `make` has been able to install
# the packages of web/, which takes Node. Without them, a page says so, and all else is the same.

include(GNUInstallDirs)

set(web ${PROJECT_SOURCE_DIR}/web)
set(bundle ${PROJECT_BINARY_DIR}/console)
set(assets ${PROJECT_SOURCE_DIR}/examples/server/demo.sql)

option(WEIR_CONSOLE "Build the console, if its packages are installed" ON)
find_program(NODE_PROGRAM node NO_CACHE)
if(WEIR_CONSOLE AND NODE_PROGRAM AND EXISTS ${web}/node_modules/.installed)
    set(bundled ${bundle}/console.js ${bundle}/console.css ${bundle}/licenses.txt)
    file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/*)
    add_custom_command(OUTPUT ${bundled}
        COMMAND ${NODE_PROGRAM} build.js ${bundle}
        WORKING_DIRECTORY ${web}
        DEPENDS ${web_sources} ${web}/build.js ${web}/node_modules/.installed
        COMMENT "Bundling the console"
        VERBATIM)
    install(FILES ${bundle}/licenses.txt DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME console-licenses.txt)
    list(APPEND assets ${bundled} ${web}/static/index.html ${web}/static/icon.svg)
else()
    list(APPEND assets ${web}/absent/index.html)
endif()

foreach(path IN LISTS assets)
    cmake_path(GET path FILENAME name)
    string(MAKE_C_IDENTIFIER asset_${name} symbol)
    string(APPEND asset_definitions
        "__asm__(\".pushsection .rodata\\n${symbol}: .incbin \\\"${path}\\\"\\n"
        ".byte 0\\n.popsection\");\n"
        "extern const char ${symbol}[] __attribute__((visibility(\"hidden\")));\n")
    string(APPEND asset_entries "    {\"${name}\", ${symbol}},\n")
endforeach()
configure_file(cmake/assets.c.in assets.c @ONLY)
set_source_files_properties(${PROJECT_BINARY_DIR}/assets.c PROPERTIES
    OBJECT_DEPENDS "${assets}"
    COMPILE_OPTIONS -fno-lto)
target_sources(weir_server PRIVATE ${PROJECT_BINARY_DIR}/assets.c)

# What `cmake --install` puts under a prefix. The prefix is chosen only then, and no file holds it,
# so the installed tree can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(packaging ${PROJECT_SOURCE_DIR}/packaging)
set(generated ${PROJECT_BINARY_DIR}/packaging)

# What a program links beside libweir.a, as -l options, which hold no path of this machine.
function(list_link_options result)
    get_target_property(libraries weir_dependencies INTERFACE_LINK_LIBRARIES)
    list(TRANSFORM libraries REPLACE "^Threads::Threads$" pthread)
    list(TRANSFORM libraries REPLACE "^.*/lib([^/]+)\\.(so|a)$" "\\1")
    list(TRANSFORM libraries PREPEND -l)
    list(REMOVE_DUPLICATES libraries)
    set(${result} ${libraries} PARENT_SCOPE)
endfunction()

list_link_options(static_link_options)
target_link_libraries(weir_static INTERFACE "$<INSTALL_INTERFACE:${static_link_options}>")

# The command, the libraries and the headers.

set_target_properties(weir_shared PROPERTIES EXPORT_NAME weir)
set_target_properties(weir_static PROPERTIES EXPORT_NAME static)
install(TARGETS weir)
install(TARGETS weir_shared weir_static EXPORT weir INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE FILES_MATCHING PATTERN *.h)

# For find_package(weir). Before 1.0, a minor version may change the interface.

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weir)
write_basic_package_version_file(${generated}/weir-config-version.cmake
    COMPATIBILITY SameMinorVersion)
install(EXPORT weir NAMESPACE weir:: FILE weir-targets.cmake DESTINATION ${cmake_folder})
install(FILES ${packaging}/weir-config.cmake ${generated}/weir-config-version.cmake
    DESTINATION ${cmake_folder})

# For pkg-config. The loader may not search the prefix, so the file gives programs a run path.
# Under /usr they need none, and pkg-config drops the system's folders only if they are spelled out.
# pkg-config takes weir-uninstalled.pc for the same package, so the build folder serves too.

function(write_pkg_config file prefix libdir includedir)
    list(JOIN static_link_options " " private_libraries)
    if(NOT prefix STREQUAL /usr)
        set(run_path_option " -Wl,-rpath,\${libdir}")
    endif()
    cmake_path(ABSOLUTE_PATH libdir BASE_DIRECTORY "\${prefix}")
    cmake_path(ABSOLUTE_PATH includedir BASE_DIRECTORY "\${prefix}")
    configure_file(${packaging}/weir.pc.in ${file} @ONLY)
endfunction()

set(way_up ${CMAKE_INSTALL_PREFIX})
cmake_path(RELATIVE_PATH way_up BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
set(folders ${CMAKE_INSTALL_LIBDIR} ${CMAKE_INSTALL_INCLUDEDIR})
write_pkg_config(${generated}/movable/weir.pc "\${pcfiledir}/${way_up}" ${folders})
write_pkg_config(${generated}/system/weir.pc /usr ${folders})
write_pkg_config(weir-uninstalled.pc ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} include)
install(CODE "
    set(variant movable)
    if(CMAKE_INSTALL_PREFIX STREQUAL /usr)
        set(variant system)
    endif()")
install(FILES ${generated}/\${variant}/weir.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The man page, completion and the manual.

configure_file(${packaging}/weir.1.in ${generated}/weir.1 @ONLY)
install(FILES ${generated}/weir.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

install(FILES ${packaging}/completions/weir.bash RENAME weir
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${packaging}/completions/weir.zsh RENAME _weir
    DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES ${packaging}/completions/weir.fish
    DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

install(FILES LICENSE README.md TYPE DOC)
install(FILES include/weir.h DESTINATION ${CMAKE_INSTALL_DOCDIR}/include) # the manual links to it
install(DIRECTORY docs examples TYPE DOC MESSAGE_NEVER
    PATTERN __pycache__ EXCLUDE
    PATTERN *.so EXCLUDE)

# The target python_package makes the folder python/ in the build, from which a wheel is packed:
#
#   python/weir/      the package, which PYTHONPATH=build/python finds
#   python/bin/weir   the command
#
# A wheel cannot ask for the system's packages, so both have their libraries linked in.

find_path(PYTHON_INCLUDE_DIR Python.h
    PATH_SUFFIXES python3.11 python3.12 python3.13 python3.14)
if(NOT PYTHON_INCLUDE_DIR)
    add_custom_target(python_package
        COMMAND ${CMAKE_COMMAND} -E echo "Python.h of Python 3.11 or later is missing"
        COMMAND ${CMAKE_COMMAND} -E false)
    return()
endif()

get_target_property(libraries weir_dependencies INTERFACE_LINK_LIBRARIES)
list(APPEND libraries ${UV_LIBRARY})
prefer_archives(libraries)
set(folder ${PROJECT_BINARY_DIR}/python)

file(GLOB native_sources CONFIGURE_DEPENDS native/*.c)
add_library(python_native MODULE ${native_sources} $<TARGET_OBJECTS:weir_objects>)
target_compile_definitions(python_native PRIVATE Py_LIMITED_API=0x030B0000 PY_SSIZE_T_CLEAN)
target_include_directories(python_native PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(python_native SYSTEM PRIVATE ${PYTHON_INCLUDE_DIR})
target_link_libraries(python_native PRIVATE ${libraries})
target_link_options(python_native PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
set_target_properties(python_native PROPERTIES
    PREFIX ""
    OUTPUT_NAME _native.abi3
    LIBRARY_OUTPUT_DIRECTORY ${folder}/weir)

add_executable(python_command $<TARGET_OBJECTS:weir>)
add_dependencies(python_command weir)
target_link_libraries(python_command PRIVATE
    $<TARGET_FILE:weir_server> $<TARGET_FILE:weir_llhttp> $<TARGET_FILE:weir_core> ${libraries})
set_target_properties(python_command PROPERTIES
    OUTPUT_NAME weir
    LINKER_LANGUAGE C
    RUNTIME_OUTPUT_DIRECTORY ${folder}/bin)

file(MAKE_DIRECTORY ${folder}/weir)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} weir/*.py weir/*.pyi)
foreach(module IN LISTS modules ITEMS weir/py.typed)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${folder}/${module} SYMBOLIC)
endforeach()

add_custom_target(python_package)
add_dependencies(python_package python_native python_command)

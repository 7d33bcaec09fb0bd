# The sources are compiled once, and packed three ways:
#
#   weir_core     every symbol, for the command line and the tests
#   weir_shared   libweir.so, which exports only weir_*
#   weir_static   libweir.a, likewise

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
file(GLOB_RECURSE client_sources CONFIGURE_DEPENDS src/cli/* src/server/*)
list(REMOVE_ITEM core_sources ${client_sources} ${left_out_sources})

target_link_libraries(weir_dependencies INTERFACE ${CMAKE_DL_LIBS})

add_library(weir_objects OBJECT ${core_sources})
target_include_directories(weir_objects PRIVATE include src)
target_link_libraries(weir_objects PRIVATE weir_headers)
set(objects $<TARGET_OBJECTS:weir_objects>)

add_library(weir_core STATIC ${objects})
target_include_directories(weir_core INTERFACE include src)
target_link_libraries(weir_core INTERFACE weir_dependencies)
set_target_properties(weir_core PROPERTIES ARCHIVE_OUTPUT_DIRECTORY internal)

set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
add_library(weir_shared SHARED ${objects})
target_include_directories(weir_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(weir_shared PRIVATE weir_dependencies)
target_link_options(weir_shared PRIVATE LINKER:--version-script=${exports})
set_target_properties(weir_shared PROPERTIES
    OUTPUT_NAME weir
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}
    LINK_DEPENDS ${exports})

# An archive cannot hide what its members share, so they are first joined into one object.
# The tables of C++ templates are "unique" symbols, which can be made local only once they are weak.
find_program(GNU_LD ld REQUIRED)
find_program(GNU_OBJCOPY objcopy REQUIRED)
add_custom_command(
    OUTPUT weir.o
    COMMAND ${GNU_LD} --relocatable --force-group-allocation -o weir.o ${objects}
    COMMAND ${GNU_OBJCOPY} --wildcard --weaken-symbol=_Z* weir.o
    COMMAND ${GNU_OBJCOPY} --wildcard --keep-global-symbol=weir_* weir.o
    DEPENDS weir_objects ${objects}
    COMMAND_EXPAND_LISTS
    VERBATIM)
add_library(weir_static STATIC weir.o)
target_include_directories(weir_static INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(weir_static INTERFACE $<BUILD_INTERFACE:weir_dependencies>)
set_target_properties(weir_static PROPERTIES OUTPUT_NAME weir LINKER_LANGUAGE C)

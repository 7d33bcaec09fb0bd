cmake_minimum_required(VERSION 3.25)

# Clang has libFuzzer, and its sanitizers run faster than GCC's.
if(CMAKE_BUILD_TYPE STREQUAL "Asan" AND NOT CMAKE_C_COMPILER AND NOT DEFINED ENV{CC})
    set(CMAKE_C_COMPILER clang)
    set(CMAKE_CXX_COMPILER clang++)
endif()

project(weir VERSION 0.1.0 DESCRIPTION "SQL queries whose answers stay current" LANGUAGES C CXX)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/libraries.cmake)

include(cmake/command.cmake)
include(cmake/console.cmake)
include(cmake/install.cmake)
include(cmake/package.cmake)

# Makes FOLDER/NAME from each FOLDER/NAME.c, and a target FOLDER_programs that builds them all.
# A source that has a header beside it is a library's, and is left out.
function(add_programs folder)
    add_custom_target(${folder}_programs)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/${name}.h)
            continue()
        endif()
        add_executable(${folder}_${name} EXCLUDE_FROM_ALL ${source})
        target_link_libraries(${folder}_${name} PRIVATE ${ARGN})
        set_target_properties(${folder}_${name} PROPERTIES
            OUTPUT_NAME ${name}
            RUNTIME_OUTPUT_DIRECTORY ${folder})
        add_dependencies(${folder}_programs ${folder}_${name})
    endforeach()
endfunction()

# Makes NAME.so, which knows only weir.h, and needs no symbol of its host, not even a sanitizer's.
function(add_plugin target source folder)
    cmake_path(GET source STEM name)
    add_library(${target} MODULE ${source})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include)
    target_compile_options(${target} PRIVATE -fno-sanitize=all
        "$<$<C_COMPILER_ID:Clang>:-fno-sanitize-coverage=${fuzzer_coverage}>")
    target_link_options(${target} PRIVATE -fno-sanitize=all)
    set_target_properties(${target} PROPERTIES
        PREFIX ""
        OUTPUT_NAME ${name}
        LIBRARY_OUTPUT_DIRECTORY ${folder})
endfunction()

add_plugin(example_plugin examples/plugin/atmosphere.c examples/plugin)
add_programs(examples weir_static)
add_dependencies(examples_programs example_plugin)
add_library(bench_columns STATIC EXCLUDE_FROM_ALL bench/columns.c)
target_include_directories(bench_columns PUBLIC bench include)
add_programs(bench m)
target_link_libraries(bench_changes PRIVATE weir_static)
target_link_libraries(bench_modes PRIVATE weir_static)
find_package(PostgreSQL QUIET)
foreach(client bench_client_copy bench_client_latency)
    target_link_libraries(${client} PRIVATE $<TARGET_NAME_IF_EXISTS:PostgreSQL::PostgreSQL>)
endforeach()

find_library(CMOCKA_LIBRARY cmocka)
find_package(SQLite3 QUIET)
if(CMOCKA_LIBRARY AND SQLite3_FOUND AND PostgreSQL_FOUND)
    add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()

# The tests of a benchmark, and those of the Python package, run in the release build only.
function(add_tested_benchmark target)
    add_dependencies(bench_programs ${target})
    if(TARGET test_programs AND CMAKE_BUILD_TYPE STREQUAL "Release")
        add_dependencies(test_programs ${target})
    endif()
endfunction()

foreach(family nexmark loops many linear_road python_push)
    add_subdirectory(bench/${family} EXCLUDE_FROM_ALL)
endforeach()

add_subdirectory(bindings/python EXCLUDE_FROM_ALL)
add_tested_benchmark(python_package)

add_subdirectory(bindings/flink EXCLUDE_FROM_ALL)

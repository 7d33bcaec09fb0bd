# Languages, warnings, and the build types: Release, Debug, Asan (with UBSan) and Tsan.

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
    -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wundef
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
    $<$<C_COMPILER_ID:Clang>:-Wno-missing-field-initializers>
    -fno-strict-aliasing # values are viewed as words
    -ffp-contract=off # a fused multiply-add would make answers depend on the processor
)
add_link_options(LINKER:--as-needed)

# The C++ file only instantiates templates, and loading libstdc++ would double start-up time.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti;-fno-threadsafe-statics>")
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
set(CMAKE_CXX_LINKER_PREFERENCE 0)
set(CMAKE_CXX_LINKER_PREFERENCE_PROPAGATES OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

# Counters guide the fuzzers. Tracing comparisons too would slow all the other tests.
set(fuzzer_coverage inline-8bit-counters,pc-table)

# For the many programs that only tests run. They are linked side by side, so threads are a loss.
set(quick_link_options -fuse-ld=lld LINKER:--threads=1,-O0,--build-id=none)

if(CMAKE_BUILD_TYPE STREQUAL "Asan")
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
    add_compile_options(-g1 -fno-omit-frame-pointer ${sanitizers})
    add_link_options(${sanitizers})
    # Relocating the sanitizers' tables would be much of a short run.
    add_link_options("$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>")
    if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
        set(has_fuzzer TRUE)
        add_compile_options(
            -fsanitize-coverage=${fuzzer_coverage}
            -fno-sanitize=pointer-overflow # objects to NULL + 0, the end of an empty array
            -fno-sanitize=null,object-size # repeat what ASan does
            -fno-sanitize=function,vptr # need libstdc++
        )
        add_link_options(${quick_link_options})
    else()
        # With GCC's shared runtimes, UBSan ignores the log_path by which tests/run.py finds reports.
        add_link_options(-static-libasan -static-libubsan)
    endif()
elseif(CMAKE_BUILD_TYPE STREQUAL "Tsan")
    add_compile_options(-g1 -fsanitize=thread)
    add_link_options(-fsanitize=thread)
endif()

# Optimising instrumented code takes longer than most of it ever runs. So a sanitizer's build
# optimises only the folders in which the tests spend their time, and not those below them.
if(CMAKE_BUILD_TYPE MATCHES "^(Asan|Tsan)$")
    foreach(folder base connect data dataflow engine/queries engine/sharing expr format operators plan sql state)
        file(GLOB busy_sources CONFIGURE_DEPENDS src/${folder}/*.c)
        set_source_files_properties(${busy_sources} PROPERTIES COMPILE_OPTIONS -O1)
    endforeach()
endif()

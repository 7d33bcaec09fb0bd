cmake_minimum_required(VERSION 3.25)
project(weir VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wformat=2 -Werror)

find_package(Threads REQUIRED)
find_package(dragonbox REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/src/cli/")
add_library(weir_core STATIC ${core_sources})
target_include_directories(weir_core PUBLIC include src)
target_link_libraries(weir_core PUBLIC Threads::Threads utf8proc m PRIVATE dragonbox::dragonbox)

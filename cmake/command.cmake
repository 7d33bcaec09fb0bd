# The command, and the server inside it. Both are clients of the library, which needs neither.

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(weir ${cli_sources})
target_link_libraries(weir PRIVATE weir_core)

find_library(EDIT_LIBRARY edit REQUIRED)
target_link_libraries(weir PRIVATE ${EDIT_LIBRARY})

# find_package(weir) gives two targets: weir::weir is the shared library, weir::static the archive.

include("${CMAKE_CURRENT_LIST_DIR}/weir-targets.cmake")

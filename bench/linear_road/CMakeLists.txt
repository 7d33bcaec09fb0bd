add_executable(linear_road_drive answers.c feed.c main.c traffic.c validator.c)
target_link_libraries(linear_road_drive PRIVATE bench_columns weir_static)
set_target_properties(linear_road_drive PROPERTIES OUTPUT_NAME drive)
add_tested_benchmark(linear_road_drive)

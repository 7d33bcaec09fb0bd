add_executable(bench_loops
    dquob.c long_window.c main.c one_row.c threads.c trial.c yahoo.c)
target_link_libraries(bench_loops PRIVATE bench_columns weir_static)
set_target_properties(bench_loops PROPERTIES OUTPUT_NAME trial)
add_tested_benchmark(bench_loops)

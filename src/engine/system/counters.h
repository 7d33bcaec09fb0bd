/* What an input counts only so that `weir_inputs` can show it. None of it is stored. */
#ifndef WEIR_ENGINE_SYSTEM_COUNTERS_H
#define WEIR_ENGINE_SYSTEM_COUNTERS_H

#include <stddef.h>
#include <stdint.h>

/* Rows are counted in spans of ten seconds. The first span begins with the first row. */
typedef struct InputCounters {
    int64_t late_rows;
    int64_t malformed_rows;
    int64_t shed_rows;
    int64_t offered_rows;     /* that a shedding source has kept or shed */
    int64_t first_arrival_ns; /* these two are 0 before any row */
    int64_t last_arrival_ns;
    int64_t span; /* of the latest row */
    int64_t rows_in_span;
    int64_t rows_in_span_before;
} InputCounters;

void counters_add_rows(InputCounters *counters, size_t count, int64_t now_ns);

/* Rows a second, over the span that `now_ns` is in and the one before it. */
double counters_rate(const InputCounters *counters, int64_t now_ns);

#endif

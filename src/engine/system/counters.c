#include "engine/system/counters.h"

#define SECOND_NS INT64_C(1000000000)
#define SPAN_NS (10 * SECOND_NS)

static void move_to(InputCounters *counters, int64_t now_ns)
{
    int64_t span = (now_ns - counters->first_arrival_ns) / SPAN_NS;
    if (span > counters->span) {
        counters->rows_in_span_before = span == counters->span + 1 ? counters->rows_in_span : 0;
        counters->rows_in_span = 0;
        counters->span = span;
    }
}

void counters_add_rows(InputCounters *counters, size_t count, int64_t now_ns)
{
    if (counters->first_arrival_ns == 0) {
        counters->first_arrival_ns = now_ns;
    }
    move_to(counters, now_ns);
    counters->last_arrival_ns = now_ns;
    counters->rows_in_span += (int64_t)count;
}

/* No less than a second counts, or the first row would seem a flood. */
double counters_rate(const InputCounters *counters, int64_t now_ns)
{
    InputCounters now = *counters;
    move_to(&now, now_ns);
    int64_t start_ns = now.first_arrival_ns + (now.span > 0 ? now.span - 1 : 0) * SPAN_NS;
    int64_t length_ns = now_ns - start_ns > SECOND_NS ? now_ns - start_ns : SECOND_NS;
    return (double)(now.rows_in_span + now.rows_in_span_before) * SECOND_NS / (double)length_ns;
}

/* The incidents of a shedding source: one at once, then at most one a second, and one at its end.
 */
#include "engine/inputs/shedder.h"

#include <inttypes.h>
#include <stdio.h>

#define REPORT_INTERVAL_NS INT64_C(1000000000)

static int64_t wall_clock_ns(const Input *input)
{
    WallClock clock = input->engine->sequencer.wall_clock;
    return clock.now_ns(clock.context);
}

int64_t input_time_to_shed_report(const Input *input)
{
    const ShedTally *tally = input->shedder == NULL ? NULL : shedder_tally(input->shedder);
    if (tally == NULL || input->counters.shed_rows == tally->reported_shed_rows) {
        return TIME_NEVER;
    }
    int64_t since_ns = wall_clock_ns(input) - tally->reported_ns;
    bool is_due = tally->reported_ns == 0 || since_ns < 0 || since_ns >= REPORT_INTERVAL_NS;
    return is_due ? 0 : REPORT_INTERVAL_NS - since_ns;
}

bool input_report_shedding(Input *input, bool is_last)
{
    weir *engine = input->engine;
    int64_t wait_ns = input_time_to_shed_report(input);
    if (wait_ns == TIME_NEVER || (wait_ns > 0 && !is_last) || engine->health != ENGINE_WELL) {
        return true;
    }
    const InputCounters *counters = &input->counters;
    ShedTally *tally = shedder_tally(input->shedder);
    int64_t shed_rows = counters->shed_rows - tally->reported_shed_rows;
    int64_t offered_rows = counters->offered_rows - tally->reported_offered_rows;
    char message[200];
    snprintf(message, sizeof message,
             "%" PRId64 " of %" PRId64 " rows (%.1f%%) were dropped at random, to stay within %s",
             shed_rows, offered_rows, 100.0 * (double)shed_rows / (double)offered_rows,
             duration_spelled(tally->max_delay_ns, TIME_SYSTEM).text);
    const char *hint = tally->reported_ns != 0
                           ? NULL
                           : "rows come faster than the queries and their readers take them; a "
                             "longer max_delay rides out longer bursts";
    tally->reported_shed_rows = counters->shed_rows;
    tally->reported_offered_rows = counters->offered_rows;
    tally->reported_ns = wall_clock_ns(input);
    engine_report_incident(engine, (weir_incident){.kind = "shed",
                                                   .object = input->schema.name,
                                                   .message = message,
                                                   .hint = hint});
    return sequencer_submit(engine, (Event){.kind = EVENT_INCIDENT});
}

bool inputs_report_shedding(weir *engine)
{
    for (Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
        if (!input_report_shedding(input, true)) {
            return false;
        }
    }
    return true;
}

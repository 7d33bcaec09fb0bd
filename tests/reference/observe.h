/* What Weir makes of a scenario, seen through weir.h. */
#ifndef REFERENCE_OBSERVE_H
#define REFERENCE_OBSERVE_H

#include <weir.h>

#include "scenario.h"

typedef struct Settings {
    const char *batch_rows; /* NULL for the default */
    const char *sharing;
    const char *adaptation;
    bool has_two_threads;
    bool disables_rules;
    bool has_constant_hash;
    bool reloads_state;
    bool emits_final;
    unsigned restart_seed; /* if not 0: on a folder, and closed or crashed again and again */
} Settings;

typedef struct Change {
    int64_t diff;
    Row row; /* with its time, or on system time the number of its read */
    struct Change *next;
} Change;

typedef struct Observation {
    const char *fault;   /* an error, or a result of the wrong form; else NULL */
    Change *changes;     /* as they were delivered */
    size_t opened_count; /* of results */
    size_t closed_count;
    size_t late_count;
    bool misses_removal;
    const char *stop; /* why the query was stopped; else NULL */
} Observation;

/* The scenario's files must be in `folder`. */
Observation observe_weir(const Scenario *scenario, Settings settings, const char *folder);

/* `folder` is where the scenario's files are. */
bool configure_engine(weir *engine, const Scenario *scenario, Settings settings,
                      const char *folder);

/* In both, `leading` columns come before the query's own: none, `_time`, or that and `_diff`. */
const char *fault_in_columns(const Columns *columns, size_t leading, const weir_result *result);
Change *read_change(const Columns *columns, size_t leading, const weir_rows *rows, size_t row);

/* The options that make the command line do the same. */
const char *options_text(const Scenario *scenario, Settings settings);

#endif

/*
 * WITH (on_overload = 'shed'): a source around a live one, which gives a random sample of its rows
 * when the engine has no time for all.
 *
 *   live source -> drained at every read -> queue -> sampled at the front -> sequencer
 *
 * Rows are sampled as they leave the queue, when most is known: a burst that fits loses nothing.
 * The log has only the rows that were kept, and the incidents, so a replay decides nothing again.
 * That is why this may read the wall clock, and draw lots, outside the sequencer.
 */
#ifndef WEIR_ENGINE_INPUTS_SHEDDER_H
#define WEIR_ENGINE_INPUTS_SHEDDER_H

#include "engine/inputs/input.h"

typedef struct Shedder Shedder;

/* shed_options.c */

bool overload_is_option(const char *name);

/* Checks the options against the definition. `*max_delay_ns` is 0 if the source is to wait. */
bool overload_read_options(Input *input, const AstCreateInput *definition, int64_t *max_delay_ns);

/* Fails if a column of that name makes a stream a changelog. */
bool overload_check_column(const char *name, Place place, Error *error);

/* shedder.c */

/* Puts a shedder in the place of the input's source. Closing it closes both. */
bool shedder_install(Input *input, int64_t max_delay_ns);

/* Comes when the engine has dealt with what a read gave. */
void shedder_end_step(Shedder *shedder);

/* shed_report.c */

/* Until `input_report_shedding` has something to do; TIME_NEVER if no row is left to report. */
int64_t input_time_to_shed_report(const Input *input);

/* Raises an incident for the rows that were shed since the last, if it is due or the last. */
bool input_report_shedding(Input *input, bool is_last);

/* The last report of each input. */
bool inputs_report_shedding(weir *engine);

/* What a shedder has done, and how much of that has been told. */
typedef struct ShedTally {
    int64_t max_delay_ns;
    int64_t reported_shed_rows;
    int64_t reported_offered_rows; /* with those that came while none was shed */
    int64_t reported_ns;           /* on the wall clock; 0 before the first report */
} ShedTally;

ShedTally *shedder_tally(Shedder *shedder);

#endif

/*
 * What a shedding source decides by the clock: how many rows go into a step, how long it may read
 * between two steps, and what share of the waiting rows there is time for.
 *
 * A turn runs from one read by the engine to the next, so it includes all else that the thread
 * does: other inputs, a sync of the log, a wait for whoever reads the results.
 *
 *   |------------------ turn ------------------|
 *   | drain the source | step | all else       | drain ...
 *
 * With N rows waiting, and an engine that takes r rows a second, the share is at most r·d/N, where
 * d is the delay aimed at. Rows then leave the queue at N/d a second, so under a load of λ
 *
 *   dN/dt = λ - N/d
 *
 * and the share settles at r/λ without overshooting. λ is never estimated.
 */
#ifndef WEIR_ENGINE_INPUTS_SHED_PACE_H
#define WEIR_ENGINE_INPUTS_SHED_PACE_H

#include "engine/inputs/shed_queue.h"

typedef struct Turn {
    size_t rows;  /* 0 if the source had nothing */
    bool is_full; /* more rows would have been taken, had the step been larger */
    int64_t length_ns;
    double greed; /* its step's time over the mean of all sources whose rows wait; 0 if unknown */
} Turn;

typedef struct ShedPace {
    int64_t max_delay_ns;
    size_t step_rows;
    Turn previous;
    int64_t fixed_ns; /* the part of a turn that fewer rows would not shorten */

    /* The rate is a moving mean over spans of turns, since the source last had nothing. */
    Turn span;
    size_t span_count;
    double rows_per_ns;
} ShedPace;

void shed_pace_init(ShedPace *pace, int64_t max_delay_ns);
void shed_pace_add_turn(ShedPace *pace, Turn turn);

/* How long a turn should take. */
int64_t shed_pace_turn_ns(const ShedPace *pace);

/* The probability with which the next rows are kept. It is 1 until the rate is known. */
double shed_pace_share(const ShedPace *pace, const ShedQueue *queue, int64_t now_ns);

#endif

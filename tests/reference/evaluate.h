/* The right answer to a scenario, worked out afresh at each instant. */
#ifndef REFERENCE_EVALUATE_H
#define REFERENCE_EVALUATE_H

#include "arrival.h"

/* On system time it is a read: the time is its number, from 1, and all that it sees is added. */
typedef struct Instant {
    int64_t time;
    Bag added;
    Bag removed;
    Bag passes; /* a loop's added rows in the order of their passes, which `sequence` tells apart */
} Instant;

typedef struct Answer {
    Instant *instants; /* from the first to the last; nothing changes at a time left out */
    size_t instant_count;
    Bag contents; /* at the end */
    size_t change_count;
    size_t late_count;
    bool misses_removal;
    bool stops; /* at a change to what is ORIGINAL, with nothing from then on */
} Answer;

/* False if the scenario makes no test: it is too large, or the language leaves its answer open. */
bool evaluate_scenario(const Scenario *scenario, Answer *answer);

/*
 * The same for arrivals that are given, by the id of their input, at each integer time from `first`
 * through `last`. The answer ends before the first instant that makes no test.
 */
Answer evaluate_span(const Scenario *scenario, const Arrivals *const *arrivals, int64_t first,
                     int64_t last);

/* How far the query runs on once its inputs have ended, the latest of them at `arrival`. */
int64_t last_instant(const Scenario *scenario, int64_t arrival);

#endif

/* Section 3 of the language: which rows of an input are late, and the order of the others. */
#ifndef REFERENCE_ARRIVAL_H
#define REFERENCE_ARRIVAL_H

#include "scenario.h"

typedef struct Arrivals {
    Event *released; /* in time order, ties as they arrived; hidden columns are set */
    size_t count;
    size_t late_count;
    int64_t first_time;        /* of a row or a heartbeat; INT64_MAX if there is none */
    int64_t last_time;         /* INT64_MIN if there is none */
    bool has_timeless_removal; /* it takes the highest time so far, but there was none */
    int64_t watermark;
    int64_t row_count; /* late ones too */
} Arrivals;

Arrivals *start_arrivals(size_t capacity);
const Arrivals *arrivals_of(const Scenario *scenario, const Input *input);

/* Keeps the arrivals in time order. */
void add_arrival(Arrivals *arrivals, Event event);

/* Changes what the input holds. False if a row that it removes is not there. */
bool apply_change(const Event *event, Bag *held);

#endif

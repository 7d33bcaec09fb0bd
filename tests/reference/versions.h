/* Rows that hold for a stretch of time: the versions of a table, and interval events. */
#ifndef REFERENCE_VERSIONS_H
#define REFERENCE_VERSIONS_H

#include "arrival.h"

/* Ends the versions whose rows the relation no longer has, and starts one for each new row. */
Bag versions_after(Bag versions, Bag relation, int64_t now);

/* All versions that statements give a table, timed in PLACES_PER_TICK. */
Bag live_versions(const Arrivals *changes);

/* `events` are the input's rows so far, in their order. */
Bag valid_events(const Input *input, Bag events, int64_t now);

#endif

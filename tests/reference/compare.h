/* Holds what Weir delivered against the right answer. */
#ifndef REFERENCE_COMPARE_H
#define REFERENCE_COMPARE_H

#include "evaluate.h"
#include "observe.h"

/* Describes the first difference. NULL if there is none. */
const char *find_difference(const Scenario *scenario, Settings settings, const Answer *answer,
                            const Observation *observation);

/* NULL if what was delivered comes to the expected change, which is net. */
const char *compare_instants(const Scenario *scenario, const Instant *expected,
                             const Instant *delivered);

/* NULL if the changes are in order, with counts that can be. */
const char *fault_in_sequence(const Scenario *scenario, const Change *change);

#endif

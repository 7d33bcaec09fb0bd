/* Holds what Weir delivered against the right answer. */
#ifndef REFERENCE_COMPARE_H
#define REFERENCE_COMPARE_H

#include "evaluate.h"
#include "observe.h"

/* Describes the first difference. NULL if there is none. */
const char *find_difference(const Scenario *scenario, Settings settings, const Answer *answer,
                            const Observation *observation);

#endif

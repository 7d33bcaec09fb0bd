/* Makes a failure easier to read. */
#ifndef REFERENCE_SHRINK_H
#define REFERENCE_SHRINK_H

#include "trial.h"

/* Cuts the scenario down to the query, parts and events without which it would not fail so. */
void shrink_scenario(Scenario *scenario, Failure *failure);

#endif

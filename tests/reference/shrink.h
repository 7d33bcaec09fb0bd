/* Makes a failure easier to read. */
#ifndef REFERENCE_SHRINK_H
#define REFERENCE_SHRINK_H

#include "trial.h"

/* Cuts the scenario down to an inner query and the events without which it would pass. */
void shrink_scenario(Scenario *scenario, Failure *failure);

#endif

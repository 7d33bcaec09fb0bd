/* Makes a failure easier to read. */
#ifndef REFERENCE_SHRINK_H
#define REFERENCE_SHRINK_H

#include "trial.h"

/* A hang costs its whole time limit at each attempt. */
enum {
    PATIENCE_SECONDS = 25
};

/* Two wrong answers are; two errors or crashes are if their first lines differ only in numbers. */
bool are_alike(const char *left, const char *right);

/* Cuts the scenario down to the query, parts and events without which it would not fail so. */
void shrink_scenario(Scenario *scenario, Failure *failure);

#endif

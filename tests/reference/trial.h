/* Runs Weir on a scenario in a process of its own, so that a crash or a hang is one failure. */
#ifndef REFERENCE_TRIAL_H
#define REFERENCE_TRIAL_H

#include "evaluate.h"
#include "observe.h"

typedef struct Failure {
    Settings settings;
    const char *description;
} Failure;

/* Tries the settings in turn, and describes the first that fails. */
bool passes_trial(const Scenario *scenario, const Answer *answer, const Settings *settings,
                  size_t settings_count, Failure *failure);

void write_files(const Scenario *scenario, const char *folder);

#endif

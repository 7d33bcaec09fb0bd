/* Runs Weir on a scenario in a process of its own, so that a crash or a hang is one failure. */
#ifndef REFERENCE_TRIAL_H
#define REFERENCE_TRIAL_H

#include "evaluate.h"
#include "observe.h"

typedef struct Failure {
    Settings settings;
    const char *description;
} Failure;

/* Describes what is wrong under these settings. NULL if nothing is. */
typedef const char *Check(void *context, Settings settings);

/* Each tries the settings in turn, and describes the first that fails. */
bool passes_check(Check *check, void *context, const Settings *settings, size_t settings_count,
                  Failure *failure);
bool passes_trial(const Scenario *scenario, const Answer *answer, const Settings *settings,
                  size_t settings_count, Failure *failure);

/* Zeroed memory that a check can write to for its caller. */
void *allocate_shared(size_t size);
void free_shared(void *block, size_t size);

void write_file(const char *folder, const char *name, const char *text);
void write_files(const Scenario *scenario, const char *folder);

#endif

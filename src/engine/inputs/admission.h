/* One arrival of rows, while an input takes it in. */
#ifndef WEIR_ENGINE_INPUTS_ADMISSION_H
#define WEIR_ENGINE_INPUTS_ADMISSION_H

#include "engine/inputs/input.h"

typedef enum Fault {
    FAULT_NONE,
    FAULT_OPERATION,
    FAULT_DIFF,
    FAULT_UPDATE_WITHOUT_KEY,
    FAULT_NULL,
    FAULT_TIME_OUT_OF_RANGE,
    FAULT_TIME_AHEAD,
    FAULT_IN_RECORD, /* another row of its record is unfit */
    FAULT_COMPUTED,  /* the only one that leaves its row in */
} Fault;

typedef struct Admission {
    Input *input;
    const NewRows *rows;
    Time stamp; /* of a commit */
    Arena *scratch;
    uint8_t *faults;
    Time *times;
    int64_t *sequence;
    int64_t *weights; /* these two only for a table */
    int64_t *by_key;
    void **groups; /* with PER */
    Batch batch;   /* all the rows, as the reorder buffer holds them */
} Admission;

static inline bool admission_is_removal(const Admission *admission, size_t row)
{
    return admission->weights != NULL && admission->weights[row] < 0;
}

/* changes.c. Removes all the rows of the part's table, as a commit at `stamp` would. */

bool input_clear(const NewRows *part, Time stamp);

/* admission_check.c */

/* Reads each row's operation and event time, and marks those that are unfit. */
bool admission_check(Admission *admission);
bool admission_lacks_value(const Admission *admission, size_t field, size_t row);

/* Whether the rows are live, and the input's time is near the wall clock's. */
bool admission_tracks_wall_clock(const Admission *admission);

/* admission_report.c */

void admission_report_fault(const Admission *admission, size_t row);
void admission_report_late(const Admission *admission, size_t row);

#endif

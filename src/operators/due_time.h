/* Finding the tick at which a condition on the clock turns true for a row. */
#ifndef WEIR_OPERATORS_DUE_TIME_H
#define WEIR_OPERATORS_DUE_TIME_H

#include "operators/operators.h"

/*
 * For each row, the first tick at which it is due, or TIME_NEVER. A row that was due before its own
 * time gets the tick before that time. `is_unknown` marks the rows whose condition is NULL.
 * `guess_offset` only affects speed: it is how far the last due time was from its guess.
 */
bool find_due_times(const TimerSpec *spec, const Batch *batch, int64_t *guess_offset, Time *times,
                    bool *is_unknown, Arena *arena);

/* The early rows are those that are known not to be due by the batch's last instant. */
bool split_early_rows(const TimerSpec *spec, const Batch *batch, Batch *early, Batch *others,
                      Arena *arena);

#endif

/*
 * Aggregates in C. There are two accumulators: one keeps the routine's state, and the other keeps
 * the rows and computes each result afresh.
 *
 * The argument is the routine's only one, or a pack of them, or the state of a part of the group.
 */
#ifndef WEIR_EXPR_AGGREGATES_ROUTINE_AGGREGATE_H
#define WEIR_EXPR_AGGREGATES_ROUTINE_AGGREGATE_H

#include "expr/aggregates/accumulators.h"
#include "expr/routine.h"

bool routine_takes_pack(const Routine *routine);
bool routine_has_parts(const Routine *routine);
bool routine_keeps_rows(const Aggregate *aggregate, Expiry expiry);

Accumulator routine_state_accumulator(void);
Accumulator routine_rows_accumulator(void);

/* Shows the routine these values of the accumulator's argument. None is NULL or a part. */
bool routine_expose_values(const RoutineCall *call, const Vector *values, size_t count,
                           weir_argument *exposed);

/* `room` is as large and as aligned as a state. */
void routine_merge_part(const Routine *routine, void *state, const String *part, void *room);

/* Passes on a failure of the latest call, unless the time is TIME_NEVER. */
bool routine_report(const Accumulation *pass, const RowFailure *failure, Time time);

/* Gives the slot the state's result, and then takes the arena back to `mark`. */
bool routine_write_result(const Accumulation *pass, RoutineCall *call, const void *state,
                          uint32_t slot, Time report_at, ArenaMark mark);

#endif

/*
 * What each operator of a graph has done, for EXPLAIN ANALYZE.
 *
 * Rows are always counted, by the batch. Time and the peak of the state are measured only where a
 * blueprint has a profile, which outlasts the graph.
 */
#ifndef WEIR_DATAFLOW_PROFILE_H
#define WEIR_DATAFLOW_PROFILE_H

#include "dataflow/graph.h"

typedef struct Profile {
    Measurement *measurements; /* for each node, with its state at its largest */
    Measurement *running;      /* the one that time counts for, or NULL */
    int64_t since_ns;
    int64_t start_ns; /* when it was attached */
} Profile;

/* Has the blueprint's graphs measured from now on. */
bool profile_attach(Blueprint *blueprint, Arena *arena);

/* Takes the measurements of another blueprint. False if that has other operators. */
bool profile_copy(Blueprint blueprint, Blueprint measured);

/* These two stand around a call of an operator. The first returns what the second needs. */
Measurement *profile_enter(const Operator *self);
void profile_leave(const Operator *self, Measurement *caller);

/* For an operator that is about to be freed. */
void profile_collect(const Operator *self);

/* As it stands now, and without time. */
Measurement operator_measure(const Operator *self);

#endif

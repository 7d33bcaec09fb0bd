/*
 * What DISTINCT aggregates keep: a count for each pair of a group's keys and a value. An
 * accumulator sees a value only when that count leaves zero or returns to it.
 *
 *   | TableRow | the owner's count | a count for each guest | the keys | the value |
 *
 * An aggregate of a column has a pair for all that any other sees of that column under a FILTER. So
 * those are its guests, and a row costs one lookup for them all. Each is saved as if it were alone.
 */
#ifndef WEIR_OPERATORS_DISTINCT_H
#define WEIR_OPERATORS_DISTINCT_H

#include "operators/operators.h"
#include "state/row_table.h"

/* One for each aggregate of a grouping. It stays zeroed if that is not DISTINCT. */
typedef struct Distinct {
    struct Distinct *owner; /* of the table with its counts; it may be itself */
    size_t place;           /* among a pair's counts */

    /* The rest is an owner's. */
    const Expr *argument;
    size_t guest_count;
    Type *types;
    RowTable pairs;

    /* Within a batch: the pairs of the rows that have a value, and those rows' numbers. */
    void **found;
    uint32_t *sources;
    size_t found_count;
} Distinct;

typedef struct Distincts {
    Operator *host;
    const GroupingSpec *spec;
    Distinct *items;
} Distincts;

bool distincts_init(Distincts *distincts, Operator *host, const GroupingSpec *spec);
void distincts_release(Distincts *distincts);

/* The weights with which the rows change the set of each group's `values` for one aggregate. */
const int64_t *distincts_weigh(Distincts *distincts, size_t aggregate, const Batch *batch,
                               const Vector *keys, const Vector *values);

/* Follows once all the DISTINCT aggregates have weighed a batch. */
void distincts_end_batch(Distincts *distincts);

/* Forgets the pairs whose keys are not in `groups`. */
bool distincts_drop_orphans(Distincts *distincts, const RowTable *groups);

/* An aggregate's pairs, with its counts for weights. */
bool distincts_visit(Distincts *distincts, size_t aggregate, Time time, BatchVisitor visitor);
bool distincts_load(Distincts *distincts, size_t aggregate, const Batch *batch);

#endif

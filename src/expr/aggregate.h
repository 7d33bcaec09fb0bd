/* Aggregate functions: their types, and the accumulators that compute them. */
#ifndef WEIR_EXPR_AGGREGATE_H
#define WEIR_EXPR_AGGREGATE_H

#include "data/encoding.h"
#include "expr/evaluate.h"
#include "state/heap.h"
#include "state/index.h"

/* What accumulators compute. src/plan/aggregates makes the other aggregates of SQL from these. */
typedef enum AggregateKind {
    AGGREGATE_COUNT,
    AGGREGATE_SUM,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
    AGGREGATE_BIT_AND,
    AGGREGATE_BIT_OR,
    AGGREGATE_BIT_XOR,
    AGGREGATE_MOMENTS,
    AGGREGATE_JOINT_MOMENTS, /* of a pack of y and x */
    AGGREGATE_APPROX_COUNT_DISTINCT,
    AGGREGATE_ROUTINE, /* written in C */

    /* These keep their arguments sorted. */
    AGGREGATE_APPROX_PERCENTILE, /* of values that have been rounded */
    AGGREGATE_PERCENTILE_CONT,
    AGGREGATE_PERCENTILE_DISC,
    AGGREGATE_MODE,
    AGGREGATE_STRING_AGG, /* this one and the rest take packs */
    AGGREGATE_ARRAY_AGG,
    AGGREGATE_JSONB_AGG,
    AGGREGATE_JSONB_OBJECT_AGG,
} AggregateKind;

typedef struct Aggregate {
    AggregateKind kind;
    const Expr *argument; /* NULL for count(*) */
    Type result;
    bool is_distinct;
    bool keeps_first;  /* a min that never changes its mind; only where no row leaves */
    bool merges_parts; /* each argument is the partial result of a part of the group */

    const Expr *fraction; /* of a percentile: a constant DOUBLE, or an array of them */
    bool is_descending;   /* of a percentile or a mode */
    Type packed_types[2]; /* of the values that a list is made from */
    const struct Routine *routine;
} Aggregate;

const char *aggregate_name(AggregateKind kind);

/* As EXPLAIN shows it. */
const char *aggregate_label(const Aggregate *aggregate);

/* Derives `result`. An error has no place. */
bool aggregate_resolve(Aggregate *aggregate, Error *error);

/* Whether both compute the same from the same rows. */
bool aggregate_equals(const Aggregate *left, const Aggregate *right);

/* The type that a part of a group gives its result in, so that merging loses nothing. */
Type aggregate_partial_type(const Aggregate *aggregate);

/* Whether partial results can be merged at all. */
bool aggregate_has_parts(const Aggregate *aggregate);

/* Whether its state grows with the rows of its group. */
bool aggregate_keeps_values(const Aggregate *aggregate, Expiry expiry);

/* Its result on no rows. */
Value aggregate_empty_result(const Aggregate *aggregate);

/* What an accumulator needs besides one group's state. */
typedef struct AccumulatorContext {
    const Aggregate *aggregate;
    Expiry expiry;
    Heap *heap;     /* for state that varies in size; a group with no rows has none */
    Buffer *buffer; /* scratch */
} AccumulatorContext;

enum {
    SCRATCH_SLOT = 0,
};

/*
 * One pass over a batch. For each row: write the group's result to slot `before[row]`, apply the
 * row, and write the result to slot `after[row]`. Results that nobody wants go to SCRATCH_SLOT,
 * which spares the cheap aggregates a branch that cannot be predicted. Where a row wants
 * its `before`, the previous row of its group wanted its `after`. A row of weight 0 only
 * reads. Without `before` and `after`, rows are only applied.
 */
typedef struct Accumulation {
    AccumulatorContext context;
    size_t count;
    void *const *groups;
    size_t state_offset; /* within a group */
    Vector argument;     /* has no values for count(*), or if all weights are 0 */
    Series times;
    const int64_t *weights;
    const uint32_t *before;
    const uint32_t *after;
    Vector results; /* has `nulls` */
    Arena *arena;
    FailureHandler failures;
} Accumulation;

/* A state starts zeroed. */
typedef struct Accumulator {
    size_t state_bytes;
    bool (*accumulate)(const Accumulation *accumulation);
    void (*save)(const AccumulatorContext *context, const void *state, Buffer *buffer);
    bool (*load)(const AccumulatorContext *context, void *state, Decoder *decoder);
    /*
     * Frees what a state holds though its group has rows, and zeroes it. NULL if it holds nothing,
     * and zeroing is enough. Strings that results borrow are retired, as they are by a removal.
     */
    void (*discard)(const AccumulatorContext *context, void *state);
} Accumulator;

Accumulator aggregate_accumulator(const Aggregate *aggregate, Expiry expiry);

#endif

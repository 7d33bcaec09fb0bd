/* Evaluating expressions over a batch. */
#ifndef WEIR_EXPR_EVALUATE_H
#define WEIR_EXPR_EVALUATE_H

#include "data/batch.h"
#include "expr/expr.h"

/*
 * Hears of each bad value, whose result is NULL, with its time. Returning false ends the
 * evaluation.
 */
typedef struct FailureHandler {
    bool (*handle)(void *context, const Error *failure, Time time);
    void *context;
} FailureHandler;

/* Keeps the results of volatile calls, so that a replay has the same. All NULL if nothing does. */
typedef struct VolatileLog {
    /*
     * A result goes by a key that is made of its function and its row, since a replay may meet the
     * rows in another order. The first gives the key's next result, if that is known.
     */
    bool (*recall)(void *context, uint64_t key, Type type, Value *result);
    void (*record)(void *context, const Batch *keys_and_results);
    void *context;
} VolatileLog;

/* A retraction's failure is not reported: it was when the row came. */
struct Evaluation {
    const Batch *batch;
    Arena *arena;
    FailureHandler failures;
    int64_t epoch;            /* see dataflow/operator.h */
    const VolatileLog *draws; /* may be NULL */

    /* For a function that takes long: false means that it must give up. It may be NULL. */
    bool (*may_continue)(void *context);
    void *context;
};

/* The result is in the arena, or is one of the batch's own columns. */
bool expr_evaluate(Evaluation *evaluation, const Expr *expr, Vector *result);

/* The batch with the values of `exprs` for its columns. */
bool expr_evaluate_all(Evaluation *evaluation, const Expr *const *exprs, size_t count,
                       Batch *result);

/* The rows for which a condition is true, in ascending order. */
bool expr_select(Evaluation *evaluation, const Expr *condition, uint32_t **rows, size_t *count);

/* For an expression that reads no row. A bad value is an error. */
bool expr_evaluate_constant(const Expr *expr, Arena *arena, Value *value, Error *error);

/* The handler for a one-time query: the first failure becomes `error`. */
FailureHandler failure_handler_that_stops(Error *error);
FailureHandler failure_handler_that_ignores(void);

#endif

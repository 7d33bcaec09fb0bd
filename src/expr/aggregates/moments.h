/*
 * Moments: the exact sums that every statistic is made from.
 *
 * The accumulator gives them as a BYTEA, which is also its saved state and its partial result, and
 * a scalar function makes a statistic of that. So all statistics of one argument share one state.
 */
#ifndef WEIR_EXPR_AGGREGATES_MOMENTS_H
#define WEIR_EXPR_AGGREGATES_MOMENTS_H

#include "expr/aggregates/big_number.h"
#include "expr/expr.h"

/* A single variable has only the first two. */
typedef enum Moment {
    SUM_X,
    SUM_XX,
    SUM_Y,
    SUM_YY,
    SUM_XY,
    MOMENT_COUNT,
} Moment;

/* The values that are 0 in the sums. A NaN counts as both infinities, whose sum it is. */
typedef struct Infinities {
    int64_t positive;
    int64_t negative;
} Infinities;

typedef struct MomentCounts {
    int64_t rows;
    Infinities x;
    Infinities y;
} MomentCounts;

typedef struct Moments {
    MomentCounts counts;
    BigNumber sums[MOMENT_COUNT];
} Moments;

void moments_decode(Moments *moments, size_t sum_count, Decoder *decoder);

/*
 * The statistic of that name, such as "var_pop" or "corr", over an accumulator's result. `input` is
 * the type of the values: an integer, a DECIMAL or a DOUBLE.
 */
const Expr *expr_statistic(ExprBuilder builder, const char *name, const Expr *moments, Type input);

#endif

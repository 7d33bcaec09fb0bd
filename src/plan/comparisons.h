/* What the planner can tell about comparisons, and about expressions that follow time. */
#ifndef WEIR_PLAN_COMPARISONS_H
#define WEIR_PLAN_COMPARISONS_H

#include "plan/plan.h"

/* Whether a value has the same bytes in both. */
bool types_are_alike(Type left, Type right);

/* Whether it is <, <=, > or >=. */
bool expr_as_inequality(const Expr *expr, Inequality *inequality);
const char *inequality_symbol(Inequality inequality);

/*
 * The operands of a comparison in one representation, in which bytes are equal where the values
 * are. Where no decimal holds both they are doubles, and `is_exact` is false.
 */
bool align_operands(Planner *planner, const Expr *const operands[2], const Expr *aligned[2],
                    bool *is_exact);

/* Whether it is a constant that moves a value of that type by a fixed length. */
bool is_fixed_length(const Expr *expr, Type moved, int64_t *length);

/* Strips constants of a fixed length that are added, and gives their sum: in µs for timestamps. */
const Expr *expr_without_offset(const Expr *expr, int64_t *offset);

/* Whether the expression is NULL, or for a condition not true, where all these columns are NULL. */
bool expr_rejects_nulls(const Expr *expr, Ids columns);

typedef enum Trend {
    TREND_STEADY,
    TREND_RISING, /* it never falls as the clock goes on; a condition never turns false */
    TREND_FALLING,
    TREND_UNKNOWN,
} Trend;

Trend expr_trend(const Expr *expr);

/* Whether it is an inequality that the clock can turn only once. */
bool expr_is_timed_comparison(const Expr *expr);

/* The error for any other use of now() without a period. */
void report_restless_clock(Error *error);

#endif

/* Conditions that compare an operand with constants. */
#ifndef WEIR_PLAN_SHARING_BOUNDS_H
#define WEIR_PLAN_SHARING_BOUNDS_H

#include "dataflow/router.h"
#include "plan/sharing/digest.h"

/* The operand is one of the points; or if there are none, on one side of the limit. */
typedef struct Bounds {
    const Expr *operand;
    const Expr *const *points; /* ascending */
    size_t point_count;
    const Expr *limit;
    Inequality inequality; /* of the operand to the limit */
} Bounds;

bool expr_as_bounds(const Expr *condition, Bounds *bounds);

/* For bounds on one operand: whether every value within the first is within the second. */
bool bounds_imply(const Bounds *narrow, const Bounds *wide);

/* The conjuncts of a condition. It must outlast the list. */
Exprs conjuncts_of(const Expr *const *condition);

typedef struct KeyTests {
    KeyTest *items;
    size_t count;
} KeyTests;

/* A test for each operand that the conjuncts put bounds on. */
bool find_key_tests(Exprs conjuncts, const Meanings *meanings, Arena *arena, KeyTests *tests);

#endif

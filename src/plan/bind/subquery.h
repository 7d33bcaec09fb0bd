/* A subquery between being bound and being joined. */
#ifndef WEIR_PLAN_BIND_SUBQUERY_H
#define WEIR_PLAN_BIND_SUBQUERY_H

#include "plan/bind/binder.h"

typedef struct Subquery {
    Place place;
    const Plan *plan;
    Ids free;
    bool is_scalar;
    const Expr *expr; /* its value; or the condition that some row must meet, if any */
    Ids parameters;   /* these stand for the operands there */

    /* Once it is joined. */
    const Expr *result;
    size_t witness; /* a column that the join added */
} Subquery;

/* The subquery that a call stands for, or NULL. */
static inline Subquery *subquery_of(const Expr *expr)
{
    return expr_is_call(expr, "subquery") ? (Subquery *)expr->function.prepared : NULL;
}

#endif

/* What the families of SQL's aggregates share, on their way to accumulators. */
#ifndef WEIR_PLAN_AGGREGATES_LOWERING_H
#define WEIR_PLAN_AGGREGATES_LOWERING_H

#include "plan/aggregate_call.h"

typedef struct AggregateForm AggregateForm;

/* A call that has the arguments and clauses that its form asks for. */
typedef struct Lowering {
    Planner *planner;
    ExprBuilder builder;
    const AggregateForm *form;
    AggregateCall call;
    AggregateCalls *calls;
} Lowering;

typedef enum WithinGroup {
    WITHIN_GROUP_NEVER,
    WITHIN_GROUP_ALWAYS,
    WITHIN_GROUP_OPTIONAL, /* it takes the place of the first argument */
} WithinGroup;

struct AggregateForm {
    const char *name; /* NULL at the end of a table */
    const Expr *(*lower)(Lowering *lowering);
    AggregateKind kind;
    size_t argument_count; /* that of WITHIN GROUP included */
    const char *usage;     /* what follows the name in a correct call */
    WithinGroup within_group;
};

extern const AggregateForm BASIC_AGGREGATES[];
extern const AggregateForm STATISTICAL_AGGREGATES[];
extern const AggregateForm ORDERED_SET_AGGREGATES[];
extern const AggregateForm SEQUENCE_AGGREGATES[];

/* Like the constructors of expressions, those below pass on a NULL. */

/* Applies the call's filter to the argument, and gives the column of the accumulator's result. */
const Expr *lowering_accumulate(Lowering *lowering, Aggregate aggregate);

/* Adds to the call's filter that the value is not NULL. */
bool lowering_skip_nulls(Lowering *lowering, const Expr *value);

/* A NULL or a quoted literal becomes a value of that kind. */
const Expr *lowering_typed(const Lowering *lowering, const Expr *value, TypeKind kind);

/* A number of any type as a DOUBLE. Any other value is refused. */
const Expr *lowering_as_double(const Lowering *lowering, const Expr *value, const char *wanted);

/* The value in the form in which the call tells it from others. */
const Expr *lowering_distinct_form(const Lowering *lowering, const Expr *value);

/* sequence.c. A pack of the call's order, what settles its ties, and these values. */
const Expr *lowering_pack_in_order(const Lowering *lowering, const Expr *const *values,
                                   size_t count);

/* routine.c. The call has no form, and its arguments are already as the routine takes them. */
const Expr *lower_routine(Lowering *lowering);

/* Sets the error for a value of the wrong type, and gives NULL. */
const Expr *lowering_refuse(const Lowering *lowering, const Expr *value, const char *wanted);

#endif

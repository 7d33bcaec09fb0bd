/* Calls of what is written in C, and the call of a rule. */
#ifndef WEIR_PLAN_BIND_ROUTINES_H
#define WEIR_PLAN_BIND_ROUTINES_H

#include "expr/routine.h"
#include "plan/bind/binder.h"

/*
 * The f(arguments) of CALL: an action, or any function of one row. Each evaluation of the result
 * acts once for each row of the batch, whatever its weight, and its value means nothing. now() is
 * the row's time.
 */
const Expr *bind_action(Binder *binder, const ExprContext *context, const AstExpr *call);

/* NULL if the name is not that of a routine. */
const Routine *find_routine(const Binder *binder, const char *name);

/* Whether it is that of an aggregate, built in or not. */
bool names_aggregate(const Binder *binder, const char *name);

/* Casts the arguments to what the routine is passed, and notes that it is used. */
bool pass_routine_arguments(Binder *binder, const Routine *routine, const AstExpr *call,
                            Exprs *arguments);

/* A call within an expression, where an action is refused. */
const Expr *bind_routine_call(Binder *binder, const Routine *routine, const AstExpr *call,
                              Exprs arguments);

/* bind_call.c. Refuses what only the call of an aggregate can have. */
bool check_is_plain_call(const AstExpr *ast, Error *error);

#endif

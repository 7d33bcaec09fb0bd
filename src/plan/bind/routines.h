/* Calls of what is written in C, and the call of a rule. */
#ifndef WEIR_PLAN_BIND_ROUTINES_H
#define WEIR_PLAN_BIND_ROUTINES_H

#include "plan/bind/binder.h"

/*
 * The f(arguments) of CALL: an action, or any function of one row. Each evaluation of the result
 * acts once for each row of the batch, and its value means nothing. now() is the row's time.
 */
const Expr *bind_action(Binder *binder, const ExprContext *context, const AstExpr *call);

#endif

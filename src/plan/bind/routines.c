#include "plan/bind/routines.h"

const Expr *bind_action(Binder *binder, const ExprContext *context, const AstExpr *call)
{
    const Expr *action = settle_clock(binder, bind_expr(binder, context, call), true);
    if (action == NULL) {
        error_locate(binder->planner->error, call->place);
    }
    return action;
}

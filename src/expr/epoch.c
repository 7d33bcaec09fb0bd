#include "expr/epoch.h"

#include "expr/evaluate.h"

static bool read_epoch(Call *call)
{
    series_copy(call->result->values, (Series){.all = call->evaluation->epoch}, call->count);
    return true;
}

const Expr *expr_epoch(ExprBuilder builder)
{
    Function function = {"epoch", read_epoch, type_of(TYPE_BIGINT), .is_strict = true};
    const Expr *time = expr_time(builder, function.result, 1);
    return expr_apply(builder, function, &time, 1);
}

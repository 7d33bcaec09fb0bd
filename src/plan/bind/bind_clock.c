/* now(). */
#include "plan/bind/models.h"

#include "plan/comparisons.h"

const Expr *bind_now(Binder *binder)
{
    return binder->loop != NULL ? loop_stamp(binder) : bind_clock(binder);
}

const Expr *bind_clock(Binder *binder)
{
    TimeKind clock = binder->planner->clock;
    if (binder->now != NULL) {
        return expr_constant(binder_builder(binder), time_kind_type(clock), *binder->now);
    }
    return expr_now(binder_builder(binder), time_kind_type(clock), time_kind_ticks_per_unit(clock),
                    binder->refresh_period);
}

typedef struct Settling {
    ExprBuilder builder;
    bool has_row_time;
} Settling;

/* A copy tells `expr_substitute` not to look inside. */
static const Expr *settle_use(void *context, const Expr *expr)
{
    const Settling *settling = context;
    if (!expr->reads_clock || expr_is_timed_comparison(expr)) {
        return expr->operand_count == 0 ? expr
                                        : arena_copy(settling->builder.arena, expr, sizeof *expr);
    }
    if (expr->kind != EXPR_NOW || expr->sample_period > 0) {
        return expr;
    }
    if (settling->has_row_time) {
        return expr_time(settling->builder, expr->type, expr->ticks_per_unit);
    }
    report_restless_clock(settling->builder.error);
    return NULL;
}

const Expr *settle_clock(Binder *binder, const Expr *expr, bool has_row_time)
{
    if (expr == NULL || !expr->reads_clock) {
        return expr;
    }
    Settling settling = {binder_builder(binder), has_row_time};
    return expr_substitute(settling.builder, expr, (Substitution){settle_use, &settling});
}

typedef struct Freezing {
    ExprBuilder builder;
    Value now;
} Freezing;

static const Expr *freeze_use(void *context, const Expr *expr)
{
    const Freezing *freezing = context;
    return expr->kind == EXPR_NOW ? expr_constant(freezing->builder, expr->type, freezing->now)
                                  : expr;
}

const Expr *freeze_clock(ExprBuilder builder, const Expr *expr, Value now)
{
    return expr_substitute(builder, expr, (Substitution){freeze_use, &(Freezing){builder, now}});
}

/*
 * A moment is the latest of some columns, each stamped where its stream begins. They are followed
 * down to there, adding up what each node on the way can delay a row by.
 */
#include "plan/lag.h"

/* The most ticks from the moment until the row is inserted, and until it has gone. */
typedef struct Lag {
    int64_t entry;
    int64_t life;
} Lag;

static const Lag UNLIMITED = {TIME_NEVER, TIME_NEVER};

static bool find_lag(Planner *planner, const Plan *plan, Ids stamps, Lag *lag);

static Lag longer_lag(Lag left, Lag right)
{
    return (Lag){time_max(left.entry, right.entry), time_max(left.life, right.life)};
}

/* For a node that can insert a row at any time while its input has it. */
static Lag at_any_time(Lag lag)
{
    return (Lag){lag.life, lag.life};
}

static bool find_lag_of_exprs(Planner *planner, const Plan *plan, Ids stamps, Lag *lag)
{
    Exprs exprs = plan->kind == PLAN_PROJECT ? plan->exprs : plan->keys[0];
    Ids sources = {0};
    for (size_t i = 0; i < exprs.count; i++) {
        const Expr *expr = exprs.items[i];
        if (ids_find(stamps, plan->columns.items[i]) == NO_COLUMN ||
            expr->type.kind != TYPE_BIGINT) {
            continue;
        }
        if (expr->reads_time) {
            *lag = (Lag){0, TIME_NEVER};
            return true;
        }
        if (!ids_add_read(planner, &sources, expr)) {
            return false;
        }
    }
    return find_lag(planner, plan->inputs[0], sources, lag);
}

static bool find_lag_of_union(Planner *planner, const Plan *plan, Ids stamps, Lag *lag)
{
    *lag = (Lag){0, 0};
    for (size_t side = 0; side < 2; side++) {
        Ids sources = {0};
        Lag own;
        for (size_t i = 0; i < plan->columns.count; i++) {
            if (ids_find(stamps, plan->columns.items[i]) != NO_COLUMN &&
                !ids_append(planner, &sources, plan->arms[side].items[i])) {
                return false;
            }
        }
        if (!find_lag(planner, plan->inputs[side], sources, &own)) {
            return false;
        }
        *lag = longer_lag(*lag, own);
    }
    return true;
}

/* A pair is new when one of its halves is, so it is old only if that half has no stamp. */
static bool find_lag_of_join(Planner *planner, const Plan *plan, Ids stamps, Lag *lag)
{
    bool is_prompt = plan->join_kind == JOIN_INNER;
    *lag = (Lag){0, 0};
    for (size_t side = 0; side < 2; side++) {
        const Plan *input = plan->inputs[side];
        Lag own = {0, 0};
        if (!ids_overlap(input->columns, stamps)) {
            is_prompt &= input->kind == PLAN_VALUES;
        } else if (!find_lag(planner, input, stamps, &own)) {
            return false;
        }
        *lag = longer_lag(*lag, own);
    }
    *lag = is_prompt ? *lag : at_any_time(*lag);
    return true;
}

static Lag lag_above(const Plan *plan, Lag lag)
{
    int64_t end = plan->ticks > 0 ? time_add(lag.entry, plan->ticks) : TIME_NEVER;
    switch (plan->kind) {
    case PLAN_LIFETIME:
        return (Lag){lag.entry, end};
    case PLAN_RANK:
        return (Lag){plan->slide == 1 ? lag.entry : end, end};
    case PLAN_NET:
        return (Lag){time_add(lag.entry, plan->period), time_add(lag.life, plan->period)};
    case PLAN_LOOP_WINDOW:
        return (Lag){time_add(lag.entry, plan->loop->courses[plan->window].delay), TIME_NEVER};
    case PLAN_TIMER:
        return plan->timer_mode == TIMER_BEFORE ? lag : at_any_time(lag);
    case PLAN_OVER:
        return plan->is_forward ? lag : at_any_time(lag);
    case PLAN_AGGREGATE:
        return plan->aggregate_count == 0 ? lag : at_any_time(lag);
    case PLAN_PROJECT:
    case PLAN_FILTER:
    case PLAN_EXPAND:
    case PLAN_ASOF:
    case PLAN_EXCHANGE:
        return lag;
    case PLAN_TOP:
    case PLAN_REPEAT:
        return at_any_time(lag);
    default:
        return UNLIMITED;
    }
}

static bool find_lag(Planner *planner, const Plan *plan, Ids stamps, Lag *lag)
{
    *lag = UNLIMITED;
    if (plan_input_count(plan->kind) == 0 || !ids_overlap(plan->columns, stamps)) {
        return true;
    }
    if (plan->kind == PLAN_JOIN || plan->kind == PLAN_UNION) {
        return plan->kind == PLAN_JOIN ? find_lag_of_join(planner, plan, stamps, lag)
                                       : find_lag_of_union(planner, plan, stamps, lag);
    }
    bool is_done = plan->kind == PLAN_PROJECT || plan->kind == PLAN_AGGREGATE
                       ? find_lag_of_exprs(planner, plan, stamps, lag)
                       : find_lag(planner, plan->inputs[0], stamps, lag);
    *lag = lag_above(plan, *lag);
    return is_done;
}

bool find_moment_lag(Planner *planner, const Plan *asof, int64_t *ticks)
{
    Ids stamps = {0};
    Lag lag = UNLIMITED;
    bool is_done = ids_add_read(planner, &stamps, asof->operands[0].items[0]) &&
                   find_lag(planner, asof->inputs[0], stamps, &lag);
    *ticks = time_add(lag.entry, asof->ticks);
    return is_done;
}

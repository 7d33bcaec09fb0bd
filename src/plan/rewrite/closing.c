/*
 * EMIT ON WINDOW CLOSE looks at each row just once, at the end of its window. The column that says
 * when is followed down through the operators that keep windows apart. Where it is a key of an
 * aggregate over a stream, that can keep each group to itself until then.
 *
 * It is not followed through what can leave a window without rows, such as a filter or a join. At
 * the end of input the clock runs on only for windows with rows, and a range above would show that.
 */
#include "plan/comparisons.h"
#include "plan/rewrite/rewrite.h"

/* A row's window ends at its value in the column, plus the offset. */
typedef struct WindowEnd {
    size_t column;
    int64_t offset;
    int64_t grain; /* in ticks */
} WindowEnd;

static const Plan *close_below(Planner *planner, const Plan *plan, WindowEnd end);

/* `value` is what the end's column is computed as. */
static bool follow_value(const Expr *value, WindowEnd *end)
{
    int64_t offset;
    const Expr *base = expr_without_offset(value, &offset);
    end->column = base->column;
    end->offset = time_add(end->offset, offset);
    return base->kind == EXPR_COLUMN && base->type.kind != TYPE_DATE &&
           end->offset <= TIME_LIMIT / 2 && end->offset >= -TIME_LIMIT / 2;
}

static const Plan *close_input(Planner *planner, const Plan *plan, const Expr *value, WindowEnd end)
{
    return follow_value(value, &end) ? close_below(planner, plan, end) : plan;
}

/* A coarsening only holds a stream's rows back, for an operator that can take them as they come. */
static const Plan *without_coarsening(Planner *planner, const Plan *plan, int64_t grain)
{
    if (plan->kind == PLAN_NET && plan->period == grain &&
        plan->inputs[0]->properties.expiry == EXPIRY_NEVER) {
        return rule_applies(planner, RULE_CLOSING_GROUPS) ? plan->inputs[0] : plan;
    }
    bool takes_rows_singly =
        plan->kind == PLAN_PROJECT || plan->kind == PLAN_FILTER || plan->kind == PLAN_EXPAND;
    return takes_rows_singly && plan_is_timeless(plan)
               ? plan_over(planner, plan, without_coarsening(planner, plan->inputs[0], grain), NULL)
               : plan;
}

static bool can_close(const Plan *aggregate)
{
    bool can = aggregate->inputs[0]->properties.expiry == EXPIRY_NEVER &&
               aggregate->closing.grain == 0 && !retention_is_limited(aggregate->retention);
    for (size_t i = 0; i < aggregate->aggregate_count; i++) {
        can &= !aggregate->aggregates[i].is_distinct;
    }
    return can;
}

static const Plan *close_aggregate(Planner *planner, const Plan *plan, WindowEnd end)
{
    size_t key = ids_find(plan->columns, end.column);
    if (key >= plan->keys[0].count) {
        return plan;
    }
    if (!can_close(plan)) {
        const Plan *input = plan_is_timeless(plan) ? close_input(planner, plan->inputs[0],
                                                                 plan->keys[0].items[key], end)
                                                   : plan->inputs[0];
        return plan_over(planner, plan, input, NULL);
    }
    if (!rule_applies(planner, RULE_CLOSING_GROUPS)) {
        return plan;
    }
    Plan node = *plan;
    node.closing = (Closing){key, end.offset, time_kind_ticks_per_unit(planner->clock), end.grain};
    node.inputs[0] = without_coarsening(planner, plan->inputs[0], end.grain);
    return plan_make(planner, node);
}

static bool is_key(Exprs keys, size_t column)
{
    for (size_t i = 0; i < keys.count; i++) {
        if (keys.items[i]->kind == EXPR_COLUMN && keys.items[i]->column == column) {
            return true;
        }
    }
    return false;
}

static bool can_empty_a_window(const Plan *plan)
{
    return plan->kind == PLAN_TOP && (plan->start > 0 || plan->end == 0);
}

static const Plan *close_below(Planner *planner, const Plan *plan, WindowEnd end)
{
    if (plan->kind == PLAN_AGGREGATE) {
        return close_aggregate(planner, plan, end);
    }
    if (!plan_is_timeless(plan)) {
        return plan;
    }
    const Plan *input = plan->inputs[0];
    switch (plan->kind) {
    case PLAN_PROJECT:
        input = close_input(planner, input, plan->exprs.items[ids_find(plan->columns, end.column)],
                            end);
        break;
    case PLAN_TOP:
    case PLAN_OVER:
        if (!is_key(plan->keys[0], end.column) || can_empty_a_window(plan)) {
            return plan;
        }
        input = close_below(planner, input, end);
        input = input != NULL && plan->kind == PLAN_TOP
                    ? without_coarsening(planner, input, end.grain)
                    : input;
        break;
    default:
        return plan;
    }
    return plan_over(planner, plan, input, NULL);
}

/* Its condition is that the clock is at or past the end. */
const Plan *close_groups(Planner *planner, const Plan *plan)
{
    if (plan->kind != PLAN_TIMER || plan->timer_mode != TIMER_CLOSE || plan->period == 0) {
        return plan;
    }
    const Expr *condition = plan->exprs.items[0];
    if (!expr_is_call(condition, ">=") || condition->operands[0]->kind != EXPR_NOW) {
        return plan;
    }
    WindowEnd end = {.grain = plan->period};
    return plan_over(planner, plan,
                     close_input(planner, plan->inputs[0], condition->operands[1], end), NULL);
}

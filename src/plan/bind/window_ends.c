/* Following columns through a plan: back to an input's time, and on from a window's start or end.
 */
#include "plan/bind/binder.h"

bool is_time_column(const Planner *planner, const Plan *plan, const Expr *expr, bool *is_padded)
{
    size_t position = expr->kind == EXPR_COLUMN ? ids_find(plan->columns, expr->column) : NO_COLUMN;
    if (position == NO_COLUMN) {
        return false;
    }
    switch (plan->kind) {
    case PLAN_SCAN:
        return plan->fields.items[position] == planner->inputs[plan->input]->time_column;
    case PLAN_PROJECT:
        return plan->exprs.items[position]->kind == EXPR_TIME ||
               is_time_column(planner, plan->inputs[0], plan->exprs.items[position], is_padded);
    case PLAN_JOIN: {
        size_t side = ids_find(plan->inputs[0]->columns, expr->column) == NO_COLUMN;
        *is_padded |= plan->join_kind == JOIN_FULL || (side == 1 && plan->join_kind != JOIN_INNER);

        /* A row of a join of streams comes at the time of the later of its two halves. */
        return plan->properties.expiry != EXPIRY_NEVER &&
               is_time_column(planner, plan->inputs[side], expr, is_padded);
    }
    default:
        return (plan->kind >= PLAN_FILTER || plan->kind == PLAN_RANK || plan->kind == PLAN_ASOF) &&
               is_time_column(planner, plan->inputs[0], expr, is_padded);
    }
}

static bool add_found(Planner *planner, WindowColumns *found, WindowColumn from, size_t column)
{
    const Expr *copy = planner_column(planner, column);
    WindowColumn moved = {column,
                          copy == NULL ? NULL
                                       : replace_columns(planner, from.end, (Ids){&from.column, 1},
                                                         (Exprs){&copy, 1}),
                          from.grain};
    return moved.end != NULL &&
           arena_append(planner->arena, &found->items, &found->count, &moved, sizeof moved);
}

/* The column of its input that an output merely copies, or NO_COLUMN. */
static size_t source_of(const Plan *plan, size_t side, size_t position)
{
    Exprs exprs = plan->kind == PLAN_PROJECT ? plan->exprs : plan->keys[0];
    if (plan->kind == PLAN_UNION) {
        return plan->arms[side].items[position];
    }
    if (plan->kind != PLAN_PROJECT && plan->kind != PLAN_AGGREGATE) {
        return plan->columns.items[position];
    }
    return position < exprs.count && exprs.items[position]->kind == EXPR_COLUMN
               ? exprs.items[position]->column
               : NO_COLUMN;
}

static bool follow_copies(Planner *planner, const Plan *plan, size_t side, WindowColumns below,
                          WindowColumns *found)
{
    for (size_t position = 0; position < plan->columns.count; position++) {
        for (size_t i = 0; i < below.count; i++) {
            if (below.items[i].column == source_of(plan, side, position) &&
                !add_found(planner, found, below.items[i], plan->columns.items[position])) {
                return false;
            }
        }
    }
    return true;
}

static int64_t common_grain(int64_t left, int64_t right)
{
    return left == 0 || right == 0 ? 0 : time_common_divisor(left, right);
}

/* Both arms must have the same part of a window in the same place. */
static bool keep_common(Planner *planner, const WindowColumns sides[2], WindowColumns *found)
{
    for (size_t i = 0; i < sides[0].count; i++) {
        for (size_t j = 0; j < sides[1].count; j++) {
            WindowColumn candidate = sides[0].items[i];
            candidate.grain = common_grain(candidate.grain, sides[1].items[j].grain);
            if (expr_equals(candidate.end, sides[1].items[j].end) &&
                !add_found(planner, found, candidate, candidate.column)) {
                return false;
            }
        }
    }
    return true;
}

static bool is_made_by(const Plan *plan, size_t column)
{
    return (plan->kind == PLAN_PROJECT || plan->added.count > 0) &&
           ids_find(plan->columns, column) != NO_COLUMN &&
           ids_find(plan->inputs[0]->columns, column) == NO_COLUMN;
}

/* A row that an outer join pads has no window on that side. */
static bool trace(Binder *binder, const Plan *plan, WindowColumns *found)
{
    Planner *planner = binder->planner;
    WindowColumns sides[2] = {{0}, {0}};
    *found = (WindowColumns){0};
    for (size_t side = 0; side < plan_input_count(plan->kind); side++) {
        WindowColumns below;
        if (!trace(binder, plan->inputs[side], &below) ||
            !follow_copies(planner, plan, side, below, &sides[side])) {
            return false;
        }
    }
    if (plan->kind == PLAN_UNION) {
        return keep_common(planner, sides, found);
    }
    bool keeps_left = plan->join_kind != JOIN_FULL || sides[1].count > 0;
    bool keeps_right = plan->join_kind == JOIN_INNER || sides[0].count > 0;
    *found = keeps_left ? sides[0] : *found;
    for (size_t i = 0; keeps_right && i < sides[1].count; i++) {
        if (!add_found(planner, found, sides[1].items[i], sides[1].items[i].column)) {
            return false;
        }
    }
    for (size_t i = 0; i < binder->window_columns.count; i++) {
        WindowColumn origin = binder->window_columns.items[i];
        if (is_made_by(plan, origin.column) && !add_found(planner, found, origin, origin.column)) {
            return false;
        }
    }
    return true;
}

/* A row that joins several windows is complete when the last of them ends. */
bool find_window_end(Binder *binder, const Plan *plan, const Expr **end, int64_t *grain)
{
    Planner *planner = binder->planner;
    WindowColumns found;
    Exprs ends = {0};
    Exprs from_starts = {0};
    bool is_done = trace(binder, plan, &found);
    for (size_t i = 0; is_done && i < found.count; i++) {
        const Expr *candidate = found.items[i].end;
        *grain = common_grain(i == 0 ? found.items[i].grain : *grain, found.items[i].grain);
        is_done =
            exprs_append(planner, candidate->kind == EXPR_COLUMN ? &ends : &from_starts, candidate);
    }
    *end = NULL;
    if (!is_done ||
        (from_starts.count > ends.count && !exprs_append_all(planner, &ends, from_starts))) {
        return false;
    }
    if (ends.count == 0) {
        return true;
    }
    *end = ends.count == 1
               ? ends.items[0]
               : expr_call(planner_builder(planner), "greatest", ends.items, ends.count);
    return *end != NULL;
}

/*
 * A top or an over settles its ties by arrival, which a stream in partitions does not have. But
 * that cannot show if all peers are given, or if they are equal in every column.
 */
#include "plan/stages/stager.h"

#include "plan/rewrite/rewrite.h"

/* Whether the column is a copy of the `_seq` of a stream in partitions. */
static bool is_lost_arrival(const Stager *stager, const Plan *plan, size_t column)
{
    size_t position = ids_find(plan->columns, column);
    if (position == NO_COLUMN) {
        return false;
    }
    if (plan->kind == PLAN_SCAN) {
        return stager->request->supplies[plan->input].is_partitioned &&
               plan->fields.items[position] == stager->planner->inputs[plan->input]->column_count;
    }
    if (plan->kind == PLAN_PROJECT) {
        const Expr *value = plan->exprs.items[position];
        return value->kind == EXPR_COLUMN &&
               is_lost_arrival(stager, plan->inputs[0], value->column);
    }
    return plan_input_count(plan->kind) == 1 && is_lost_arrival(stager, plan->inputs[0], column);
}

/* The columns that are neither among its keys nor in its order. */
static bool find_free_columns(Planner *planner, const Plan *plan, Ids *free)
{
    Ids settled = {0};
    bool is_done = ids_of_plain_columns(planner, plan->keys[0], &settled);
    for (size_t i = 0; is_done && i < plan->order.count; i++) {
        is_done = ids_append(planner, &settled, plan->order.keys[i].column);
    }
    Ids columns = plan->inputs[0]->columns;
    for (size_t i = 0; is_done && i < columns.count; i++) {
        is_done = ids_find(settled, columns.items[i]) != NO_COLUMN ||
                  ids_append(planner, free, columns.items[i]);
    }
    return is_done;
}

static const Plan *drop_tie(const Stager *stager, const Plan *plan)
{
    Planner *planner = stager->planner;
    SortOrder order = plan->order;
    if (order.count != plan->peer_count + 1 ||
        !is_lost_arrival(stager, plan->inputs[0], order.keys[plan->peer_count].column)) {
        return plan;
    }
    Ids free = {0};
    if (!find_free_columns(planner, plan, &free)) {
        return NULL;
    }
    bool gives_all_peers = plan->has_ties && plan->start == 0;
    if (free.count > 0 && !gives_all_peers) {
        return plan;
    }
    Plan node = *plan;
    return sort_order_by_values(planner, (SortOrder){order.keys, plan->peer_count}, free,
                                &node.order)
               ? plan_make(planner, node)
               : NULL;
}

static const Plan *drop_ties(const Stager *stager, const Plan *plan, bool *has_dropped)
{
    const Plan *inputs[2] = {NULL, NULL};
    for (size_t side = 0; side < plan_input_count(plan->kind); side++) {
        inputs[side] = drop_ties(stager, plan->inputs[side], has_dropped);
    }
    plan = plan_over(stager->planner, plan, inputs[0], inputs[1]);
    if (plan == NULL || (plan->kind != PLAN_TOP && plan->kind != PLAN_OVER) || plan->is_forward) {
        return plan;
    }
    const Plan *changed = drop_tie(stager, plan);
    *has_dropped |= changed != plan;
    return changed;
}

const Plan *drop_idle_ties(const Stager *stager, const Plan *root)
{
    bool has_dropped = false;
    const Plan *plan = drop_ties(stager, root, &has_dropped);
    if (plan == NULL || !has_dropped) {
        return plan;
    }
    return plan_pick(stager->planner, push_columns(stager->planner, plan, root->columns),
                     root->columns);
}

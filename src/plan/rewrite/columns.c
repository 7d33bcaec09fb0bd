/* Column push-down: nothing reads, computes or stores a column that is not used later. */
#include "plan/rewrite/rewrite.h"

/* The items at the positions where `columns` has one that is needed. */
static bool keep_needed(Planner *planner, Ids columns, Ids needed, Ids items, Ids *kept)
{
    *kept = (Ids){0};
    for (size_t i = 0; i < columns.count; i++) {
        if (ids_find(needed, columns.items[i]) != NO_COLUMN &&
            !ids_append(planner, kept, items.items[i])) {
            return false;
        }
    }
    return true;
}

/* For the input of a node that stores whole rows. */
static const Plan *push_exactly(Planner *planner, const Plan *plan, Ids needed)
{
    Ids kept;
    if (!keep_needed(planner, plan->columns, needed, plan->columns, &kept)) {
        return NULL;
    }
    return plan_pick(planner, push_columns(planner, plan, kept), kept);
}

static const Plan *narrow_scan(Planner *planner, const Plan *plan, Ids needed)
{
    Plan node = *plan;
    if (!keep_needed(planner, plan->columns, needed, plan->columns, &node.columns) ||
        !keep_needed(planner, plan->columns, needed, plan->fields, &node.fields)) {
        return NULL;
    }
    /* `_seq` is not a column that the user could see going. */
    if (node.columns.count < planner->inputs[plan->input]->column_count) {
        rule_applies(planner, RULE_COLUMN_PUSH_DOWN);
    }
    return plan_make(planner, node);
}

static const Plan *narrow_project(Planner *planner, const Plan *plan, Ids needed)
{
    Plan node = {.kind = PLAN_PROJECT};
    bool only_passes_on = true;
    for (size_t i = 0; i < plan->columns.count; i++) {
        const Expr *expr = plan->exprs.items[i];
        size_t id = plan->columns.items[i];
        if (ids_find(needed, id) == NO_COLUMN) {
            continue;
        }
        only_passes_on &= expr->kind == EXPR_COLUMN && expr->column == id;
        if (!ids_append(planner, &node.columns, id) || !exprs_append(planner, &node.exprs, expr)) {
            return NULL;
        }
    }
    Ids read = {0};
    if (!plan_add_columns_read(planner, &node, &read)) {
        return NULL;
    }
    node.inputs[0] = push_columns(planner, plan->inputs[0], read);
    return only_passes_on ? node.inputs[0] : plan_make(planner, node);
}

static const Plan *narrow_union(Planner *planner, const Plan *plan, Ids needed)
{
    Plan node = *plan;
    for (size_t side = 0; side < 2; side++) {
        if (!keep_needed(planner, plan->columns, needed, plan->arms[side], &node.arms[side])) {
            return NULL;
        }
        node.inputs[side] = push_columns(planner, plan->inputs[side], node.arms[side]);
    }
    return keep_needed(planner, plan->columns, needed, plan->columns, &node.columns)
               ? plan_make(planner, node)
               : NULL;
}

/* The input's columns that are needed later, or that the node reads. */
static bool find_wanted(Planner *planner, const Plan *node, size_t side, Ids needed, Ids *wanted)
{
    const Plan *input = node->inputs[side];
    Ids used;
    return keep_needed(planner, input->columns, needed, input->columns, &used) &&
           plan_add_columns_read(planner, node, &used) &&
           keep_needed(planner, input->columns, used, input->columns, wanted);
}

/* For a node that passes columns on and reads others besides. */
static const Plan *narrow_passing(Planner *planner, const Plan *plan, Ids needed)
{
    bool stores_whole_rows =
        plan->kind == PLAN_TOP || plan->kind == PLAN_OVER || plan->kind == PLAN_TIMER;
    Plan node = *plan;
    Ids kept;
    if (!keep_needed(planner, plan->columns, needed, plan->columns, &kept)) {
        return NULL;
    }
    node.columns = kept;
    for (size_t side = 0; side < plan_input_count(plan->kind); side++) {
        Ids wanted;
        if (!find_wanted(planner, plan, side, kept, &wanted)) {
            return NULL;
        }
        node.inputs[side] = stores_whole_rows ? push_exactly(planner, plan->inputs[side], wanted)
                                              : push_columns(planner, plan->inputs[side], wanted);
    }
    return plan_make(planner, node);
}

/* Whether all that the node does to its first input is to add columns, and none is needed. */
static bool is_needless(const Plan *plan, Ids needed)
{
    if (plan->kind == PLAN_JOIN && plan->join_kind == JOIN_LEFT) {
        return plan_is_unique_on(plan->inputs[1], plan->keys[1]) &&
               !ids_overlap(plan->inputs[1]->columns, needed);
    }
    return plan->kind != PLAN_EXPAND && plan->kind != PLAN_ALERT && plan->added.count > 0 &&
           !ids_overlap(plan->added, needed);
}

static const Plan *narrow_over(Planner *planner, const Plan *plan, Ids needed)
{
    Plan node = *plan;
    size_t count = 0;
    node.calls = NULL;
    for (size_t i = 0; i < plan->added.count; i++) {
        if (ids_find(needed, plan->added.items[i]) != NO_COLUMN &&
            !arena_append(planner->arena, &node.calls, &count, &plan->calls[i], sizeof(OverCall))) {
            return NULL;
        }
    }
    return keep_needed(planner, plan->added, needed, plan->added, &node.added)
               ? narrow_passing(planner, &node, needed)
               : NULL;
}

static const Plan *narrow_aggregate(Planner *planner, const Plan *plan, Ids needed)
{
    size_t key_count = plan->keys[0].count;
    Plan node = *plan;
    node.columns = (Ids){0};
    node.aggregates = NULL;
    node.aggregate_count = 0;
    if (!ids_append_all(planner, &node.columns, (Ids){plan->columns.items, key_count})) {
        return NULL;
    }
    for (size_t i = 0; i < plan->aggregate_count; i++) {
        size_t id = plan->columns.items[key_count + i];
        bool tells_age = retention_is_limited(plan->retention) && id == plan->retention.column;
        if ((tells_age || ids_find(needed, id) != NO_COLUMN) &&
            (!ids_append(planner, &node.columns, id) ||
             !arena_append(planner->arena, &node.aggregates, &node.aggregate_count,
                           &plan->aggregates[i], sizeof(Aggregate)))) {
            return NULL;
        }
    }
    Ids read = {0};
    if (!plan_add_columns_read(planner, &node, &read)) {
        return NULL;
    }
    node.inputs[0] = push_columns(planner, plan->inputs[0], read);
    return plan_make(planner, node);
}

const Plan *push_columns(Planner *planner, const Plan *plan, Ids needed)
{
    if (plan == NULL || (plan->kind != PLAN_SCAN && plan_input_count(plan->kind) == 0)) {
        return plan;
    }
    const Plan *input = plan->inputs[0];
    if (is_needless(plan, needed)) {
        return push_columns(planner, input, needed);
    }
    switch (plan->kind) {
    case PLAN_SCAN:
        return narrow_scan(planner, plan, needed);
    case PLAN_PROJECT:
        return narrow_project(planner, plan, needed);
    case PLAN_UNION:
        return narrow_union(planner, plan, needed);
    case PLAN_FILTER:
    case PLAN_JOIN:
    case PLAN_ASOF:
    case PLAN_RANK:
    case PLAN_RECALL:
    case PLAN_EXPAND:
    case PLAN_TOP:
    case PLAN_TIMER:
        return narrow_passing(planner, plan, needed);
    case PLAN_OVER:
        return narrow_over(planner, plan, needed);
    case PLAN_AGGREGATE:
    case PLAN_SLICE:
        return narrow_aggregate(planner, plan, needed);
    case PLAN_LIFETIME:
    case PLAN_NET:
    case PLAN_LOOP_WINDOW:
    case PLAN_RESTART:
        return plan_over(
            planner, plan,
            push_exactly(planner, input, plan->order.count > 0 ? input->columns : needed),
            plan->inputs[1]);
    default:
        /* The rest tell rows apart by all of their columns. */
        return plan_over(planner, plan, push_exactly(planner, input, input->columns),
                         plan->inputs[1]);
    }
}

static bool add_scanned_columns(Planner *planner, const Plan *plan, Ids *scanned)
{
    for (size_t i = 0; i < plan_input_count(plan->kind); i++) {
        if (!add_scanned_columns(planner, plan->inputs[i], scanned)) {
            return false;
        }
    }
    return plan->kind != PLAN_SCAN || ids_append_all(planner, scanned, plan->columns);
}

static const Plan *blank_scans(Planner *planner, const Plan *plan, Ids scanned)
{
    if (plan->kind != PLAN_SCAN) {
        const Plan *inputs[2] = {NULL, NULL};
        for (size_t i = 0; i < plan_input_count(plan->kind); i++) {
            inputs[i] = blank_scans(planner, plan->inputs[i], scanned);
        }
        return plan_over(planner, plan, inputs[0], inputs[1]);
    }
    Plan node = {.kind = PLAN_PROJECT,
                 .inputs = {narrow_scan(planner, plan, scanned)},
                 .columns = plan->columns};
    for (size_t i = 0; i < plan->columns.count; i++) {
        size_t id = plan->columns.items[i];
        const Expr *expr =
            ids_find(scanned, id) != NO_COLUMN
                ? planner_column(planner, id)
                : expr_constant(planner_builder(planner), planner->column_types[id], value_null());
        if (!exprs_append(planner, &node.exprs, expr)) {
            return NULL;
        }
    }
    return plan_make(planner, node);
}

const Plan *blank_unused_fields(Planner *planner, const Plan *plan, Ids needed)
{
    const Plan *narrowed = push_columns(planner, plan, needed);
    Ids scanned = {0};
    if (narrowed == NULL || !add_scanned_columns(planner, narrowed, &scanned)) {
        return NULL;
    }
    return blank_scans(planner, plan, scanned);
}

/* Slicing: aggregates over windows that share rows are made from partial results. */
#include "plan/rewrite/rewrite.h"

#include "expr/time_window.h"

/* An encoded part does not say what it is a part of, so it cannot be cut up again. */
bool can_split_aggregate(const Plan *aggregate)
{
    for (size_t i = 0; i < aggregate->aggregate_count; i++) {
        const Aggregate *each = &aggregate->aggregates[i];
        if (!aggregate_has_parts(each) ||
            (aggregate->gives_parts && each->result.kind == TYPE_BYTEA)) {
            return false;
        }
    }
    return true;
}

static bool any_step_can_fail(const Plan *plan, const Plan *bottom)
{
    return plan != bottom && (plan_can_fail(plan, 0) || any_step_can_fail(plan->inputs[0], bottom));
}

bool split_aggregate(Planner *planner, const Plan *whole, Plan *parts, Plan *merge)
{
    size_t key_count = whole->keys[0].count;
    size_t bytes = whole->aggregate_count * sizeof(Aggregate);
    parts->aggregates = arena_allocate(planner->arena, bytes);
    merge->aggregates = arena_allocate(planner->arena, bytes);
    if (parts->aggregates == NULL || merge->aggregates == NULL) {
        return false;
    }
    for (size_t i = 0; i < whole->columns.count; i++) {
        size_t id = whole->columns.items[i];
        Type type = i < key_count ? planner->column_types[id]
                                  : aggregate_partial_type(&whole->aggregates[i - key_count]);
        if (!planner_add_column(planner, planner->column_names[id], type, &parts->columns)) {
            return false;
        }
    }
    Exprs partial;
    if (!planner_columns(planner, parts->columns, &partial)) {
        return false;
    }
    merge->keys[0] = (Exprs){partial.items, key_count};
    for (size_t i = 0; i < whole->aggregate_count; i++) {
        parts->aggregates[i] = whole->aggregates[i];
        parts->aggregates[i].result = partial.items[key_count + i]->type;
        merge->aggregates[i] = whole->aggregates[i];
        merge->aggregates[i].argument = partial.items[key_count + i];
        merge->aggregates[i].merges_parts = true;
    }
    return true;
}

/* The aggregate with the projections between it and `bottom` put into its own expressions. */
static const Plan *without_projections(Planner *planner, const Plan *aggregate, const Plan *bottom)
{
    while (aggregate != NULL && aggregate->inputs[0] != bottom) {
        const Plan *project = aggregate->inputs[0];
        Plan node = *aggregate;
        node.inputs[0] = project->inputs[0];
        aggregate = plan_replace_columns(planner, &node, project->columns, project->exprs)
                        ? plan_make(planner, node)
                        : NULL;
    }
    return aggregate;
}

/* Whether each key reads only the window or only the row, and no aggregate reads the window. */
static bool separates(const Plan *aggregate, Ids window)
{
    bool does = true;
    for (size_t i = 0; i < aggregate->keys[0].count; i++) {
        const Expr *key = aggregate->keys[0].items[i];
        does &= expr_reads_only(key, window) || !expr_reads_any(key, window);
    }
    for (size_t i = 0; i < aggregate->aggregate_count; i++) {
        const Expr *argument = aggregate->aggregates[i].argument;
        does &= argument == NULL || !expr_reads_any(argument, window);
    }
    return does;
}

/* In the slice a pane, the stretch between two ends of windows, stands for each key on the window.
 */
static const Plan *plan_panes(Planner *planner, const Plan *aggregate, const Plan *hop)
{
    const Plan *coarsen = hop->inputs[0];
    const Expr *const *arguments = hop->expansions[0].arguments;
    int64_t length =
        time_common_divisor(arguments[1]->constant.as.integer, arguments[2]->constant.as.integer);
    Plan slice = {.kind = PLAN_SLICE,
                  .inputs = {coarsen->inputs[0]},
                  .aggregate_count = aggregate->aggregate_count,
                  .period = coarsen->period};
    Plan merge = *aggregate;
    Ids columns = {0};
    size_t key_count = aggregate->keys[0].count;
    bool is_done = split_aggregate(planner, aggregate, &slice, &merge) &&
                   planner_add_column(planner, "pane", arguments[0]->type, &columns) &&
                   exprs_append(planner, &slice.keys[0],
                                expr_window_floor(planner_builder(planner), arguments[0], length));
    for (size_t i = 0; is_done && i < aggregate->columns.count; i++) {
        const Expr *key = i < key_count ? aggregate->keys[0].items[i] : NULL;
        if (key != NULL && expr_reads_any(key, hop->added)) {
            merge.keys[0].items[i] = key;
        } else {
            is_done = ids_append(planner, &columns, slice.columns.items[i]) &&
                      (key == NULL || exprs_append(planner, &slice.keys[0], key));
        }
    }
    Exprs on_pane = {0};
    if (!is_done || !exprs_append(planner, &on_pane, planner_column(planner, columns.items[0])) ||
        !exprs_append_all(planner, &on_pane, (Exprs){(const Expr **)arguments + 1, 2})) {
        return NULL;
    }
    slice.columns = columns;
    Plan expand = *hop;
    expand.inputs[0] = plan_over(planner, coarsen, plan_make(planner, slice), NULL);
    expand.expansions = arena_copy(
        planner->arena, &(ExpandCall){hop->expansions[0].function, on_pane.items, on_pane.count},
        sizeof(ExpandCall));
    merge.inputs[0] = expand.expansions == NULL ? NULL : plan_make(planner, expand);
    return plan_make(planner, merge);
}

/* Under a period, HOP repeats partial results for each of their windows, and not rows. */
static const Plan *slice_hop(Planner *planner, const Plan *plan)
{
    const Plan *hop = plan->inputs[0];
    while (hop->kind == PLAN_PROJECT && !exprs_read_time(hop->exprs)) {
        hop = hop->inputs[0];
    }
    if (hop->kind != PLAN_EXPAND || !is_hop_function(&hop->expansions[0].function) ||
        !can_split_aggregate(plan)) {
        return plan;
    }
    const Plan *coarsen = hop->inputs[0];
    const Expr *const *arguments = hop->expansions[0].arguments;
    bool skips_rows = arguments[1]->constant.as.integer > arguments[2]->constant.as.integer;
    if (coarsen->kind != PLAN_NET || coarsen->period == 0 ||
        coarsen->properties.expiry != EXPIRY_NEVER || skips_rows) {
        return plan;
    }
    const Plan *direct = without_projections(planner, plan, hop);
    if (direct == NULL || !separates(direct, hop->added) || !rule_applies(planner, RULE_SLICING)) {
        return direct == NULL ? NULL : plan;
    }
    return plan_panes(planner, direct, hop);
}

/*
 * An aggregate over a window that slides by a period reads a window of partial results instead, so
 * that the window holds a row for each slice and group, not each row.
 */
const Plan *slice_window(Planner *planner, const Plan *plan)
{
    const Plan *coarsen = plan->kind == PLAN_AGGREGATE ? below_row_steps(plan->inputs[0]) : plan;
    if (plan->kind != PLAN_AGGREGATE || coarsen->kind != PLAN_NET || coarsen->period == 0) {
        return plan->kind == PLAN_AGGREGATE ? slice_hop(planner, plan) : plan;
    }
    const Plan *lifetime = coarsen->inputs[0]->kind == PLAN_LIFETIME ? coarsen->inputs[0] : NULL;
    const Plan *stream = lifetime != NULL ? lifetime->inputs[0] : coarsen->inputs[0];
    int64_t ticks = lifetime != NULL ? lifetime->ticks : 0;

    /* A range shorter than its slide skips rows, and those must not raise incidents. */
    bool skips_rows = ticks > 0 && ticks < coarsen->period;
    if (stream->properties.expiry != EXPIRY_NEVER || !can_split_aggregate(plan) ||
        (skips_rows && any_step_can_fail(plan, coarsen)) || !rule_applies(planner, RULE_SLICING)) {
        return plan;
    }
    Plan slice = {.kind = PLAN_SLICE,
                  .inputs = {row_steps_over(planner, plan->inputs[0], coarsen, stream)},
                  .keys = {plan->keys[0]},
                  .aggregate_count = plan->aggregate_count,
                  .ticks = ticks,
                  .period = coarsen->period};
    Plan merge = *plan;
    if (!split_aggregate(planner, plan, &slice, &merge)) {
        return NULL;
    }
    const Plan *parts = plan_make(planner, slice);
    parts = lifetime != NULL ? plan_over(planner, lifetime, parts, NULL) : parts;

    /* A slice that lasts a period or more never comes and goes at one boundary. */
    Plan delay = *coarsen;
    delay.inputs[0] = parts;
    delay.only_delays = ticks >= coarsen->period && coarsen->order.count == 0 &&
                        coarsen->own_inputs.count == 0 && rule_applies(planner, RULE_FIFO_SLICES);
    merge.inputs[0] = plan_make(planner, delay);
    return plan_make(planner, merge);
}

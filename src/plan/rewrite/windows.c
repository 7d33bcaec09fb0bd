/* Rules that remove a window, or shrink what it holds. */
#include "plan/rewrite/rewrite.h"

static bool reads_time(Exprs exprs)
{
    return exprs_read_time(exprs) || exprs_read_clock(exprs);
}

/* The first node that does more than map or drop each row by its values. */
static const Plan *below_row_steps(const Plan *plan)
{
    while ((plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT) && !reads_time(plan->exprs)) {
        plan = plan->inputs[0];
    }
    return plan;
}

/* The chain of steps from `plan` down to `bottom`, over `input` instead. */
static const Plan *row_steps_over(Planner *planner, const Plan *plan, const Plan *bottom,
                                  const Plan *input)
{
    if (plan == bottom) {
        return input;
    }
    return plan_over(planner, plan, row_steps_over(planner, plan->inputs[0], bottom, input), NULL);
}

/* Rows that come from no input would be due before the operator's own first instant. */
static bool waits_for_its_inputs(const Planner *planner, const Plan *plan)
{
    if (plan->kind == PLAN_SCAN) {
        return (planner->inputs[plan->input]->time_kind == TIME_SYSTEM) ==
               (planner->clock == TIME_SYSTEM);
    }
    if (plan->kind == PLAN_VALUES || plan->kind == PLAN_TICK || plan->keeps_empty_group) {
        return false;
    }
    return waits_for_its_inputs(planner, plan->inputs[0]) &&
           (plan_input_count(plan->kind) == 1 || plan->kind == PLAN_RSTREAM ||
            waits_for_its_inputs(planner, plan->inputs[1]));
}

/*
 * CQL's window reduction:
 *
 *   ISTREAM(q)             =  q          if q can only grow
 *   RSTREAM(f(S [NOW]))    =  f(S)       if f only selects and projects
 */
const Plan *reduce_window(Planner *planner, const Plan *plan)
{
    if (plan->kind != PLAN_ISTREAM && plan->kind != PLAN_RSTREAM) {
        return plan;
    }
    const Plan *relation = plan->inputs[0]->inputs[0];
    if (!waits_for_its_inputs(planner, relation)) {
        return plan;
    }
    if (plan->kind == PLAN_ISTREAM) {
        bool only_grows = relation->properties.expiry == EXPIRY_NEVER;
        return only_grows && rule_applies(planner, RULE_WINDOW_REDUCTION) ? relation : plan;
    }
    const Plan *window = below_row_steps(relation);
    bool skips_instants = plan->instants.period_count > 0 && plan->instants.periods[0] > 1;
    /*
     * Without a period it emits where the relation changes, which a repeated row need not make it.
     */
    bool misses_repeats = plan->instants.period_count == 0 && window->kind == PLAN_LIFETIME &&
                          !window->inputs[0]->properties.keeps_input_order;
    if (window->kind != PLAN_LIFETIME || window->ticks != 1 || skips_instants || misses_repeats ||
        !rule_applies(planner, RULE_WINDOW_REDUCTION)) {
        return plan;
    }
    return row_steps_over(planner, relation, window, window->inputs[0]);
}

static bool can_be_merged(const Plan *aggregate)
{
    for (size_t i = 0; i < aggregate->aggregate_count; i++) {
        if (!aggregate_has_parts(&aggregate->aggregates[i])) {
            return false;
        }
    }
    return true;
}

static bool any_step_can_fail(const Plan *plan, const Plan *bottom)
{
    return plan != bottom && (plan_can_fail(plan, 0) || any_step_can_fail(plan->inputs[0], bottom));
}

/* Splits an aggregate into one that gives partial results and one that merges them. */
static bool split_aggregate(Planner *planner, const Plan *whole, Plan *parts, Plan *merge)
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

/*
 * Slicing: an aggregate over a window that slides by a period reads a window of partial results
 * instead, so that the window holds a row for each slice and group, not each row.
 */
const Plan *slice_window(Planner *planner, const Plan *plan)
{
    const Plan *coarsen = plan->kind == PLAN_AGGREGATE ? below_row_steps(plan->inputs[0]) : plan;
    if (plan->kind != PLAN_AGGREGATE || coarsen->kind != PLAN_NET || coarsen->period == 0) {
        return plan;
    }
    const Plan *lifetime = coarsen->inputs[0]->kind == PLAN_LIFETIME ? coarsen->inputs[0] : NULL;
    const Plan *stream = lifetime != NULL ? lifetime->inputs[0] : coarsen->inputs[0];
    int64_t ticks = lifetime != NULL ? lifetime->ticks : 0;

    /* A range shorter than its slide skips rows, and those must not raise incidents. */
    bool skips_rows = ticks > 0 && ticks < coarsen->period;
    if (stream->properties.expiry != EXPIRY_NEVER || !can_be_merged(plan) ||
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
    merge.inputs[0] = plan_over(planner, coarsen, parts, NULL);
    return plan_make(planner, merge);
}

/* Whether its output at an instant follows from its input at that instant alone. */
static bool is_timeless(const Plan *plan)
{
    switch (plan->kind) {
    case PLAN_FILTER:
    case PLAN_PROJECT:
        return !reads_time(plan->exprs);
    case PLAN_AGGREGATE:
    case PLAN_OVER:
        return plan->properties.expiry != EXPIRY_NEVER && !retention_is_limited(plan->retention);
    default:
        return plan->kind == PLAN_REPEAT || plan->kind == PLAN_UNION || plan->kind == PLAN_JOIN ||
               plan->kind == PLAN_EXPAND || plan->kind == PLAN_TOP;
    }
}

static bool is_row_step(const Plan *plan)
{
    return is_timeless(plan) && (plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT);
}

/* `pays` once there is an operator above that has work to save. */
static const Plan *coarsen_below(Planner *planner, const Plan *coarsen, const Plan *plan, bool pays)
{
    const Plan *source = plan;
    while (is_row_step(source)) {
        source = source->inputs[0];
    }
    if (!is_timeless(source)) {
        bool is_coarse =
            source->kind == PLAN_VALUES || (source->kind == PLAN_NET && source->period > 0 &&
                                            source->period % coarsen->period == 0);
        if (!pays || is_coarse || !rule_applies(planner, RULE_COARSEN_PUSH_DOWN)) {
            return plan;
        }
        /* Slicing looks for a coarsening that lies right on its window. */
        return source->kind == PLAN_LIFETIME
                   ? row_steps_over(planner, plan, source,
                                    plan_over(planner, coarsen, source, NULL))
                   : plan_over(planner, coarsen, plan, NULL);
    }
    pays |= source->kind == PLAN_AGGREGATE || source->kind == PLAN_JOIN ||
            source->kind == PLAN_TOP || source->kind == PLAN_OVER;
    const Plan *inputs[2] = {NULL, NULL};
    for (size_t i = 0; i < plan_input_count(source->kind); i++) {
        inputs[i] = coarsen_below(planner, coarsen, source->inputs[i], pays);
    }
    return row_steps_over(planner, plan, source, plan_over(planner, source, inputs[0], inputs[1]));
}

/*
 * For an operator f that has no memory of time, coarsen(f(A)) = coarsen(f(coarsen(A))), and f then
 * sees each row at most once a period.
 */
const Plan *push_coarsening(Planner *planner, const Plan *plan)
{
    if (plan->kind != PLAN_NET || plan->period == 0) {
        return plan;
    }
    return plan_over(planner, plan, coarsen_below(planner, plan, plan->inputs[0], false), NULL);
}

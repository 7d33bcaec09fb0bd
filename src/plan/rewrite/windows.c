/* Rules that remove a window, or shrink what it holds. */
#include "plan/rewrite/rewrite.h"

static bool reads_time(Exprs exprs)
{
    return exprs_read_time(exprs) || exprs_read_clock(exprs);
}

const Plan *below_row_steps(const Plan *plan)
{
    while ((plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT) && !reads_time(plan->exprs)) {
        plan = plan->inputs[0];
    }
    return plan;
}

const Plan *row_steps_over(Planner *planner, const Plan *plan, const Plan *bottom,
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
    if (plan_input_count(plan->kind) == 0 || plan->kind == PLAN_INITIAL ||
        plan->keeps_empty_group) {
        return false;
    }
    return waits_for_its_inputs(planner, plan->inputs[0]) &&
           (plan_input_count(plan->kind) == 1 || plan->kind == PLAN_RSTREAM ||
            plan->kind == PLAN_ASOF || waits_for_its_inputs(planner, plan->inputs[1]));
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
    if (!waits_for_its_inputs(planner, relation) || plan->inputs[0]->order.count > 0) {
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

bool plan_is_timeless(const Plan *plan)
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
    return plan_is_timeless(plan) && (plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT);
}

/* `pays` once there is an operator above that has work to save. */
static const Plan *coarsen_below(Planner *planner, const Plan *coarsen, const Plan *plan, bool pays)
{
    const Plan *source = plan;
    while (is_row_step(source)) {
        source = source->inputs[0];
    }
    if (!plan_is_timeless(source)) {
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
 * sees each row at most once a period. Windows that close only at the multiples of a grain look at
 * their input no more often than a coarsening does.
 */
const Plan *push_coarsening(Planner *planner, const Plan *plan)
{
    if ((plan->kind != PLAN_NET && plan->kind != PLAN_TIMER) || plan->period == 0) {
        return plan;
    }
    Plan coarsen = {.kind = PLAN_NET, .period = plan->period, .waits_for_close = true};
    return plan_over(planner, plan, coarsen_below(planner, &coarsen, plan->inputs[0], false), NULL);
}

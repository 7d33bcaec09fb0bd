/*
 * Moving filters toward the sources.
 *
 * Conjuncts that stay together keep their order, an outer query's after an inner one's, so one that
 * guards another still does. As in PostgreSQL, one that moves into a side of a join can meet rows
 * that the join would drop. That may raise an incident, but cannot change the answer.
 */
#include "plan/rewrite/rewrite.h"

enum {
    LARGEST_INLINED_SIZE = 32,  /* of a computed column that a condition takes down with it */
    LARGEST_GROWING_SIZE = 256, /* of a condition that may still grow in that way */
};

/* Columns that a node computes from its input, which a condition may or may not be rewritten by. */
typedef struct Definitions {
    Ids columns;
    Exprs values;
    size_t largest_size;
} Definitions;

/* An expression that can fail stays where it is, above the rows that it must not see. */
static bool can_be_inlined(void *context, size_t id)
{
    const Definitions *definitions = context;
    size_t position = ids_find(definitions->columns, id);
    if (position == NO_COLUMN) {
        return false;
    }
    const Expr *value = definitions->values.items[position];
    return !value->can_fail && !value->reads_time && value->size <= definitions->largest_size;
}

static const Plan *push_through_definitions(Planner *planner, const Plan *plan,
                                            Definitions definitions, Exprs conjuncts)
{
    Exprs below = {0};
    Exprs above = {0};
    for (size_t i = 0; i < conjuncts.count; i++) {
        const Expr *conjunct = conjuncts.items[i];
        bool would_pass_its_guard = conjunct->can_fail && above.count > 0;
        definitions.largest_size =
            conjunct->size <= LARGEST_GROWING_SIZE ? LARGEST_INLINED_SIZE : 1;
        bool would_change_times = conjunct->reads_clock && exprs_read_time(definitions.values);
        bool moves = !would_pass_its_guard && !would_change_times &&
                     expr_all_columns(conjunct, can_be_inlined, &definitions) &&
                     rule_applies(planner, RULE_FILTER_PUSH_DOWN);
        if (moves) {
            conjunct = replace_columns(planner, conjunct, definitions.columns, definitions.values);
        }
        if (!exprs_append(planner, moves ? &below : &above, conjunct)) {
            return NULL;
        }
    }
    const Plan *input = push_filters(planner, plan->inputs[0], below);
    return plan_filter(planner, plan_over(planner, plan, input, NULL), above);
}

static const Plan *push_into_arm(Planner *planner, const Plan *plan, size_t side, Exprs conjuncts)
{
    Exprs arm;
    Exprs rewritten = {0};
    if (!planner_columns(planner, plan->arms[side], &arm)) {
        return NULL;
    }
    for (size_t i = 0; i < conjuncts.count; i++) {
        if (!exprs_append(planner, &rewritten,
                          replace_columns(planner, conjuncts.items[i], plan->columns, arm))) {
            return NULL;
        }
    }
    return push_filters(planner, plan->inputs[side], rewritten);
}

static const Plan *push_with_own(Planner *planner, const Plan *filter, Exprs conjuncts)
{
    Exprs all;
    return simplify_conjuncts(planner, filter->exprs, &all) &&
                   exprs_append_all(planner, &all, conjuncts)
               ? push_filters(planner, filter->inputs[0], all)
               : NULL;
}

bool split_conjuncts(Planner *planner, Exprs conjuncts, Ids columns, Exprs *below, Exprs *above)
{
    *below = (Exprs){0};
    *above = (Exprs){0};
    for (size_t i = 0; i < conjuncts.count; i++) {
        const Expr *conjunct = conjuncts.items[i];
        bool would_pass_its_guard = conjunct->can_fail && above->count > 0;
        bool moves = !would_pass_its_guard && expr_reads_only(conjunct, columns) &&
                     rule_applies(planner, RULE_FILTER_PUSH_DOWN);
        if (!exprs_append(planner, moves ? below : above, conjunct)) {
            return false;
        }
    }
    return true;
}

/* For a node that treats the rows apart that differ in these columns. */
static const Plan *push_past(Planner *planner, const Plan *plan, Ids columns, Exprs conjuncts)
{
    Exprs below;
    Exprs above;
    if (!split_conjuncts(planner, conjuncts, columns, &below, &above)) {
        return NULL;
    }
    return plan_filter(
        planner, plan_over(planner, plan, push_filters(planner, plan->inputs[0], below), NULL),
        above);
}

/* The conjuncts stay above the node, and its inputs are rewritten without them. */
static const Plan *stop_above(Planner *planner, const Plan *plan, Exprs conjuncts)
{
    const Plan *inputs[2] = {NULL, NULL};
    for (size_t i = 0; i < plan_input_count(plan->kind); i++) {
        inputs[i] = push_filters(planner, plan->inputs[i], (Exprs){0});
    }
    return plan_filter(planner, plan_over(planner, plan, inputs[0], inputs[1]), conjuncts);
}

/* For a node that moves rows in time. A condition on the clock would see other instants below it.
 */
static const Plan *push_through(Planner *planner, const Plan *plan, Exprs conjuncts, Rule rule)
{
    Exprs below = {0};
    Exprs above = {0};
    for (size_t i = 0; i < conjuncts.count; i++) {
        const Expr *conjunct = conjuncts.items[i];
        bool stays = conjunct->reads_clock || (conjunct->can_fail && above.count > 0) ||
                     !rule_applies(planner, rule);
        if (!exprs_append(planner, stays ? &above : &below, conjunct)) {
            return NULL;
        }
    }
    return plan_filter(
        planner,
        plan_over(planner, plan, push_filters(planner, plan->inputs[0], below), plan->inputs[1]),
        above);
}

/* Whether an aggregate was planned for an input from which no row leaves. */
static bool depends_on_growth(const Plan *aggregate)
{
    return retention_is_limited(aggregate->retention) ||
           (aggregate->aggregate_count > 0 && aggregate->properties.expiry == EXPIRY_NEVER);
}

const Plan *push_filters(Planner *planner, const Plan *plan, Exprs conjuncts)
{
    if (plan == NULL) {
        return NULL;
    }
    switch (plan->kind) {
    case PLAN_FILTER:
        return push_with_own(planner, plan, conjuncts);
    case PLAN_PROJECT:
        return push_through_definitions(planner, plan, (Definitions){plan->columns, plan->exprs, 0},
                                        conjuncts);
    case PLAN_AGGREGATE:
        if (plan->keeps_empty_group || (exprs_read_clock(conjuncts) && depends_on_growth(plan))) {
            return stop_above(planner, plan, conjuncts);
        }
        return push_through_definitions(
            planner, plan,
            (Definitions){{plan->columns.items, plan->keys[0].count}, plan->keys[0], 0}, conjuncts);
    case PLAN_JOIN:
        return plan->join_kind == JOIN_INNER
                   ? push_filters_into_join(planner, plan, conjuncts)
                   : push_filters_into_outer_join(planner, plan, conjuncts);
    case PLAN_EXPAND:
        return push_past(planner, plan, plan->inputs[0]->columns, conjuncts);
    case PLAN_TOP:
        return push_past(planner, plan, plan->properties.partition, conjuncts);
    case PLAN_OVER:
        return push_filters_into_over(planner, plan, conjuncts);
    case PLAN_UNION:
        if (conjuncts.count == 0 || !rule_applies(planner, RULE_FILTER_PUSH_DOWN)) {
            return stop_above(planner, plan, conjuncts);
        }
        return plan_over(planner, plan, push_into_arm(planner, plan, 0, conjuncts),
                         push_into_arm(planner, plan, 1, conjuncts));
    case PLAN_ASOF:
        return push_filters_into_asof(planner, plan, conjuncts);
    case PLAN_LIFETIME:
    case PLAN_LOOP_WINDOW:
        return push_through(planner, plan, conjuncts, RULE_FILTER_WINDOW_COMMUTATION);
    case PLAN_NET:
        return push_through(planner, plan, conjuncts,
                            plan->period > 0 ? RULE_FILTER_WINDOW_COMMUTATION
                                             : RULE_FILTER_PUSH_DOWN);
    case PLAN_ISTREAM:
    case PLAN_DSTREAM:
    case PLAN_INITIAL:
        return push_through(planner, plan, conjuncts, RULE_FILTER_PUSH_DOWN);
    default:
        return stop_above(planner, plan, conjuncts);
    }
}

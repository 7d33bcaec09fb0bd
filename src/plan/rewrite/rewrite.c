#include "plan/rewrite/rewrite.h"

bool rule_applies(Planner *planner, Rule rule)
{
    if (rule_set_has(planner->disabled_rules, rule)) {
        return false;
    }
    planner->applied_rules |= 1U << rule;
    return true;
}

/* A DISTINCT whose input already has a unique key among its columns only copies them. */
const Plan *drop_redundant_distinct(Planner *planner, const Plan *plan)
{
    if (plan->kind != PLAN_AGGREGATE || plan->aggregate_count > 0 || plan->keeps_empty_group) {
        return plan;
    }
    const Properties *input = &plan->inputs[0]->properties;
    Ids keys = {0};
    if (!ids_of_plain_columns(planner, plan->keys[0], &keys)) {
        return NULL;
    }
    if (!input->has_unique_key || !ids_include(keys, input->unique_key) ||
        !rule_applies(planner, RULE_REDUNDANT_DISTINCT)) {
        return plan;
    }
    return plan_make(planner, (Plan){.kind = PLAN_PROJECT,
                                     .inputs = {plan->inputs[0]},
                                     .columns = plan->columns,
                                     .exprs = plan->keys[0]});
}

static bool only_copies(Exprs exprs)
{
    for (size_t i = 0; i < exprs.count; i++) {
        if (exprs.items[i]->operand_count > 0) {
            return false;
        }
    }
    return true;
}

/*
 * One of the two must only copy, so that nothing comes to be computed twice within an expression.
 */
const Plan *merge_projections(Planner *planner, const Plan *plan)
{
    const Plan *inner = plan->inputs[0];
    if (plan->kind != PLAN_PROJECT || inner->kind != PLAN_PROJECT ||
        !(only_copies(plan->exprs) || only_copies(inner->exprs)) ||
        !rule_applies(planner, RULE_MERGE_PROJECTIONS)) {
        return plan;
    }
    Plan merged = {.kind = PLAN_PROJECT, .inputs = {inner->inputs[0]}, .columns = plan->columns};
    for (size_t i = 0; i < plan->exprs.count; i++) {
        if (!exprs_append(
                planner, &merged.exprs,
                replace_columns(planner, plan->exprs.items[i], inner->columns, inner->exprs))) {
            return NULL;
        }
    }
    return plan_make(planner, merged);
}

/* Not a rule: a row that no instant ever holds must not raise an incident. */
static const Plan *net_before_failures(Planner *planner, const Plan *plan)
{
    const Plan *inputs[] = {plan->inputs[0], plan->inputs[1]};
    for (size_t i = 0; i < plan_input_count(plan->kind); i++) {
        if (inputs[i]->properties.has_transient_rows && plan_can_fail(plan, i)) {
            inputs[i] = plan_make(planner, (Plan){.kind = PLAN_NET, .inputs = {inputs[i]}});
        }
    }
    return plan_over(planner, plan, inputs[0], inputs[1]);
}

/* Not a rule: an over computes results after each step, so it must get an instant in one. */
static const Plan *net_before_over(Planner *planner, const Plan *plan)
{
    if (plan->kind != PLAN_OVER || (plan->is_forward && !plan->waits_for_close)) {
        return plan;
    }
    Plan net = {
        .kind = PLAN_NET, .inputs = {plan->inputs[0]}, .waits_for_close = plan->waits_for_close};
    return plan_over(planner, plan, plan_make(planner, net), NULL);
}

typedef const Plan *RewriteNode(Planner *planner, const Plan *plan);

static const Plan *from_the_leaves(Planner *planner, const Plan *plan, RewriteNode *rewrite)
{
    if (plan == NULL) {
        return NULL;
    }
    const Plan *inputs[2] = {NULL, NULL};
    for (size_t i = 0; i < plan_input_count(plan->kind); i++) {
        inputs[i] = from_the_leaves(planner, plan->inputs[i], rewrite);
    }
    plan = plan_over(planner, plan, inputs[0], inputs[1]);
    return plan == NULL ? NULL : rewrite(planner, plan);
}

const Plan *rewrite_plan(Planner *planner, const Plan *plan)
{
    if (plan == NULL) {
        return NULL;
    }
    Ids columns = plan->columns;
    plan = from_the_leaves(planner, plan, reduce_window);
    plan = push_filters(planner, plan, (Exprs){0});
    plan = from_the_leaves(planner, plan, lower_clock);
    plan = from_the_leaves(planner, plan, drop_redundant_distinct);
    plan = from_the_leaves(planner, plan, push_aggregate);
    plan = from_the_leaves(planner, plan, push_coarsening);
    plan = from_the_leaves(planner, plan, slice_window);
    plan = rule_set_has(planner->disabled_rules, RULE_COLUMN_PUSH_DOWN)
               ? blank_unused_fields(planner, plan, columns)
               : push_columns(planner, plan, columns);
    plan = from_the_leaves(planner, plan, reduce_semi_join);
    plan = from_the_leaves(planner, plan_pick(planner, plan, columns), merge_projections);
    plan = from_the_leaves(planner, plan, number_top);
    plan = from_the_leaves(planner, plan, close_groups);
    plan = from_the_leaves(planner, plan, net_before_over);
    return from_the_leaves(planner, plan, net_before_failures);
}

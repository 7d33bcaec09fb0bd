#include "plan/sharing/derivation.h"

#include "plan/sharing/bounds.h"

enum {
    LARGEST_REWRITTEN_SIZE = 256,
};

typedef struct Deriver {
    Subplan wanted;
    Subplan offered;
    Planner lists; /* for its arena */
    Derivation *derivation;
} Deriver;

static size_t find_column(Subplan subplan, Digest column)
{
    for (size_t i = 0; i < subplan_node(subplan)->output.count; i++) {
        if (subplan_form(subplan)->columns[i] == column) {
            return i;
        }
    }
    return NO_COLUMN;
}

static bool has_condition(const Form *form, const Condition *condition)
{
    size_t i = 0;
    while (i < form->condition_count && form->conditions[i].digest != condition->digest) {
        i++;
    }
    return i < form->condition_count;
}

static Digest digest_part(const Form *form, const Condition *condition, const Expr *part)
{
    return digest_expr(&(Meanings){.seed = form->seed, condition->columns}, part);
}

static bool implies(const Form *form, const Condition *condition)
{
    Bounds wide;
    bool does = has_condition(form, condition);
    for (size_t i = 0; !does && i < form->condition_count; i++) {
        const Condition *own = &form->conditions[i];
        Bounds narrow;
        does =
            expr_as_bounds(condition->expr, &wide) && expr_as_bounds(own->expr, &narrow) &&
            digest_part(form, own, narrow.operand) == digest_part(form, condition, wide.operand) &&
            bounds_imply(&narrow, &wide);
    }
    return does;
}

typedef struct Rewriting {
    Deriver *deriver;
    const Condition *condition;
} Rewriting;

static const Expr *to_offered_column(void *context, const Expr *expr)
{
    const Rewriting *rewriting = context;
    Deriver *deriver = rewriting->deriver;
    Digest digest = digest_part(subplan_form(deriver->offered), rewriting->condition, expr);
    size_t column = expr->kind == EXPR_CONSTANT ? NO_COLUMN : find_column(deriver->offered, digest);
    deriver->derivation->is_possible &= column != NO_COLUMN || expr->kind != EXPR_COLUMN;
    return column == NO_COLUMN ? expr
                               : expr_column(planner_builder(&deriver->lists), column, expr->type);
}

/* No expression that can fail may come to see a row that it would not have seen. */
static bool derive_conditions(Deriver *deriver, const Form *wanted, const Form *offered)
{
    Derivation *derivation = deriver->derivation;
    for (size_t i = 0; derivation->is_possible && i < offered->condition_count; i++) {
        derivation->is_possible = implies(wanted, &offered->conditions[i]);
    }
    for (size_t i = 0; derivation->is_possible && i < wanted->condition_count; i++) {
        const Condition *condition = &wanted->conditions[i];
        if (has_condition(offered, condition)) {
            continue;
        }
        derivation->is_possible = subplan_form(deriver->offered)->risks == 0 &&
                                  condition->expr->size <= LARGEST_REWRITTEN_SIZE;
        Substitution substitution = {to_offered_column, &(Rewriting){deriver, condition}};
        if (derivation->is_possible &&
            !exprs_append(
                &deriver->lists, &derivation->conditions,
                expr_substitute(planner_builder(&deriver->lists), condition->expr, substitution))) {
            return false;
        }
    }
    return true;
}

static bool derive_columns(Deriver *deriver)
{
    Derivation *derivation = deriver->derivation;
    size_t count = subplan_node(deriver->wanted)->output.count;
    derivation->picks = arena_allocate(deriver->lists.arena, count * sizeof *derivation->picks);
    for (size_t i = 0; derivation->picks != NULL && derivation->is_possible && i < count; i++) {
        derivation->picks[i] =
            find_column(deriver->offered, subplan_form(deriver->wanted)->columns[i]);
        derivation->is_possible = derivation->picks[i] != NO_COLUMN;
    }
    return derivation->picks != NULL;
}

/* A float's sum is rounded, and one that overflows is NULL. Neither is part of a greater one. */
static bool merges_from_results(const Aggregate *aggregate)
{
    if (!aggregate_has_parts(aggregate) || aggregate->merges_parts ||
        aggregate_can_overflow(aggregate)) {
        return false;
    }
    if (aggregate->kind == AGGREGATE_SUM) {
        Type argument = aggregate->argument->type;
        return type_is_integer(argument) ||
               (argument.kind == TYPE_DECIMAL && aggregate->result.kind == TYPE_DECIMAL);
    }
    return aggregate->kind <= AGGREGATE_BIT_XOR;
}

static bool keeps_all_groups(Subplan subplan)
{
    const Node *node = subplan_node(subplan);
    return node->class == &AGGREGATE_OPERATOR &&
           !retention_is_limited(((const AggregateSpec *)node->spec)->retention);
}

static bool can_regroup(Subplan wanted, Subplan offered)
{
    const Plan *plan = subplan_origin(wanted);
    bool can = keeps_all_groups(wanted) && keeps_all_groups(offered) &&
               plan->keys[0].count < subplan_origin(offered)->keys[0].count;
    for (size_t i = 0; can && i < plan->aggregate_count; i++) {
        can = merges_from_results(&plan->aggregates[i]);
    }
    return can;
}

static bool is_coarsening(const Node *node)
{
    const Plan *plan = node->origin;
    return plan->kind == PLAN_NET && plan->period > 0;
}

/* What is above the wanted part may count on any of its properties. */
static bool keeps_promises(const Deriver *deriver)
{
    const Node *wanted = subplan_node(deriver->wanted);
    const Node *offered = subplan_node(deriver->offered);
    const Properties *promised = &subplan_origin(deriver->wanted)->properties;
    const Properties *given = &subplan_origin(deriver->offered)->properties;
    if (deriver->derivation->coarsens) {
        return !promised->keeps_input_order &&
               (given->expiry == EXPIRY_NEVER || promised->expiry == EXPIRY_ANY);
    }
    bool stays_net = is_coarsening(offered) && wanted->output.count == offered->output.count;
    return (stays_net || !is_coarsening(wanted)) && given->expiry <= promised->expiry &&
           (promised->has_transient_rows || !given->has_transient_rows) &&
           (given->keeps_input_order || !promised->keeps_input_order);
}

/* What comes before the first boundary does not count if all is coarsened again above. */
static bool fits_period(Deriver *deriver)
{
    const Form *wanted = subplan_form(deriver->wanted);
    const Form *offered = subplan_form(deriver->offered);
    Derivation *derivation = deriver->derivation;
    derivation->coarsens = wanted->period != offered->period;
    if (wanted->period == 0 || (offered->period > 0 && wanted->period % offered->period != 0)) {
        return !derivation->coarsens;
    }
    bool is_early = !derivation->coarsens && (derivation->regroups ? wanted : offered)->is_early;
    int64_t above = subplan_period_above(deriver->wanted);
    return is_early == wanted->is_early || (above > 0 && above % wanted->period == 0);
}

/* Two groupings of one input are compared by that, and so need not have the same keys. */
bool derive(Subplan wanted, Subplan offered, Arena *arena, Derivation *derivation)
{
    Error error;
    error_clear(&error);
    Deriver deriver = {wanted, offered, {.arena = arena, .error = &error}, derivation};
    const Form *own = subplan_form(wanted);
    const Form *other = subplan_form(offered);
    *derivation = (Derivation){.regroups = can_regroup(wanted, offered)};
    if (!own->is_shareable || !other->is_shareable || own->family != other->family ||
        own->risks != other->risks || !fits_period(&deriver) || !keeps_promises(&deriver)) {
        return true;
    }
    bool are_slices =
        subplan_origin(wanted)->kind == PLAN_SLICE && subplan_origin(offered)->kind == PLAN_SLICE;
    if (are_slices || derivation->regroups) {
        own = subplan_form(subplan_input(wanted, 0));
        other = subplan_form(subplan_input(offered, 0));
        bool have_their_periods = own->period == subplan_form(wanted)->period &&
                                  other->period == subplan_form(offered)->period;
        if (own->is_early || other->is_early ||
            !(have_their_periods || own->period == other->period)) {
            return true;
        }
    }
    derivation->is_possible = own->rows == other->rows && !own->is_sliced && !other->is_sliced;
    return !derivation->is_possible ||
           (derive_conditions(&deriver, own, other) && derive_columns(&deriver));
}

/* The highest node with state. With none, it is the top, whose output may be a window's buffer. */
static Subplan find_top_holder(Subplan subplan)
{
    Subplan holder = subplan;
    while (node_is_row_step(subplan_node(holder))) {
        holder = subplan_input(holder, 0);
    }
    return subplan_origin(holder)->kind == PLAN_SCAN ? subplan : holder;
}

bool subplan_has_surplus(Subplan offered, Subplan wanted)
{
    Subplan holder = find_top_holder(offered);
    for (size_t node = subplan_form(wanted)->first_node; node <= wanted.node; node++) {
        Subplan own = {wanted.plan, node};
        if (form_of_rows(subplan_form(own)) == form_of_rows(subplan_form(holder)) &&
            subplan_node(own)->output.count >= subplan_node(holder)->output.count) {
            return false;
        }
    }
    return true;
}

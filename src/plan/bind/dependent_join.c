/*
 * A join whose right side reads columns of its left. Steps that treat each row by itself just move
 * above the join, or into its condition. Any other right side is decorrelated.
 */
#include "plan/bind/binder.h"

#include "plan/comparisons.h"

static bool expr_has_clock_on_both_sides(const Expr *expr, const Plan *left, const Plan *right)
{
    if (expr_is_timed_comparison(expr)) {
        return !expr_reads_only(expr, left->columns) && !expr_reads_only(expr, right->columns);
    }
    return expr->reads_clock &&
           has_clock_on_both_sides((Exprs){(const Expr **)expr->operands, expr->operand_count},
                                   left, right);
}

bool has_clock_on_both_sides(Exprs conjuncts, const Plan *left, const Plan *right)
{
    for (size_t i = 0; i < conjuncts.count; i++) {
        if (expr_has_clock_on_both_sides(conjuncts.items[i], left, right)) {
            return true;
        }
    }
    return false;
}

/* The lowest node of a chain of steps that treat each row by itself, and read outer columns. */
static bool find_base(Planner *planner, const Plan *plan, Ids candidates, bool only_filters,
                      const Plan **base)
{
    for (*base = plan;; *base = (*base)->inputs[0]) {
        Ids outer;
        PlanKind kind = (*base)->kind;
        if (!find_outer_columns(planner, *base, candidates, &outer)) {
            return false;
        }
        if (outer.count == 0) {
            return true;
        }
        if (kind != PLAN_FILTER &&
            (only_filters || (kind != PLAN_PROJECT && kind != PLAN_EXPAND))) {
            *base = NULL;
            return true;
        }
    }
}

/* The steps from `plan` down to `base`, on the rows of the left side beside those of `base`. */
static const Plan *steps_over_product(Planner *planner, const Plan *left, const Plan *plan,
                                      const Plan *base)
{
    if (plan == base) {
        return plan_is_unit(base) ? left : plan_join(planner, JOIN_INNER, left, base, (Exprs){0});
    }
    Plan node = *plan;
    node.inputs[0] = steps_over_product(planner, left, plan->inputs[0], base);
    return plan->kind != PLAN_PROJECT ||
                   prepend_columns(planner, left->columns, &node.columns, &node.exprs)
               ? plan_make(planner, node)
               : NULL;
}

static bool collect_filters(Planner *planner, const Plan *plan, const Plan *base, Exprs *conjuncts)
{
    return plan == base || (collect_filters(planner, plan->inputs[0], base, conjuncts) &&
                            exprs_append_all(planner, conjuncts, plan->exprs));
}

const Plan *plan_dependent_join(Planner *planner, JoinKind kind, const Stage *left,
                                const Plan *right, Exprs conjuncts)
{
    const Plan *base;
    if (right == NULL ||
        !find_base(planner, right, left->plan->columns, kind != JOIN_INNER, &base)) {
        return NULL;
    }
    if (base != NULL && kind == JOIN_INNER) {
        return plan_filter(planner, steps_over_product(planner, left->plan, right, base),
                           conjuncts);
    }
    Exprs all = {0};
    if ((base != NULL && !collect_filters(planner, right, base, &all)) ||
        !exprs_append_all(planner, &all, conjuncts)) {
        return NULL;
    }
    bool must_filter_right = kind != JOIN_INNER && has_clock_on_both_sides(all, left->plan, right);
    if (base != NULL && !must_filter_right) {
        return plan_join(planner, kind, left->plan, base, all);
    }
    Decorrelated unnested;
    return decorrelate(planner, left,
                       must_filter_right ? plan_filter(planner, right, conjuncts) : right, true,
                       &unnested) &&
                   (must_filter_right || exprs_append_all(planner, &unnested.conditions, conjuncts))
               ? plan_join(planner, kind, left->plan, unnested.plan, unnested.conditions)
               : NULL;
}

/* Rules for outer, semi, anti and mark joins. */
#include "plan/comparisons.h"
#include "plan/rewrite/rewrite.h"

static bool any_rejects_nulls(Exprs conjuncts, const Plan *side)
{
    for (size_t i = 0; i < conjuncts.count; i++) {
        if (expr_rejects_nulls(conjuncts.items[i], side->columns)) {
            return true;
        }
    }
    return false;
}

/* A join need not pad a side with NULLs if a filter above drops those rows. */
static const Plan *drop_padding(Planner *planner, const Plan *join, Exprs conjuncts)
{
    bool keeps_left = !any_rejects_nulls(conjuncts, join->inputs[1]);
    bool keeps_right =
        join->join_kind == JOIN_FULL && !any_rejects_nulls(conjuncts, join->inputs[0]);
    bool is_same = keeps_left && keeps_right == (join->join_kind == JOIN_FULL);
    if (is_same || !rule_applies(planner, RULE_OUTER_TO_INNER)) {
        return join;
    }
    return plan_join(planner, keeps_left || keeps_right ? JOIN_LEFT : JOIN_INNER,
                     join->inputs[keeps_right], join->inputs[!keeps_right], join->exprs);
}

/* A filter on the mark itself makes it a semi or an anti join, in which the mark is a constant. */
static const Plan *drop_mark(Planner *planner, const Plan *join, Exprs conjuncts)
{
    size_t mark = join->added.items[0];
    for (size_t i = 0; i < conjuncts.count; i++) {
        bool is_negated = expr_is_call(conjuncts.items[i], "not");
        const Expr *tested = is_negated ? conjuncts.items[i]->operands[0] : conjuncts.items[i];
        if (tested->kind != EXPR_COLUMN || tested->column != mark ||
            !rule_applies(planner, RULE_MARK_TO_SEMI)) {
            continue;
        }
        Extension marked = {.input = plan_join(planner, is_negated ? JOIN_ANTI : JOIN_SEMI,
                                               join->inputs[0], join->inputs[1], join->exprs)};
        return extension_define(planner, &marked, mark,
                                expr_boolean(planner_builder(planner), !is_negated))
                   ? extension_finish(planner, &marked)
                   : NULL;
    }
    return join;
}

static const Plan *push_into_sides(Planner *planner, const Plan *join, Exprs conjuncts)
{
    JoinKind kind = join->join_kind;
    Exprs pushed[2] = {{0}, {0}};
    Exprs above;
    Exprs own;
    if (!simplify_conjuncts(planner, conjuncts, &above) ||
        !simplify_conjuncts(planner, join->exprs, &own) ||
        (kind != JOIN_FULL &&
         (!split_conjuncts(planner, above, join->inputs[0]->columns, &pushed[0], &above) ||
          !split_conjuncts(planner, own, join->inputs[1]->columns, &pushed[1], &own)))) {
        return NULL;
    }
    Exprs on_left;
    if (kind == JOIN_SEMI &&
        (!split_conjuncts(planner, own, join->inputs[0]->columns, &on_left, &own) ||
         !exprs_append_all(planner, &pushed[0], on_left))) {
        return NULL;
    }
    Plan node = *join;
    for (size_t side = 0; side < 2; side++) {
        node.inputs[side] = push_filters(planner, join->inputs[side], pushed[side]);
    }
    return take_join_conditions(planner, &node, own, &node.exprs)
               ? plan_filter(planner, plan_whole_join(planner, node), above)
               : NULL;
}

const Plan *push_filters_into_outer_join(Planner *planner, const Plan *join, Exprs conjuncts)
{
    const Plan *simpler = join;
    if (join->join_kind == JOIN_MARK) {
        simpler = drop_mark(planner, join, conjuncts);
    } else if (join->join_kind < JOIN_SEMI) {
        simpler = drop_padding(planner, join, conjuncts);
    }
    return simpler == join ? push_into_sides(planner, join, conjuncts)
                           : push_filters(planner, simpler, conjuncts);
}

/* Makes the expressions keys of an aggregate, and leaves its columns in their place. */
static bool group_by(Planner *planner, Plan *aggregate, Exprs *exprs)
{
    Exprs old = *exprs;
    *exprs = (Exprs){0};
    for (size_t i = 0; i < old.count; i++) {
        const Expr *key = old.items[i];
        const char *name = key->kind == EXPR_COLUMN ? planner->column_names[key->column] : "key";
        if (!exprs_append(planner, &aggregate->keys[0], key) ||
            !planner_add_column(planner, name, key->type, &aggregate->columns) ||
            !exprs_append(planner, exprs, planner_column(planner, planner->column_count - 1))) {
            return false;
        }
    }
    return true;
}

/* Some row of a key passes an inequality just if the key's greatest or least does. */
static const Plan *plan_threshold(Planner *planner, Plan join)
{
    Aggregate extreme = {.kind = join.inequalities[0].is_less ? AGGREGATE_MAX : AGGREGATE_MIN,
                         .argument = join.operands[1].items[0],
                         .result = join.operands[1].items[0]->type};
    Plan limits = {.kind = PLAN_AGGREGATE,
                   .inputs = {join.inputs[1]},
                   .aggregates = arena_copy(planner->arena, &extreme, sizeof extreme),
                   .aggregate_count = 1};
    join.operands[1] = (Exprs){0};
    if (limits.aggregates == NULL || !group_by(planner, &limits, &join.keys[1]) ||
        !planner_add_column(planner, "limit", extreme.result, &limits.columns) ||
        !exprs_append(planner, &join.operands[1],
                      planner_column(planner, planner->column_count - 1))) {
        return NULL;
    }
    join.inputs[1] = plan_make(planner, limits);
    join.uses_threshold = true;
    return plan_make(planner, join);
}

/* Only the first and the last of a run of equal rows on the right then reach the join. */
static const Plan *plan_distinct_right(Planner *planner, Plan join)
{
    Plan distinct = {.kind = PLAN_AGGREGATE, .inputs = {join.inputs[1]}};
    Ids tested = {0};
    bool is_done = group_by(planner, &distinct, &join.keys[1]) &&
                   group_by(planner, &distinct, &join.operands[1]);
    for (size_t i = 0; is_done && i < join.exprs.count; i++) {
        is_done = ids_add_read(planner, &tested, join.exprs.items[i]);
    }
    for (size_t i = 0; is_done && i < tested.count; i++) {
        size_t id = tested.items[i];
        is_done = ids_find(join.inputs[1]->columns, id) == NO_COLUMN ||
                  (exprs_append(planner, &distinct.keys[0], planner_column(planner, id)) &&
                   ids_append(planner, &distinct.columns, id));
    }
    join.inputs[1] = is_done ? plan_make(planner, distinct) : NULL;
    return plan_make(planner, join);
}

/* A side that has one row for each key and gives no column only filters the other. */
static bool only_filters(const Plan *join, size_t side)
{
    const Plan *input = join->inputs[side];
    return join->operands[side].count > 0 && join->properties.expiry == EXPIRY_ANY &&
           ids_include(join->inputs[1 - side]->columns, join->columns) &&
           plan_is_unique_on(input, join->keys[side]);
}

static const Plan *plan_thresholds(Planner *planner, const Plan *join, size_t side)
{
    const Plan *filtered = join->inputs[1 - side];
    size_t count = join->operands[side].count;
    for (size_t i = 0; filtered != NULL && i < count; i++) {
        Inequality inequality = {join->inequalities[i].is_less == (side == 1),
                                 join->inequalities[i].allows_equal};
        Plan semi = {.kind = PLAN_JOIN,
                     .inputs = {filtered, join->inputs[side]},
                     .columns = i + 1 < count ? filtered->columns : join->columns,
                     .keys = {join->keys[1 - side], join->keys[side]},
                     .join_kind = JOIN_SEMI,
                     .strict_key_count = join->strict_key_count,
                     .operands = {{join->operands[1 - side].items + i, 1},
                                  {join->operands[side].items + i, 1}},
                     .inequalities = arena_copy(planner->arena, &inequality, sizeof inequality)};
        filtered = semi.inequalities == NULL ? NULL : plan_threshold(planner, semi);
    }
    return filtered;
}

const Plan *reduce_semi_join(Planner *planner, const Plan *plan)
{
    if (plan->kind != PLAN_JOIN) {
        return plan;
    }
    for (size_t side = 2; plan->join_kind == JOIN_INNER && side-- > 0;) {
        if (only_filters(plan, side) && rule_applies(planner, RULE_SEMI_JOIN_REDUCTION)) {
            return plan_thresholds(planner, plan, side);
        }
    }
    bool has_threshold = plan->operands[1].count == 1 && plan->exprs.count == 0;
    if (plan->join_kind < JOIN_SEMI ||
        (!has_threshold && plan_is_unique_on(plan->inputs[1], plan->keys[1])) ||
        !rule_applies(planner, RULE_SEMI_JOIN_REDUCTION)) {
        return plan;
    }
    return has_threshold ? plan_threshold(planner, *plan) : plan_distinct_right(planner, *plan);
}

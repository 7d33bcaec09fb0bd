/* Moving filters into an as-of join. */
#include "plan/rewrite/rewrite.h"

/* Below the join, a condition on the clock would see other instants. */
static bool set_clock_aside(Planner *planner, Exprs conjuncts, Exprs *steady, Exprs *timed)
{
    for (size_t i = 0; i < conjuncts.count; i++) {
        const Expr *conjunct = conjuncts.items[i];
        bool stays = conjunct->reads_clock || (conjunct->can_fail && timed->count > 0);
        if (!exprs_append(planner, stays ? timed : steady, conjunct)) {
            return false;
        }
    }
    return true;
}

/* An ASOF JOIN comes with its keys, and its right side must stay as it is. */
const Plan *push_filters_into_asof(Planner *planner, const Plan *asof, Exprs conjuncts)
{
    Plan node = *asof;
    Exprs steady = {0};
    Exprs timed = {0};
    Exprs pushed[2] = {{0}, {0}};
    Exprs above;
    Exprs on_left = {0};
    bool is_done =
        set_clock_aside(planner, conjuncts, &steady, &timed) &&
        simplify_conjuncts(planner, asof->exprs, &node.exprs) &&
        (asof->join_kind != JOIN_INNER ||
         split_conjuncts(planner, node.exprs, asof->inputs[0]->columns, &pushed[0], &node.exprs)) &&
        split_conjuncts(planner, steady, asof->inputs[0]->columns, &on_left, &above) &&
        exprs_append_all(planner, &pushed[0], on_left) && exprs_append_all(planner, &above, timed);
    bool has_keys = asof->keys[0].count > 0 || asof->operands[1].count > 0;
    is_done = is_done && (has_keys || split_conjuncts(planner, node.exprs, asof->inputs[1]->columns,
                                                      &pushed[1], &node.exprs));
    for (size_t side = 0; is_done && side < 2; side++) {
        node.inputs[side] = push_filters(planner, asof->inputs[side], pushed[side]);
    }
    return is_done && (has_keys || take_join_keys(planner, &node, &node.exprs))
               ? plan_filter(planner, plan_whole_asof(planner, node), above)
               : NULL;
}

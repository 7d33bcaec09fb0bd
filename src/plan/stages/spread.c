/* Where a node's rows are, found by following its stage's key up from the exchanges. */
#include "plan/stages/stager.h"

const Plan *scan_under(const Plan *plan)
{
    while (plan->kind != PLAN_SCAN) {
        plan = plan->inputs[0];
    }
    return plan;
}

size_t divided_side(const Plan *join)
{
    const Plan *left = join->inputs[0];
    return left->kind == PLAN_EXCHANGE && left->addressing == ADDRESS_ALL;
}

bool spread_has_key(Spread spread, Ids key)
{
    if (key.count == 0) {
        return spread.kind == SPREAD_IN_ONE;
    }
    bool has = spread.kind == SPREAD_BY_KEY && spread.width == key.count;
    for (size_t i = 0; has && i < key.count; i++) {
        has = ids_find(spread.holders[i], key.items[i]) != NO_COLUMN;
    }
    return has;
}

static bool make_holders(Planner *planner, size_t width, Spread *spread)
{
    *spread =
        (Spread){SPREAD_BY_KEY, arena_allocate_zeroed(planner->arena, width, sizeof(Ids)), width};
    return spread->holders != NULL;
}

static bool spread_by_columns(Planner *planner, Ids key, Spread *spread)
{
    bool is_done = make_holders(planner, key.count, spread);
    for (size_t i = 0; is_done && i < key.count; i++) {
        is_done = ids_append(planner, &spread->holders[i], key.items[i]);
    }
    return is_done;
}

static bool spread_of_exchange(Planner *planner, const Plan *exchange, Spread *spread)
{
    if (exchange->addressing != ADDRESS_BY_KEY) {
        spread->kind = exchange->addressing == ADDRESS_ALL ? SPREAD_IN_ALL : SPREAD_IN_ONE;
        return true;
    }
    Ids key = {0};
    return ids_of_plain_columns(planner, exchange->keys[0], &key) &&
           spread_by_columns(planner, key, spread);
}

/* The column of that input which one of the node's is a copy of, or NO_COLUMN. */
static size_t source_of(const Plan *plan, size_t side, size_t position)
{
    if (plan->kind == PLAN_UNION) {
        return plan->arms[side].items[position];
    }
    if (plan->kind != PLAN_PROJECT && plan->kind != PLAN_AGGREGATE && plan->kind != PLAN_SLICE) {
        return plan->columns.items[position];
    }
    Exprs values = plan->kind == PLAN_PROJECT ? plan->exprs : plan->keys[0];
    bool is_copy = position < values.count && values.items[position]->kind == EXPR_COLUMN;
    return is_copy ? values.items[position]->column : NO_COLUMN;
}

/* A side that can be padded has NULLs where the key has a value. */
static bool holds_key(const Plan *plan, const Spread inputs[2], size_t nth, size_t position)
{
    bool holds[2] = {false, false};
    for (size_t side = 0; side < plan_input_count(plan->kind); side++) {
        holds[side] =
            nth < inputs[side].width &&
            ids_find(inputs[side].holders[nth], source_of(plan, side, position)) != NO_COLUMN;
    }
    if (plan->kind == PLAN_UNION) {
        return holds[0] && holds[1] && inputs[0].width == inputs[1].width;
    }
    return plan->join_kind == JOIN_INNER ? holds[0] || holds[1]
                                         : holds[0] && plan->join_kind != JOIN_FULL;
}

static bool follow_key(Planner *planner, const Plan *plan, const Spread inputs[2], Spread *spread)
{
    size_t width = inputs[0].width > inputs[1].width ? inputs[0].width : inputs[1].width;
    bool is_done = make_holders(planner, width, spread);
    for (size_t nth = 0; is_done && nth < width; nth++) {
        for (size_t i = 0; is_done && i < plan->columns.count; i++) {
            is_done = !holds_key(plan, inputs, nth, i) ||
                      ids_append(planner, &spread->holders[nth], plan->columns.items[i]);
        }
        spread->width = spread->holders[nth].count == 0 ? 0 : spread->width;
    }
    return is_done;
}

bool find_spread(Planner *planner, const Plan *plan, Spread *spread)
{
    *spread = (Spread){.kind = plan->kind == PLAN_SCAN ? SPREAD_AS_READ : SPREAD_IN_ONE};
    if (plan->kind == PLAN_EXCHANGE) {
        return spread_of_exchange(planner, plan, spread);
    }
    Exprs keys = plan->keys[0];
    if (keys.count > 0 && is_key_group_call(keys.items[keys.count - 1])) {
        return spread_by_columns(planner, (Ids){plan->columns.items + keys.count - 1, 1}, spread);
    }
    Spread inputs[2] = {*spread, *spread};
    for (size_t side = 0; side < plan_input_count(plan->kind); side++) {
        if (!find_spread(planner, plan->inputs[side], &inputs[side])) {
            return false;
        }
    }
    bool takes_second = plan->has_broadcast_side && inputs[0].kind == SPREAD_IN_ALL;
    spread->kind = inputs[takes_second].kind;
    return spread->kind != SPREAD_BY_KEY || follow_key(planner, plan, inputs, spread);
}

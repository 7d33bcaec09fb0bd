/* What each operator wants of its inputs' rows, settled from the leaves up. */
#include "plan/stages/stager.h"

#include "plan/horizons.h"

enum {
    MOST_BROADCAST_ROWS = 10000, /* of a relation whose size is fixed */
};

bool node_closes_windows(const Plan *plan)
{
    return plan->closing.grain > 0 || (plan->kind == PLAN_TIMER && plan->timer_mode == TIMER_CLOSE);
}

bool node_follows_clock(const Stager *stager, const Plan *plan)
{
    switch (plan->kind) {
    case PLAN_LIFETIME:
    case PLAN_TICK:
    case PLAN_PASSES:
    case PLAN_LOOP_WINDOW:
    case PLAN_RSTREAM:
        return true;
    case PLAN_RANK:
        return plan->ticks > 0;
    case PLAN_TIMER:
        return plan->timer_mode != TIMER_CLOSE;
    case PLAN_NET:
        return plan->period > 0 && stager->has_periods;
    default:
        return false;
    }
}

static bool needs_order(const Plan *plan)
{
    bool keeps_first = false;
    for (size_t i = 0; i < plan->aggregate_count; i++) {
        keeps_first |= plan->aggregates[i].keeps_first;
    }
    bool goes_by_arrival = plan->kind == PLAN_OVER && plan->is_forward && !plan->waits_for_close &&
                           !plan_starts_sessions(plan);
    return keeps_first || goes_by_arrival || plan->kind == PLAN_RANK || plan->kind == PLAN_RECALL;
}

static const Plan *in_one_task(const Stager *stager, const Plan *plan, const char *reason)
{
    const Plan *inputs[2] = {NULL, NULL};
    for (size_t side = 0; side < plan_input_count(plan->kind); side++) {
        inputs[side] = send_rows(stager, plan->inputs[side],
                                 (Destination){.reason = reason, .needs_order = needs_order(plan)});
    }
    return plan_over(stager->planner, plan, inputs[0], inputs[1]);
}

/* ---- Operators with keys ---- */

/* At any one time, a key that follows the clock has few values, and so would busy few tasks. */
static bool spreads_well(const Plan *plan, size_t key)
{
    const Expr *expr = plan->keys[0].items[key];
    Horizon horizon;
    return expr->kind != EXPR_CONSTANT && !find_horizon(plan->inputs[0], expr, &horizon);
}

/* `chosen` gets the keys by which that side is divided already, or none. */
static bool find_inherited_keys(Planner *planner, const Plan *plan, size_t side, Ids *chosen)
{
    Spread spread;
    bool is_done = find_spread(planner, plan->inputs[side], &spread);
    Exprs keys = plan->keys[side];
    *chosen = (Ids){0};
    for (size_t nth = 0; is_done && nth < spread.width && chosen->count == nth; nth++) {
        size_t key = 0;
        while (key < keys.count &&
               (keys.items[key]->kind != EXPR_COLUMN ||
                ids_find(spread.holders[nth], keys.items[key]->column) == NO_COLUMN)) {
            key++;
        }
        is_done = key == keys.count || ids_append(planner, chosen, key);
    }
    chosen->count = chosen->count == spread.width ? chosen->count : 0;
    return is_done;
}

/* Plain columns come first, since an exchange by those can sink. There may be none. */
static bool choose_good_keys(Planner *planner, const Plan *plan, Ids *chosen)
{
    *chosen = (Ids){0};
    for (size_t side = 0; chosen->count == 0 && side < plan_input_count(plan->kind); side++) {
        if (!find_inherited_keys(planner, plan, side, chosen)) {
            return false;
        }
    }
    bool is_good = false;
    for (size_t i = 0; i < chosen->count; i++) {
        is_good |= spreads_well(plan, chosen->items[i]);
    }
    *chosen = is_good ? *chosen : (Ids){0};
    for (int takes_computed = 0; chosen->count == 0 && takes_computed < 2; takes_computed++) {
        for (size_t key = 0; key < plan->keys[0].count; key++) {
            bool is_taken = takes_computed || plan->keys[0].items[key]->kind == EXPR_COLUMN;
            if (is_taken && spreads_well(plan, key) && !ids_append(planner, chosen, key)) {
                return false;
            }
        }
    }
    return true;
}

/* A key that is computed becomes a column first, so that it is computed only once. */
static bool divide_side(const Stager *stager, Plan *node, size_t side, Ids chosen)
{
    Planner *planner = stager->planner;
    Extension extension = {.input = node->inputs[side]};
    Destination destination = {.needs_order = needs_order(node)};
    Exprs keys = {0};
    bool is_done = exprs_append_all(planner, &keys, node->keys[side]);
    for (size_t i = 0; is_done && i < chosen.count; i++) {
        const Expr **key = &keys.items[chosen.items[i]];
        size_t column;
        is_done = extension_add(planner, &extension, *key, "key", &column) &&
                  ids_append(planner, &destination.key, column);
        *key = is_done ? planner_column(planner, column) : NULL;
        is_done = *key != NULL;
    }
    node->keys[side] = keys;
    node->inputs[side] =
        is_done ? send_rows(stager, extension_finish(planner, &extension), destination) : NULL;
    return node->inputs[side] != NULL;
}

static const Plan *divide_by(const Stager *stager, const Plan *plan, Ids chosen)
{
    Plan node = *plan;
    for (size_t side = 0; side < plan_input_count(plan->kind); side++) {
        if (!divide_side(stager, &node, side, chosen)) {
            return NULL;
        }
    }
    return plan_make(stager->planner, node);
}

static const char *reason_without_key(const Plan *plan)
{
    switch (plan->kind) {
    case PLAN_AGGREGATE:
    case PLAN_SLICE:
        if (reads_parts(plan)) {
            return "it merges the parts of an aggregate that has no key";
        }
        return plan->inputs[0]->properties.size.growth == GROWTH_FIXED
                   ? "an aggregate has no key, and few rows"
                   : "an aggregate has no key, and cannot be computed in parts";
    case PLAN_RANK:
        return "a window of rows has no PARTITION BY";
    case PLAN_TOP:
        return "a LIMIT or a rank is over all rows";
    case PLAN_OVER:
        return "an OVER or a SESSION has no PARTITION BY";
    default:
        return "a join has no equal keys, and no side that can be broadcast";
    }
}

/* Keys that follow the clock are better than none: one window's task is not the next one's. */
static const Plan *divide_by_any_keys(const Stager *stager, const Plan *plan)
{
    Spread spread;
    if (plan == NULL || !find_spread(stager->planner, plan->inputs[0], &spread)) {
        return NULL;
    }
    Ids chosen = {0};
    for (size_t key = 0; spread.kind != SPREAD_IN_ONE && key < plan->keys[0].count; key++) {
        if (plan->keys[0].items[key]->kind != EXPR_CONSTANT &&
            !ids_append(stager->planner, &chosen, key)) {
            return NULL;
        }
    }
    return chosen.count > 0 ? divide_by(stager, plan, chosen)
                            : in_one_task(stager, plan, reason_without_key(plan));
}

static const Plan *arrange_in_parts(const Stager *stager, const Plan *whole)
{
    Plan merge;
    const Plan *parts = plan_parts(stager, whole, &merge);
    if (parts == NULL || whole->kind == PLAN_SLICE) {
        return gather_rows(stager, parts, "it merges the slices of an aggregate that has no key");
    }
    merge.inputs[0] = parts;
    return divide_by_any_keys(stager, plan_make(stager->planner, merge));
}

static const Plan *arrange_keyed(const Stager *stager, const Plan *plan)
{
    Ids chosen;
    if (!choose_good_keys(stager->planner, plan, &chosen)) {
        return NULL;
    }
    if (chosen.count > 0) {
        return divide_by(stager, plan, chosen);
    }
    return can_run_in_parts(plan) ? arrange_in_parts(stager, plan)
                                  : divide_by_any_keys(stager, plan);
}

/* ---- Joins ---- */

static bool reads_only_small_tables(const Stager *stager, const Plan *plan)
{
    if (plan->kind == PLAN_SCAN) {
        return stager->request->supplies[plan->input].is_small;
    }
    bool does = plan->kind != PLAN_TICK && plan->kind != PLAN_PASSES;
    for (size_t side = 0; does && side < plan_input_count(plan->kind); side++) {
        does = reads_only_small_tables(stager, plan->inputs[side]);
    }
    return does;
}

/* NULL unless it is small. A few rows that change fast are worth it only to a join without keys. */
static const char *reason_to_broadcast(const Stager *stager, const Plan *join, size_t side)
{
    Bound size = join->inputs[side]->properties.size;
    if (size.growth <= GROWTH_TABLE && reads_only_small_tables(stager, join->inputs[side])) {
        return "it comes from small tables";
    }
    return join->keys[0].count == 0 && size.growth == GROWTH_FIXED &&
                   size.rows <= MOST_BROADCAST_ROWS
               ? "it has few rows"
               : NULL;
}

/* Each task would count for itself what has matched the copy, or what holds its old versions. */
static bool can_broadcast(const Plan *join, size_t side)
{
    if (join->kind == PLAN_ASOF) {
        return side == 1 && join->inputs[0]->properties.expiry == EXPIRY_NEVER;
    }
    return side == 1 ? join->join_kind != JOIN_FULL : join->join_kind == JOIN_INNER;
}

/* The columns of that side which the join keeps: those that it gives, and its plain keys. */
static bool find_kept_columns(Planner *planner, const Plan *join, size_t side, Ids *kept)
{
    Ids plain = {0};
    bool is_done = ids_of_plain_columns(planner, join->keys[side], &plain) &&
                   ids_of_plain_columns(planner, join->operands[side], &plain);
    Ids columns = join->inputs[side]->columns;
    *kept = (Ids){0};
    for (size_t i = 0; is_done && i < columns.count; i++) {
        bool is_kept = ids_find(join->columns, columns.items[i]) != NO_COLUMN ||
                       ids_find(plain, columns.items[i]) != NO_COLUMN;
        is_done = !is_kept || ids_append(planner, kept, columns.items[i]);
    }
    return is_done;
}

/* Gives the join as it was if the other side turns out to be in one task. */
static const Plan *broadcast_side(const Stager *stager, const Plan *join, size_t side,
                                  const char *reason)
{
    Planner *planner = stager->planner;
    Plan node = *join;
    Ids kept;
    Spread spread;
    if (!find_kept_columns(planner, join, 1 - side, &kept)) {
        return NULL;
    }
    node.inputs[1 - side] = settle_rows(stager, join->inputs[1 - side], kept);
    if (node.inputs[1 - side] == NULL || !find_spread(planner, node.inputs[1 - side], &spread)) {
        return NULL;
    }
    if (spread.kind == SPREAD_IN_ONE) {
        return join;
    }
    node.inputs[side] = broadcast_rows(stager, join->inputs[side], reason);
    node.has_broadcast_side = true;
    return plan_make(planner, node);
}

static const Plan *arrange_join(const Stager *stager, const Plan *join)
{
    const Plan *arranged = join;
    for (size_t side = 2; arranged == join && side-- > 0;) {
        const char *reason = reason_to_broadcast(stager, join, side);
        if (reason != NULL && can_broadcast(join, side)) {
            arranged = broadcast_side(stager, join, side, reason);
        }
    }
    arranged = arranged == join ? arrange_keyed(stager, join) : arranged;
    if (arranged == NULL || !arranged->uses_threshold) {
        return arranged;
    }

    /* Its limit must go before the next comes, though two tasks may have sent them. */
    Plan net = {.kind = PLAN_NET, .inputs = {arranged->inputs[1]}};
    return plan_over(stager->planner, arranged, arranged->inputs[0],
                     plan_make(stager->planner, net));
}

/* ---- The others ---- */

/* Its sides need not have one key, but must both be in one task, or both in many. */
static const Plan *arrange_union(const Stager *stager, const Plan *plan)
{
    const Plan *arms[2];
    Spread spreads[2];
    for (size_t side = 0; side < 2; side++) {
        arms[side] = settle_rows(stager, plan->inputs[side], plan->arms[side]);
        if (arms[side] == NULL || !find_spread(stager->planner, arms[side], &spreads[side])) {
            return NULL;
        }
    }
    for (size_t side = 0; spreads[0].kind != spreads[1].kind && side < 2; side++) {
        if (spreads[side].kind == SPREAD_IN_ONE) {
            arms[side] = send_rows(stager, arms[side], (Destination){.key = plan->arms[side]});
        }
    }
    return plan_over(stager->planner, plan, arms[0], arms[1]);
}

static const Plan *arrange_node(const Stager *stager, const Plan *plan)
{
    switch (plan->kind) {
    case PLAN_UNION:
        return plan->columns.count > 0
                   ? arrange_union(stager, plan)
                   : in_one_task(stager, plan, "its rows have no column to divide them by");
    case PLAN_JOIN:
    case PLAN_ASOF:
        return arrange_join(stager, plan);
    case PLAN_RSTREAM:
        return in_one_task(stager, plan, "RSTREAM gives all rows at each of its instants");
    case PLAN_INITIAL:
        return in_one_task(stager, plan, "STREAM(...) gives its rows in order");
    case PLAN_LOOP_WINDOW:
        return in_one_task(stager, plan, "the passes of a loop move all of its windows");
    default:
        break;
    }
    if (plan_input_count(plan->kind) == 0 || is_light_step(plan)) {
        return plan;
    }
    const Plan *input = plan->inputs[0];
    return takes_any_key(plan)
               ? plan_over(stager->planner, plan, settle_rows(stager, input, input->columns), NULL)
               : arrange_keyed(stager, plan);
}

/* `*is_with_clock` is set if it must be in the task that has the clock at the end of input. */
static const Plan *arrange(const Stager *stager, const Plan *plan, bool *is_with_clock)
{
    const Plan *inputs[2] = {NULL, NULL};
    bool is_bound =
        stager->gathers_clock && (node_closes_windows(plan) || node_follows_clock(stager, plan));
    for (size_t side = 0; side < plan_input_count(plan->kind); side++) {
        inputs[side] = arrange(stager, plan->inputs[side], &is_bound);
    }
    *is_with_clock |= is_bound;
    plan = plan_over(stager->planner, plan, inputs[0], inputs[1]);
    if (plan == NULL) {
        return NULL;
    }
    return is_bound ? in_one_task(stager, plan,
                                  "at the end of input, closing windows move the clock that its "
                                  "other operators follow")
                    : arrange_node(stager, plan);
}

static bool has_partitioned_input(const Stager *stager)
{
    bool has = false;
    for (size_t i = 0; i < stager->planner->input_count; i++) {
        has |= stager->request->supplies[i].is_partitioned;
    }
    return has;
}

const Plan *arrange_stages(const Stager *stager, const Plan *root)
{
    bool is_with_clock = false;
    const char *reason = stager->request->single_output;
    Spread spread;
    root = arrange(stager, root, &is_with_clock);
    if (root == NULL || !find_spread(stager->planner, root, &spread)) {
        return NULL;
    }
    if (reason != NULL) {
        bool keeps_order = !has_partitioned_input(stager) || root->kind == PLAN_NET;
        return send_rows(stager, root, (Destination){.reason = reason, .needs_order = keeps_order});
    }
    return spread.kind == SPREAD_AS_READ ? settle_rows(stager, root, root->columns) : root;
}

/*
 * An aggregate in parts: one for each key group of its input, and their merge.
 *
 * A part belongs to a key group and not to a task, so it moves with the rows that it has counted.
 */
#include "plan/stages/stager.h"

#include "plan/rewrite/rewrite.h"

#define KEY_GROUP_CALL "key_group"

/* For each key group, the least whole number that is in it. */
static const int64_t *find_representatives(Arena *arena)
{
    int64_t *representatives = arena_allocate_zeroed(arena, KEY_GROUP_COUNT, sizeof(int64_t));
    size_t found = 0;
    for (int64_t number = 1; representatives != NULL && found < KEY_GROUP_COUNT; number++) {
        int64_t *slot = &representatives[key_group_of_integer(number)];
        found += *slot == 0;
        *slot = *slot == 0 ? number : *slot;
    }
    return representatives;
}

static bool compute_key_group(Call *call)
{
    const int64_t *representatives = call->prepared;
    Batch key = {.count = call->count, .columns = call->arguments};
    const uint64_t *hashes =
        key_group_hashes(&key, (ColumnList){.count = call->argument_count}, call->arena);
    int64_t *results = call->result->values;
    for (size_t row = 0; hashes != NULL && row < call->count; row++) {
        results[row] = representatives[hashes[row] % KEY_GROUP_COUNT];
    }
    return hashes != NULL;
}

bool is_key_group_call(const Expr *expr)
{
    return expr->kind == EXPR_CALL && expr->function.kernel == compute_key_group;
}

static const Expr *key_group_call(Planner *planner, const Plan *input)
{
    Spread spread;
    Exprs key = {0};
    bool is_done = find_spread(planner, input, &spread);
    for (size_t i = 0; is_done && i < spread.width; i++) {
        is_done = exprs_append(planner, &key, planner_column(planner, spread.holders[i].items[0]));
    }
    Function function = {KEY_GROUP_CALL, compute_key_group, type_of(TYPE_BIGINT),
                         .prepared = find_representatives(planner->arena)};
    return is_done && function.prepared != NULL
               ? expr_apply(planner_builder(planner), function, key.items, key.count)
               : NULL;
}

/* The node that gives a stream's rows to the windows and filters of `plan`, or NULL. */
static const Plan *stream_under(const Plan *plan)
{
    while (plan->kind == PLAN_LIFETIME || plan->kind == PLAN_FILTER || plan->kind == PLAN_NET ||
           plan->kind == PLAN_EXCHANGE) {
        plan = plan->inputs[0];
    }
    return plan->properties.expiry == EXPIRY_NEVER ? plan : NULL;
}

/* For count(*), whose rows have no columns: gives them their times, to be divided by. */
static const Plan *with_times(Planner *planner, const Plan *plan)
{
    if (plan != stream_under(plan)) {
        return plan_over(planner, plan, with_times(planner, plan->inputs[0]), NULL);
    }
    Exprs time = {0};
    return exprs_append(planner, &time,
                        expr_time(planner_builder(planner), type_of(TYPE_BIGINT), 1))
               ? plan_project(planner, plan, time, &(const char *){"instant"})
               : NULL;
}

/* Its rows are then few, and an encoded part cannot be cut up again. */
bool reads_parts(const Plan *aggregate)
{
    bool does = false;
    for (size_t i = 0; i < aggregate->aggregate_count; i++) {
        does |= aggregate->aggregates[i].merges_parts;
    }
    return does;
}

bool can_run_in_parts(const Plan *plan)
{
    const Plan *input = plan->inputs[0];
    if (input->properties.size.growth == GROWTH_FIXED ||
        (input->columns.count == 0 && stream_under(input) == NULL)) {
        return false;
    }
    return plan->kind == PLAN_SLICE ||
           (plan->kind == PLAN_AGGREGATE && can_split_aggregate(plan) &&
            !retention_is_limited(plan->retention) && !reads_parts(plan));
}

/* The node over an input that is divided, with the key group for a last key. */
static bool add_key_group(const Stager *stager, const Plan *whole, Plan *node)
{
    Planner *planner = stager->planner;
    const Plan *input = whole->inputs[0];
    bool lacks_columns = input->columns.count == 0;
    input = lacks_columns ? with_times(planner, input) : input;
    Spread spread;
    if (input == NULL || !find_spread(planner, input, &spread)) {
        return false;
    }
    *node = *whole;
    node->inputs[0] = spread.kind == SPREAD_IN_ONE
                          ? send_rows(stager, input, (Destination){.key = input->columns})
                          : settle_rows(stager, input, input->columns);
    node->keys[0] = (Exprs){0};
    node->columns = (Ids){0};
    size_t key_count = whole->keys[0].count;
    return node->inputs[0] != NULL && exprs_append_all(planner, &node->keys[0], whole->keys[0]) &&
           exprs_append(planner, &node->keys[0], key_group_call(planner, node->inputs[0])) &&
           ids_append_all(planner, &node->columns, (Ids){whole->columns.items, key_count}) &&
           planner_add_column(planner, KEY_GROUP_CALL, type_of(TYPE_BIGINT), &node->columns) &&
           ids_append_all(planner, &node->columns,
                          (Ids){whole->columns.items + key_count, whole->aggregate_count});
}

const Plan *plan_parts(const Stager *stager, const Plan *whole, Plan *merge)
{
    Planner *planner = stager->planner;
    Plan divided;
    if (!add_key_group(stager, whole, &divided)) {
        return NULL;
    }
    if (whole->kind == PLAN_SLICE) {
        return plan_pick(planner, plan_make(planner, divided), whole->columns);
    }
    Plan parts = divided;
    parts.columns = (Ids){0};
    parts.keeps_empty_group = false;
    parts.gives_parts = true;
    *merge = *whole;
    if (!split_aggregate(planner, &divided, &parts, merge)) {
        return NULL;
    }
    merge->keys[0].count = whole->keys[0].count;
    return plan_make(planner, parts);
}

/*
 * The plan of a GROUP BY whose keys are bound.
 *
 * For grouping sets each row is repeated with the number of each set, and is grouped by that and by
 * keys that are NULL outside their sets. An empty set has a row even without input, and so has an
 * aggregate of its own.
 */
#include "plan/bind/groups.h"

#include "expr/time_window.h"
#include "plan/rewrite/rewrite.h"

bool groups_key_is_in_every_set(const Groups *groups, size_t position)
{
    for (size_t i = 0; i < groups->set_count; i++) {
        if (ids_find(groups->sets[i], position) == NO_COLUMN) {
            return false;
        }
    }
    return true;
}

const Expr *groups_test_set(const Groups *groups, size_t key, bool has)
{
    Planner *planner = groups->planner;
    Exprs operands = {0};
    bool is_done = exprs_append(planner, &operands, planner_column(planner, groups->set_column));
    for (size_t i = 0; is_done && i < groups->set_count; i++) {
        bool is_listed = key == NO_COLUMN ? groups->sets[i].count > 0
                                          : ids_find(groups->sets[i], key) != NO_COLUMN;
        is_done =
            is_listed != has ||
            exprs_append(planner, &operands, expr_integer(planner_builder(planner), (int64_t)i));
    }
    if (!is_done || operands.count == 1) {
        return is_done ? expr_boolean(planner_builder(planner), false) : NULL;
    }
    return expr_in(planner_builder(planner), operands.items, operands.count);
}

/* An aggregate node, so far without keys or an input. */
static bool begin_aggregate(const Groups *groups, Plan *node)
{
    const AggregateCalls *calls = &groups->selection->aggregates;
    *node = (Plan){0};
    for (size_t i = 0; i < calls->count; i++) {
        if (!arena_append(groups->planner->arena, &node->aggregates, &node->aggregate_count,
                          &calls->items[i], sizeof(Aggregate))) {
            return false;
        }
    }
    return true;
}

static bool add_node_key(Planner *planner, Plan *node, size_t column, const Expr *key)
{
    return ids_append(planner, &node->columns, column) &&
           exprs_append(planner, &node->keys[0], key);
}

static const Plan *finish_aggregate(const Groups *groups, Plan node, const Plan *input)
{
    node.inputs[0] = input;
    node.keeps_empty_group = node.keys[0].count == 0;
    return ids_append_all(groups->planner, &node.columns, groups->selection->aggregates.columns)
               ? plan_aggregate(groups->planner, node)
               : NULL;
}

/* Whether each group is one whole session, and nothing but a key reads where that ends. */
static bool groups_sessions(const Groups *groups)
{
    const Selection *selection = groups->selection;
    const Session *session = &selection->from.session;
    Ids end = {(size_t *)&session->end, 1};
    bool fits = session->time != NULL && selection->select->where == NULL &&
                (ids_find(groups->key_columns, session->start) != NO_COLUMN ||
                 ids_find(groups->key_columns, session->end) != NO_COLUMN);
    for (size_t i = 0; fits && i < session->partition.count; i++) {
        fits = exprs_find(groups->keys, session->partition.items[i]) != NO_COLUMN;
    }
    for (size_t i = 0; fits && i < groups->keys.count; i++) {
        const Expr *key = groups->keys.items[i];
        fits = exprs_find(session->partition, key) != NO_COLUMN ||
               (key->kind == EXPR_COLUMN &&
                (key->column == session->start || key->column == session->end));
    }
    for (size_t i = 0; fits && i < selection->aggregates.count; i++) {
        const Expr *argument = selection->aggregates.items[i].argument;
        fits = argument == NULL || !expr_reads_any(argument, end);
    }
    return fits && selection->stage.plan == selection->from.plan &&
           rule_applies(groups->planner, RULE_SESSION_GROUPS);
}

/* A session ends a gap after its latest row, so a new row changes its group, and not all its rows.
 */
static const Plan *plan_session_groups(Groups *groups)
{
    Planner *planner = groups->planner;
    Selection *selection = groups->selection;
    const Session *session = &selection->from.session;
    AggregateCall call = {"max", .arguments = {(const Expr **)&session->time, 1}};
    const Expr *latest = lower_aggregate_call(planner, &call, &selection->aggregates);
    Plan node;
    bool is_done = latest != NULL && groups_add_key_to_every_set(groups, session->start) &&
                   begin_aggregate(groups, &node);
    for (size_t i = 0; is_done && i < groups->keys.count; i++) {
        size_t column = groups->key_columns.items[i];
        is_done =
            column == session->end || add_node_key(planner, &node, column, groups->keys.items[i]);
    }
    if (!is_done) {
        return NULL;
    }
    if (session->follows_clock) {
        node.retention =
            (Retention){latest->column, session->gap, time_kind_ticks_per_unit(planner->clock)};
    }
    Extension ended = {.input = finish_aggregate(groups, node, selection->stage.plan)};
    return extension_define(planner, &ended, session->end,
                            expr_time_plus(planner_builder(planner), latest, session->gap))
               ? extension_finish(planner, &ended)
               : NULL;
}

static const Plan *plan_set_numbers(const Groups *groups, const Plan *input)
{
    Planner *planner = groups->planner;
    ExprBuilder builder = planner_builder(planner);
    Argument bounds[] = {{type_of(TYPE_BIGINT), NULL}, {type_of(TYPE_BIGINT), NULL}};
    Exprs arguments = {0};
    ExpandCall call = {.argument_count = 2};
    if (!table_function_resolve("generate_series", bounds, 2, planner->arena, &call.function,
                                planner->error) ||
        !exprs_append(planner, &arguments, expr_integer(builder, 0)) ||
        !exprs_append(planner, &arguments, expr_integer(builder, (int64_t)groups->set_count - 1))) {
        return NULL;
    }
    call.arguments = arguments.items;
    call.function.can_fail = false;
    Expansions numbers = {
        arena_copy(planner->arena, &call, sizeof call), 1, {(size_t *)&groups->set_column, 1}};
    return numbers.items == NULL ? NULL : plan_expand(planner, input, numbers);
}

static const Plan *keep_sets(const Groups *groups, const Plan *numbered, bool with_keys)
{
    Exprs conjuncts = {0};
    return exprs_append(groups->planner, &conjuncts, groups_test_set(groups, NO_COLUMN, with_keys))
               ? plan_filter(groups->planner, numbered, conjuncts)
               : NULL;
}

static const Plan *plan_empty_sets(const Groups *groups)
{
    Planner *planner = groups->planner;
    Plan node;
    if (!begin_aggregate(groups, &node)) {
        return NULL;
    }
    const Plan *total = finish_aggregate(groups, node, groups->selection->stage.plan);
    Extension padded = {.input = keep_sets(groups, plan_set_numbers(groups, total), false)};
    for (size_t i = 0; i < groups->keys.count; i++) {
        const Expr *null =
            expr_constant(planner_builder(planner), groups->keys.items[i]->type, value_null());
        if (!extension_define(planner, &padded, groups->key_columns.items[i], null)) {
            return NULL;
        }
    }
    return extension_finish(planner, &padded);
}

static const Plan *plan_sets(const Groups *groups)
{
    Planner *planner = groups->planner;
    const Plan *input = groups->selection->stage.plan;
    Plan node;
    bool is_done = begin_aggregate(groups, &node);
    for (size_t i = 0; is_done && i < groups->keys.count; i++) {
        const Expr *key = groups->keys.items[i];
        key = groups_key_is_in_every_set(groups, i)
                  ? key
                  : expr_when(planner_builder(planner), groups_test_set(groups, i, true), key);
        is_done = add_node_key(planner, &node, groups->key_columns.items[i], key);
    }
    if (!is_done || groups->set_count == 1) {
        return is_done ? finish_aggregate(groups, node, input) : NULL;
    }
    if (!add_node_key(planner, &node, groups->set_column,
                      planner_column(planner, groups->set_column))) {
        return NULL;
    }
    const Plan *parts[] = {
        finish_aggregate(groups, node, keep_sets(groups, plan_set_numbers(groups, input), true)),
        NULL};
    for (size_t i = 0; parts[0] != NULL && i < groups->set_count; i++) {
        if (groups->sets[i].count == 0) {
            parts[1] = plan_empty_sets(groups);
            return plan_union_all(planner, parts, 2, parts[0]->columns);
        }
    }
    return parts[0];
}

const Plan *plan_groups(Groups *groups)
{
    return groups->set_count == 1 && groups_sessions(groups) ? plan_session_groups(groups)
                                                             : plan_sets(groups);
}

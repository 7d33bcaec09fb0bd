#include "plan/plan.h"

bool planner_add_column(Planner *planner, const char *name, Type type, Ids *ids)
{
    size_t id = planner->column_count;
    size_t name_count = id;
    size_t table_count = id;
    const char *no_table = NULL;
    return name != NULL &&
           arena_append(planner->arena, &planner->column_tables, &table_count, &no_table,
                        sizeof no_table) &&
           arena_append(planner->arena, &planner->column_names, &name_count, &name, sizeof name) &&
           arena_append(planner->arena, &planner->column_types, &planner->column_count, &type,
                        sizeof type) &&
           ids_append(planner, ids, id);
}

const Expr *planner_column(Planner *planner, size_t id)
{
    return expr_column(planner_builder(planner), id, planner->column_types[id]);
}

bool planner_columns(Planner *planner, Ids ids, Exprs *exprs)
{
    *exprs = (Exprs){0};
    for (size_t i = 0; i < ids.count; i++) {
        if (!exprs_append(planner, exprs, planner_column(planner, ids.items[i]))) {
            return false;
        }
    }
    return true;
}

size_t plan_input_count(PlanKind kind)
{
    if (kind <= PLAN_TICK) {
        return 0;
    }
    bool has_two = kind == PLAN_UNION || kind == PLAN_JOIN || kind == PLAN_ASOF ||
                   kind == PLAN_RSTREAM || kind == PLAN_LOOP_WINDOW;
    return has_two ? 2 : 1;
}

static bool measure(Planner *planner, Plan *node)
{
    node->depth = 1;
    node->size = 1;
    for (size_t i = 0; i < plan_input_count(node->kind); i++) {
        const Plan *input = node->inputs[i];
        if (input == NULL) {
            return false;
        }
        node->depth = input->depth < node->depth ? node->depth : input->depth + 1;
        node->size += input->size;
    }
    if (node->depth > MAX_PLAN_DEPTH) {
        error_set(planner->error, SQLSTATE_TOO_COMPLEX, "the plan is more than %d operators deep",
                  MAX_PLAN_DEPTH);
    } else if (node->size > MAX_PLAN_SIZE) {
        error_set(planner->error, SQLSTATE_TOO_COMPLEX, "the plan has more than %d operators",
                  MAX_PLAN_SIZE);
    } else {
        return true;
    }
    return error_hint(planner->error, "split the statement into several queries");
}

static bool inherit_columns(Planner *planner, Plan *node)
{
    if (node->added.count == 0) {
        node->columns = node->inputs[0]->columns;
        return true;
    }
    node->columns = (Ids){0};
    return ids_append_all(planner, &node->columns, node->inputs[0]->columns) &&
           ids_append_all(planner, &node->columns, node->added);
}

const Plan *plan_make(Planner *planner, Plan node)
{
    if (!measure(planner, &node) ||
        (node.kind >= PLAN_FILTER && !inherit_columns(planner, &node))) {
        return NULL;
    }
    Plan *plan = arena_copy(planner->arena, &node, sizeof node);
    return plan != NULL && plan_derive_properties(planner, plan) ? plan : NULL;
}

const Plan *plan_over(Planner *planner, const Plan *plan, const Plan *first, const Plan *second)
{
    if (first == plan->inputs[0] && second == plan->inputs[1]) {
        return plan;
    }
    Plan node = *plan;
    node.inputs[0] = first;
    node.inputs[1] = second;
    return plan_make(planner, node);
}

const Plan *plan_filter(Planner *planner, const Plan *input, Exprs conjuncts)
{
    if (conjuncts.count == 0) {
        return input;
    }
    return plan_make(planner, (Plan){.kind = PLAN_FILTER, .inputs = {input}, .exprs = conjuncts});
}

const Plan *plan_unit(Planner *planner)
{
    return plan_make(planner, (Plan){.kind = PLAN_VALUES, .row_count = 1});
}

bool plan_is_unit(const Plan *plan)
{
    return plan->kind == PLAN_VALUES && plan->row_count == 1 && plan->columns.count == 0;
}

static const Plan *with_all_columns(Planner *planner, Plan node)
{
    node.columns = (Ids){0};
    bool is_done =
        node.inputs[0] != NULL && node.inputs[1] != NULL &&
        ids_append_all(planner, &node.columns, node.inputs[0]->columns) &&
        ids_append_all(planner, &node.columns,
                       node.join_kind < JOIN_SEMI ? node.inputs[1]->columns : node.added);
    return is_done ? plan_make(planner, node) : NULL;
}

const Plan *plan_whole_join(Planner *planner, Plan node)
{
    node.kind = PLAN_JOIN;
    return with_all_columns(planner, node);
}

const Plan *plan_whole_asof(Planner *planner, Plan node)
{
    node.kind = PLAN_ASOF;
    return with_all_columns(planner, node);
}

const Plan *plan_join(Planner *planner, JoinKind kind, const Plan *left, const Plan *right,
                      Exprs conjuncts)
{
    Plan node = {.inputs = {left, right}, .join_kind = kind};
    if (kind == JOIN_INNER) {
        return plan_filter(planner, plan_whole_join(planner, node), conjuncts);
    }
    node.exprs = conjuncts;
    return kind != JOIN_MARK ||
                   planner_add_column(planner, "has_match", type_of(TYPE_BOOLEAN), &node.added)
               ? plan_whole_join(planner, node)
               : NULL;
}

const Plan *plan_union_all(Planner *planner, const Plan *const *plans, size_t count, Ids columns)
{
    if (count == 1) {
        return plans[0];
    }
    size_t half = count / 2;
    return plan_make(
        planner, (Plan){.kind = PLAN_UNION,
                        .inputs = {plan_union_all(planner, plans, half, columns),
                                   plan_union_all(planner, plans + half, count - half, columns)},
                        .columns = columns,
                        .arms = {columns, columns}});
}

bool extension_add(Planner *planner, Extension *extension, const Expr *expr, const char *name,
                   size_t *id)
{
    if (expr == NULL || extension->input == NULL) {
        return false;
    }
    if (expr->kind == EXPR_COLUMN &&
        ids_find(extension->input->columns, expr->column) != NO_COLUMN) {
        *id = expr->column;
        return true;
    }
    size_t position = exprs_find(extension->exprs, expr);
    *id = position == NO_COLUMN ? planner->column_count : extension->columns.items[position];
    return position != NO_COLUMN ||
           (exprs_append(planner, &extension->exprs, expr) &&
            planner_add_column(planner, name, expr->type, &extension->columns));
}

bool extension_define(Planner *planner, Extension *extension, size_t id, const Expr *expr)
{
    return exprs_append(planner, &extension->exprs, expr) &&
           ids_append(planner, &extension->columns, id);
}

const Plan *extension_finish(Planner *planner, const Extension *extension)
{
    if (extension->input == NULL || extension->columns.count == 0) {
        return extension->input;
    }
    Plan node = {.kind = PLAN_PROJECT, .inputs = {extension->input}};
    bool is_done = ids_append_all(planner, &node.columns, extension->input->columns) &&
                   planner_columns(planner, node.columns, &node.exprs) &&
                   ids_append_all(planner, &node.columns, extension->columns) &&
                   exprs_append_all(planner, &node.exprs, extension->exprs);
    return is_done ? plan_make(planner, node) : NULL;
}

const Plan *plan_pick(Planner *planner, const Plan *input, Ids columns)
{
    if (input == NULL) {
        return NULL;
    }
    bool is_same = input->columns.count == columns.count;
    for (size_t i = 0; is_same && i < columns.count; i++) {
        is_same = input->columns.items[i] == columns.items[i];
    }
    if (is_same) {
        return input;
    }
    Plan node = {.kind = PLAN_PROJECT, .inputs = {input}, .columns = columns};
    return planner_columns(planner, columns, &node.exprs) ? plan_make(planner, node) : NULL;
}

const Plan *plan_project(Planner *planner, const Plan *input, Exprs exprs, const char *const *names)
{
    Plan node = {.kind = PLAN_PROJECT, .inputs = {input}, .exprs = exprs};
    for (size_t i = 0; i < exprs.count; i++) {
        const char *name = names == NULL ? "?column?" : names[i];
        if (!planner_add_column(planner, name, exprs.items[i]->type, &node.columns)) {
            return NULL;
        }
    }
    return plan_make(planner, node);
}

/* Makes the column of a key that of an aggregate which picks one of the key's equal values. */
static bool add_representative(Planner *planner, Plan *node, size_t key, bool keeps_first)
{
    size_t id = node->columns.items[key];
    const Expr *value = node->keys[0].items[key];
    Aggregate least = {.kind = AGGREGATE_MIN,
                       .argument = value,
                       .result = value->type,
                       .keeps_first = keeps_first};
    if (!arena_append(planner->arena, &node->aggregates, &node->aggregate_count, &least,
                      sizeof least) ||
        !planner_add_column(planner, planner->column_names[id], value->type, &node->columns)) {
        return false;
    }
    node->columns.items[key] = node->columns.items[node->columns.count - 1];
    node->columns.items[node->columns.count - 1] = id;
    node->keys[0].items[key] = expr_as_key(planner_builder(planner), value);
    return node->keys[0].items[key] != NULL;
}

const Plan *plan_aggregate(Planner *planner, Plan node)
{
    Ids columns = {0};
    if (node.inputs[0] == NULL || !ids_append_all(planner, &columns, node.columns)) {
        return NULL;
    }
    bool must_only_grow =
        node.aggregate_count == 0 && node.inputs[0]->properties.expiry == EXPIRY_NEVER;
    node.kind = PLAN_AGGREGATE;
    for (size_t i = 0; i < node.keys[0].count; i++) {
        if (node.keys[0].items[i]->type.kind == TYPE_INTERVAL &&
            !add_representative(planner, &node, i, must_only_grow)) {
            return NULL;
        }
    }
    return plan_pick(planner, plan_make(planner, node), columns);
}

bool plan_group_by_columns(Planner *planner, Plan *node, Ids keys)
{
    for (size_t i = 0; i < keys.count; i++) {
        size_t id = keys.items[i];
        if (!planner_add_column(planner, planner->column_names[id], planner->column_types[id],
                                &node->columns)) {
            return false;
        }
    }
    return planner_columns(planner, keys, &node->keys[0]);
}

const Plan *plan_distinct(Planner *planner, const Plan *input)
{
    Plan node = {.inputs = {input}};
    return input != NULL && plan_group_by_columns(planner, &node, input->columns)
               ? plan_aggregate(planner, node)
               : NULL;
}

bool sort_order_by_values(Planner *planner, SortOrder first, Ids columns, SortOrder *order)
{
    SortKey *keys = arena_allocate(planner->arena, (first.count + columns.count) * sizeof *keys);
    if (keys == NULL) {
        return false;
    }
    for (size_t i = 0; i < first.count; i++) {
        keys[i] = first.keys[i];
    }
    for (size_t i = 0; i < columns.count; i++) {
        keys[first.count + i] = (SortKey){.column = columns.items[i]};
    }
    *order = (SortOrder){keys, first.count + columns.count};
    return true;
}

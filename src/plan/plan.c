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

bool ids_append(Planner *planner, Ids *ids, size_t id)
{
    return arena_append(planner->arena, &ids->items, &ids->count, &id, sizeof id);
}

bool ids_append_all(Planner *planner, Ids *ids, Ids more)
{
    for (size_t i = 0; i < more.count; i++) {
        if (!ids_append(planner, ids, more.items[i])) {
            return false;
        }
    }
    return true;
}

bool exprs_append(Planner *planner, Exprs *exprs, const Expr *expr)
{
    return expr != NULL &&
           arena_append(planner->arena, &exprs->items, &exprs->count, &expr, sizeof(Expr *));
}

bool exprs_append_all(Planner *planner, Exprs *exprs, Exprs more)
{
    for (size_t i = 0; i < more.count; i++) {
        if (!exprs_append(planner, exprs, more.items[i])) {
            return false;
        }
    }
    return true;
}

bool ids_of_plain_columns(Planner *planner, Exprs exprs, Ids *ids)
{
    for (size_t i = 0; i < exprs.count; i++) {
        if (exprs.items[i]->kind == EXPR_COLUMN &&
            !ids_append(planner, ids, exprs.items[i]->column)) {
            return false;
        }
    }
    return true;
}

size_t ids_find(Ids ids, size_t id)
{
    for (size_t i = 0; i < ids.count; i++) {
        if (ids.items[i] == id) {
            return i;
        }
    }
    return NO_COLUMN;
}

size_t exprs_find(Exprs exprs, const Expr *expr)
{
    for (size_t i = 0; i < exprs.count; i++) {
        if (expr_equals(exprs.items[i], expr)) {
            return i;
        }
    }
    return NO_COLUMN;
}

bool ids_include(Ids ids, Ids subset)
{
    for (size_t i = 0; i < subset.count; i++) {
        if (ids_find(ids, subset.items[i]) == NO_COLUMN) {
            return false;
        }
    }
    return true;
}

static bool is_among(void *context, size_t id)
{
    return ids_find(*(const Ids *)context, id) != NO_COLUMN;
}

bool expr_reads_only(const Expr *expr, Ids ids)
{
    return expr_all_columns(expr, is_among, &ids);
}

size_t plan_input_count(PlanKind kind)
{
    if (kind == PLAN_SCAN || kind == PLAN_VALUES) {
        return 0;
    }
    return kind == PLAN_UNION || kind == PLAN_JOIN || kind == PLAN_RSTREAM ? 2 : 1;
}

static bool passes_columns_on(PlanKind kind)
{
    return kind == PLAN_FILTER || kind == PLAN_LIFETIME || kind >= PLAN_NET;
}

const Plan *plan_make(Planner *planner, Plan node)
{
    node.depth = 1;
    for (size_t i = 0; i < plan_input_count(node.kind); i++) {
        if (node.inputs[i] == NULL) {
            return NULL;
        }
        node.depth = node.inputs[i]->depth < node.depth ? node.depth : node.inputs[i]->depth + 1;
    }
    if (node.depth > MAX_PLAN_DEPTH) {
        error_set(planner->error, SQLSTATE_TOO_COMPLEX, "the plan is more than %d operators deep",
                  MAX_PLAN_DEPTH);
        error_hint(planner->error, "split the statement into several queries");
        return NULL;
    }
    if (passes_columns_on(node.kind)) {
        node.columns = node.inputs[0]->columns;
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

static bool any_can_fail(Exprs exprs)
{
    for (size_t i = 0; i < exprs.count; i++) {
        if (exprs.items[i]->can_fail) {
            return true;
        }
    }
    return false;
}

bool plan_can_fail(const Plan *plan, size_t input)
{
    for (size_t i = 0; i < plan->aggregate_count; i++) {
        if (plan->aggregates[i].argument != NULL && plan->aggregates[i].argument->can_fail) {
            return true;
        }
    }
    return any_can_fail(plan->exprs) || any_can_fail(plan->keys[input]);
}

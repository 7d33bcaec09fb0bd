/* Whole queries: WITH, VALUES and ORDER BY. */
#include "plan/bind/binder.h"
#include "plan/bind/system.h"

const Plan *bound_query_project(Binder *binder, const BoundQuery *bound, size_t count)
{
    Planner *planner = binder->planner;
    Exprs exprs = {0};
    for (size_t i = 0; i < count; i++) {
        const Expr *output = bound->outputs.items[i];
        if (output->type.kind == TYPE_UNKNOWN) {
            output = expr_cast(planner_builder(planner), output, type_of(TYPE_TEXT), CAST_IMPLICIT);
        }
        if (!exprs_append(planner, &exprs, output)) {
            return NULL;
        }
    }
    return plan_project(planner, bound->plan, exprs, bound->names);
}

bool bound_query_take_plan(Binder *binder, BoundQuery *bound, const Plan *plan)
{
    bound->plan = plan;
    bound->origin = (Origin){0};
    return plan != NULL && planner_columns(binder->planner, plan->columns, &bound->outputs);
}

bool lineage_add(Binder *binder, Lineage *lineage, const Lineage *other)
{
    Planner *planner = binder->planner;
    if (other->materialized != NULL) {
        lineage->materialized = other->materialized;
    }
    for (size_t i = 0; i < other->inputs.count; i++) {
        size_t input = other->inputs.items[i];
        if (ids_find(lineage->inputs, input) == NO_COLUMN &&
            !ids_append(planner, &lineage->inputs, input)) {
            return false;
        }
    }
    for (size_t i = 0; i < other->period_count; i++) {
        if (!arena_append(planner->arena, &lineage->periods, &lineage->period_count,
                          &other->periods[i], sizeof *other->periods)) {
            return false;
        }
    }
    return true;
}

static bool bind_values_column(Binder *binder, const AstQuery *query, const WithScope *with,
                               size_t column, const char *name, const Type *target, Plan *node)
{
    Planner *planner = binder->planner;
    ExprBuilder builder = planner_builder(planner);
    ExprContext context = {&(Scope){0}, with, .clause = "VALUES"};
    Exprs cells = {0};
    for (size_t row = 0; row < query->row_count; row++) {
        if (!exprs_append(planner, &cells,
                          bind_expr(binder, &context, query->rows[row].items[column]))) {
            return false;
        }
    }
    Type type = target == NULL ? type_of(TYPE_UNKNOWN) : *target;
    if (target == NULL && !expr_common_type(builder, cells.items, cells.count, "VALUES", &type)) {
        return error_locate(planner->error, query->rows[0].items[column]->place);
    }
    for (size_t row = 0; row < cells.count; row++) {
        const Expr *cell = settle_clock(
            binder, cast_with_aliases(binder, cells.items[row], type, CAST_ASSIGNMENT), false);
        if (cell == NULL) {
            return error_locate(planner->error, query->rows[row].items[column]->place);
        }
        node->exprs.items[row * query->rows[0].count + column] = cell;
    }
    return planner_add_column(planner, name, type, &node->columns);
}

/* With a subquery in some cell, each row is a projection over the joins that it needs. */
static const Plan *plan_values(Binder *binder, Plan values)
{
    Planner *planner = binder->planner;
    size_t width = values.columns.count;
    bool has_subquery = false;
    for (size_t i = 0; i < values.exprs.count; i++) {
        has_subquery |= expr_has_subquery(values.exprs.items[i]);
    }
    if (!has_subquery) {
        return plan_make(planner, values);
    }
    const Plan **rows = arena_allocate(planner->arena, values.row_count * sizeof(Plan *));
    for (size_t row = 0; rows != NULL && row < values.row_count; row++) {
        Stage stage = {.plan = plan_unit(planner)};
        Exprs cells = {0};
        for (size_t i = 0; i < width; i++) {
            if (!exprs_append(
                    planner, &cells,
                    join_subqueries(binder, &stage, values.exprs.items[row * width + i]))) {
                return NULL;
            }
        }
        rows[row] = plan_make(planner, (Plan){.kind = PLAN_PROJECT,
                                              .inputs = {stage.plan},
                                              .columns = values.columns,
                                              .exprs = cells});
    }
    return rows == NULL ? NULL : plan_union_all(planner, rows, values.row_count, values.columns);
}

bool bind_values(Binder *binder, const AstQuery *query, const WithScope *with, const Type *types,
                 BoundQuery *bound)
{
    Planner *planner = binder->planner;
    size_t width = query->rows[0].count;
    Plan node = {.kind = PLAN_VALUES, .row_count = query->row_count};
    node.exprs.count = width * query->row_count;
    node.exprs.items = arena_allocate(planner->arena, node.exprs.count * sizeof(Expr *));
    *bound = (BoundQuery){
        .names = arena_allocate(planner->arena, width * sizeof *bound->names),
        .matches_any_case = arena_allocate_zeroed(planner->arena, width, sizeof(bool)),
        .visible_count = width,
    };
    if (node.exprs.items == NULL || bound->names == NULL || bound->matches_any_case == NULL) {
        return false;
    }
    for (size_t i = 0; i < width; i++) {
        bound->names[i] = arena_format(planner->arena, "column%zu", i + 1);
        if (!bind_values_column(binder, query, with, i, bound->names[i],
                                types == NULL ? NULL : &types[i], &node)) {
            return false;
        }
    }
    return bound_query_take_plan(binder, bound, plan_values(binder, node));
}

static bool bind_outer_order(Binder *binder, const AstQuery *query, BoundQuery *bound)
{
    Error *error = binder->planner->error;
    SortKey *keys = arena_allocate(binder->planner->arena, query->order_count * sizeof *keys);
    for (size_t i = 0; keys != NULL && i < query->order_count; i++) {
        const AstOrder *item = &query->order[i];
        keys[i] = (SortKey){NO_COLUMN, item->is_descending, item->nulls_first};
        if (!find_output(binder, bound, item->expr, &keys[i].column)) {
            return false;
        }
        if (keys[i].column == NO_COLUMN) {
            error_at(error, item->expr->place, SQLSTATE_INVALID_COLUMN_REFERENCE,
                     "here ORDER BY can only name a column of the result");
            return error_hint(error, "use its name or its position, or put the query in FROM");
        }
    }
    bound->order = (SortOrder){keys, query->order_count};
    return keys != NULL;
}

static bool check_with_names(const AstQuery *query, Error *error)
{
    for (size_t i = 0; i < query->with_count; i++) {
        for (size_t j = 0; j < i; j++) {
            AstName name = query->with[i].name;
            if (strcmp(name.text, query->with[j].name.text) == 0) {
                error_at(error, name.place, SQLSTATE_DUPLICATE_ALIAS, "WITH defines \"%s\" twice",
                         name.text);
                return error_hint(error, "give one of them another name");
            }
        }
    }
    return true;
}

static bool bind_body(Binder *binder, const AstQuery *query, const WithScope *with,
                      BoundQuery *bound)
{
    switch (query->kind) {
    case AST_SELECT:
        return bind_select(binder, query, with, bound);
    case AST_VALUES:
        return bind_values(binder, query, with, NULL, bound);
    case AST_UNION:
    case AST_EXCEPT:
    case AST_INTERSECT:
        return bind_set_operation(binder, query, with, bound);
    case AST_NESTED:
        return bind_query(binder, query->left, with, bound);
    default:
        return bind_timed_query(binder, query, with, bound);
    }
}

bool bind_query(Binder *binder, const AstQuery *query, const WithScope *outer, BoundQuery *bound)
{
    WithScope with = {query->with, query->with_count, outer,
                      outer == NULL ? NULL : outer->enclosing};
    bool is_ordered_after = query->order_count > 0 && query->kind != AST_SELECT;
    Lineage outer_subqueries = binder->subquery_lineage;
    binder->subquery_lineage = (Lineage){0};
    bool is_done = check_with_names(query, binder->planner->error) &&
                   bind_body(binder, query, &with, bound) &&
                   lineage_add(binder, &bound->lineage, &binder->subquery_lineage) &&
                   (!is_ordered_after || bind_outer_order(binder, query, bound)) &&
                   apply_limit(binder, query, &with, bound);
    binder->subquery_lineage = outer_subqueries;
    return is_done;
}

/* The queries and the expressions of INSERT, UPDATE and DELETE, and those of a table's columns. */
#include "plan/planner.h"

#include "plan/bind/selection.h"
#include "plan/bind/system.h"

const Expr *column_default(ExprBuilder builder, const Column *column, int64_t wall_clock_ns)
{
    if (column->default_value == NULL) {
        return expr_constant(builder, column->type, value_null());
    }
    return freeze_clock(builder, column->default_value, value_of_integer(wall_clock_ns / 1000));
}

static const Column *written_column(const PlanRequest *request, size_t index)
{
    return &request->target->columns[request->written_fields.items[index]];
}

static bool note_value(QueryPlan *plan, const PlanRequest *request, const AstExpr *ast,
                       size_t index)
{
    Binder *binder = &plan->binder;
    const Column *column = written_column(request, index);
    if (ast->kind != AST_DEFAULT) {
        return true;
    }
    Preset preset = {ast, column_default(binder_builder(binder), column, request->wall_clock_ns)};
    return preset.value != NULL && arena_append(plan->planner.arena, &binder->presets,
                                                &binder->preset_count, &preset, sizeof preset);
}

static bool check_width(const AstQuery *query, size_t width, size_t wanted, Error *error)
{
    if (width == wanted) {
        return true;
    }
    error_at(error, query->place, SQLSTATE_SYNTAX_ERROR, "INSERT has %zu value%s for %zu column%s",
             width, width == 1 ? "" : "s", wanted, wanted == 1 ? "" : "s");
    return error_hint(error, "give a value for each column, or list the columns after the name");
}

static bool bind_inserted_values(QueryPlan *plan, const PlanRequest *request)
{
    const AstQuery *query = request->statement->query;
    size_t width = request->written_fields.count;
    Type *types = arena_allocate(plan->planner.arena, width * sizeof *types);
    if (types == NULL || !check_width(query, query->rows[0].count, width, plan->planner.error)) {
        return false;
    }
    for (size_t cell = 0; cell < query->row_count * width; cell++) {
        types[cell % width] = written_column(request, cell % width)->type;
        if (!note_value(plan, request, query->rows[cell / width].items[cell % width],
                        cell % width)) {
            return false;
        }
    }
    return bind_values(&plan->binder, query, &(WithScope){query->with, .count = query->with_count},
                       types, &plan->bound);
}

/* The written values are the last of the visible outputs. */
static bool cast_written_values(QueryPlan *plan, const PlanRequest *request, size_t count)
{
    const AstStatement *statement = request->statement;
    BoundQuery *bound = &plan->bound;
    for (size_t i = 0; i < count; i++) {
        const Expr **output = &bound->outputs.items[bound->visible_count - count + i];
        *output = cast_with_aliases(&plan->binder, *output, written_column(request, i)->type,
                                    CAST_ASSIGNMENT);
        if (*output == NULL) {
            return error_locate(plan->planner.error,
                                statement->kind == AST_UPDATE
                                    ? statement->write.assignments[i].value->place
                                    : statement->query->place);
        }
    }
    return true;
}

static bool check_is_row_by_row(const AstStatement *statement, const BoundQuery *bound,
                                Error *error)
{
    const Plan *plan = bound->plan;
    while (plan->kind == PLAN_JOIN || plan->kind == PLAN_FILTER) {
        plan = plan->inputs[0];
    }
    if (plan->kind != PLAN_OVER && plan->kind != PLAN_EXPAND) {
        return true;
    }
    return statement->query->select.from->kind == AST_FROM_JOIN ||
           error_at(error, statement->place, SQLSTATE_WINDOWING_ERROR,
                    "SET cannot have a window function, or a function that gives rows");
}

bool bind_write(QueryPlan *plan, const PlanRequest *request)
{
    const AstStatement *statement = request->statement;
    const AstQuery *query = statement->query;
    Error *error = plan->planner.error;
    size_t count = request->written_fields.count;
    bool is_insert = statement->kind == AST_INSERT;
    if (is_insert && query->kind == AST_VALUES && query->order_count == 0 && query->limit == NULL &&
        query->offset == NULL) {
        return bind_inserted_values(plan, request);
    }
    for (size_t i = 0; !is_insert && i < count; i++) {
        if (!note_value(plan, request, statement->write.assignments[i].value, i)) {
            return false;
        }
    }
    if (!bind_query(&plan->binder, query, NULL, &plan->bound)) {
        return false;
    }
    /* Without a list of columns, a query may have values for just the first ones. */
    size_t width = plan->bound.visible_count;
    count = is_insert && statement->columns.count == 0 && width < count ? width : count;
    return (is_insert ? check_width(query, width, count, error)
                      : check_is_row_by_row(statement, &plan->bound, error)) &&
           cast_written_values(plan, request, count);
}

void row_binder_init(RowBinder *binder, const PlanRequest *request, Arena *arena, Error *error)
{
    *binder = (RowBinder){
        .planner = {.arena = arena, .error = error},
        .binder = {&binder->planner, request->catalog, request->parameters, .now = request->now}};
}

bool row_binder_add(RowBinder *binder, const InputSchema *input, const char *name,
                    bool needs_qualifier)
{
    Planner *planner = &binder->planner;
    Ids positions = {0};
    for (size_t i = 0; i < input->column_count; i++) {
        const Column *column = &input->columns[i];
        if (!planner_add_column(planner, column->name, column->type, &positions)) {
            return false;
        }
        ScopeColumn added = {name,
                             column->name,
                             planner_column(planner, positions.items[i]),
                             column->is_hidden,
                             needs_qualifier,
                             .matches_any_case = input->is_inferred};
        if (!scope_add(&binder->binder, &binder->scope, added)) {
            return false;
        }
    }
    return true;
}

const Expr *row_binder_bind(RowBinder *binder, const AstExpr *ast, const char *clause, Type type)
{
    const Expr *expr =
        bind_expr(&binder->binder, &(ExprContext){&binder->scope, .clause = clause}, ast);
    if (type.kind != TYPE_UNKNOWN) {
        expr = json_field_as(planner_builder(&binder->planner), expr, type);
    } else if (expr != NULL) {
        type = expr->type.kind == TYPE_UNKNOWN ? type_of(TYPE_TEXT) : expr->type;
    }
    expr = expr_cast(planner_builder(&binder->planner), expr, type, CAST_ASSIGNMENT);
    if (expr == NULL) {
        error_locate(binder->planner.error, ast->place);
    }
    return expr;
}

bool row_binder_bind_list(RowBinder *binder, const AstSelectItem *items, size_t count,
                          BoundQuery *bound)
{
    AstSelect select = {.items = (AstSelectItem *)items, .item_count = count};
    Selection selection = {&binder->binder, &select, .bound = bound, .from.scope = binder->scope,
                           .context = {&binder->scope, .clause = "RETURNING"}};
    *bound = (BoundQuery){0};
    if (!bind_select_list(&selection) || !show_aliases(&binder->binder, bound->outputs)) {
        return false;
    }
    for (size_t i = 0; i < bound->outputs.count; i++) {
        const Expr **output = &bound->outputs.items[i];
        Type type = (*output)->type.kind == TYPE_UNKNOWN ? type_of(TYPE_TEXT) : (*output)->type;
        *output = expr_cast(planner_builder(&binder->planner), *output, type, CAST_IMPLICIT);
        if (*output == NULL) {
            return false;
        }
    }
    return true;
}

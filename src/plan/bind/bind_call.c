/* Calls of functions. One that is written in SQL is put in its caller's place. */
#include "plan/bind/selection.h"

#include <string.h>

#include "expr/functions/volatile.h"
#include "plan/bind/routines.h"
#include "plan/bind/system.h"

bool check_is_plain_call(const AstExpr *ast, Error *error)
{
    const char *part = ast->has_star ? "*" : NULL;
    part = ast->is_distinct ? "DISTINCT" : part;
    part = ast->order_count > 0 ? "ORDER BY" : part;
    part = ast->filter != NULL ? "FILTER" : part;
    if (part == NULL) {
        return true;
    }
    error_set(error, SQLSTATE_WRONG_OBJECT_TYPE, "%s is not an aggregate, so it takes no %s",
              ast->text, part);
    return error_hint(error, "leave that out, or call an aggregate such as count or sum");
}

/* As in PostgreSQL, a function's types have no length, precision or scale. */
static Type without_modifiers(Type type)
{
    return type.kind == TYPE_ARRAY ? type_array_of(type_of(type_element(type).kind))
                                   : type_of(type.kind);
}

static bool cast_arguments(Binder *binder, const AstStatement *definition, Exprs *arguments,
                           Scope *scope)
{
    const AstFunction *function = &definition->function;
    Error *error = binder->planner->error;
    if (arguments->count != function->parameter_count) {
        error_set(error, SQLSTATE_UNDEFINED_FUNCTION, "function %s takes %zu argument%s, not %zu",
                  definition->name.text, function->parameter_count,
                  function->parameter_count == 1 ? "" : "s", arguments->count);
        return error_hint(error, "give one for each of its parameters");
    }
    for (size_t i = 0; i < arguments->count; i++) {
        const AstColumn *parameter = &function->parameters[i];
        arguments->items[i] = expr_cast(binder_builder(binder), arguments->items[i],
                                        without_modifiers(parameter->type), CAST_IMPLICIT);
        ScopeColumn column = {definition->name.text, parameter->name.text,
                              .expr = arguments->items[i]};
        if (arguments->items[i] == NULL ||
            (column.name != NULL && !scope_add(binder, scope, column))) {
            return false;
        }
    }
    return true;
}

/* A function gives the first row of its query. */
static const Expr *bind_result(Binder *binder, const ExprContext *caller,
                               const AstStatement *function, const WithScope *with)
{
    Error *error = binder->planner->error;
    BoundQuery body;
    if (!bind_part(binder, function->query, with, &body)) {
        return NULL;
    }
    if (body.visible_count != 1) {
        error_at(error, function->query->place, SQLSTATE_INVALID_DEFINITION,
                 "the query of a function must have one column");
        error_hint(error, "select just its result");
        return NULL;
    }
    if (plan_is_unit(body.plan)) {
        return body.outputs.items[0];
    }
    if (caller->with == NULL) {
        error_set(error, SQLSTATE_NOT_SUPPORTED,
                  "function %s has a query, which is not allowed in %s", function->name.text,
                  caller->clause);
        return NULL;
    }
    bool is_single = body.plan->keeps_empty_group || apply_distinct_on(binder, (Ids){0}, &body);
    return is_single && lineage_add(binder, &binder->subquery_lineage, &body.lineage)
               ? bind_scalar_subquery(binder, &body, function->query->place)
               : NULL;
}

const Expr *bind_function_body(Binder *binder, const ExprContext *context,
                               const AstStatement *function, Exprs arguments)
{
    ExprBuilder builder = binder_builder(binder);
    Scope parameters = {0};
    if (function == NULL || !cast_arguments(binder, function, &arguments, &parameters)) {
        return NULL;
    }
    const Exprs *outer_arguments = binder->arguments;
    binder->arguments = &arguments;
    const Expr *result = bind_result(
        binder, context, function, &(WithScope){.enclosing = &(ExprContext){.scope = &parameters}});
    binder->arguments = outer_arguments;
    result =
        expr_cast(builder, result, without_modifiers(function->function.result), CAST_ASSIGNMENT);
    for (size_t i = 0; function->function.is_strict && i < arguments.count; i++) {
        result = expr_when(builder, expr_not(builder, expr_is_null(builder, arguments.items[i])),
                           result);
    }
    return result;
}

/* There are no rows as values, so this one function's comes as a JSONB object. */
static const Expr *columns_as_object(Binder *binder, Ids columns)
{
    Planner *planner = binder->planner;
    Exprs pairs = {0};
    for (size_t i = 0; i < columns.count; i++) {
        const char *name = planner->column_names[columns.items[i]];
        if (!exprs_append(planner, &pairs,
                          expr_constant(binder_builder(binder), type_of(TYPE_TEXT),
                                        value_of_string(name, strlen(name)))) ||
            !exprs_append(planner, &pairs, planner_column(planner, columns.items[i]))) {
            return NULL;
        }
    }
    return expr_call(binder_builder(binder), "jsonb_build_object", pairs.items, pairs.count);
}

/* `field` is NULL unless the call is followed by one, as in (jsonb_each(j)).key. */
static const Expr *bind_set_returning_call(Binder *binder, const ExprContext *context,
                                           const AstExpr *ast, const char *field)
{
    Planner *planner = binder->planner;
    Ids columns;
    if (context->expansions == NULL) {
        error_set(planner->error, SQLSTATE_NOT_SUPPORTED,
                  "%s gives rows, which is not allowed in %s", ast->text, context->clause);
        error_hint(planner->error, "call it in FROM");
        return NULL;
    }
    if (!check_is_plain_call(ast, planner->error) ||
        !bind_expansion(binder, context, ast, context->expansions, &columns)) {
        return NULL;
    }
    if (columns.count == 1) {
        const Expr *only = planner_column(planner, columns.items[0]);
        return field == NULL ? only : json_field(binder, only, field);
    }
    for (size_t i = 0; field != NULL && i < columns.count; i++) {
        if (strcmp(planner->column_names[columns.items[i]], field) == 0) {
            return planner_column(planner, columns.items[i]);
        }
    }
    if (field == NULL && strcmp(ast->text, "_pg_expandarray") == 0) {
        return columns_as_object(binder, columns);
    }
    error_set(planner->error, SQLSTATE_NOT_SUPPORTED, "%s gives several columns", ast->text);
    error_hint(planner->error, "call it in FROM");
    return NULL;
}

static const Expr *bind_field(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    const AstExpr *whole = ast->operands.items[0];
    const char *field = ast->operands.items[1]->text;
    return whole->kind == AST_CALL && whole->over == NULL && table_function_exists(whole->text)
               ? bind_set_returning_call(binder, context, whole, field)
               : json_field(binder, bind_expr(binder, context, whole), field);
}

/* As in PostgreSQL, some types have a function of their name, as in date(x). */
static TypeKind kind_of_cast_function(const char *name)
{
    static const char *const names[] = {
        [TYPE_BOOLEAN] = "bool", [TYPE_SMALLINT] = "int2", [TYPE_INTEGER] = "int4",
        [TYPE_BIGINT] = "int8",  [TYPE_REAL] = "float4",   [TYPE_DOUBLE] = "float8",
        [TYPE_TEXT] = "text",    [TYPE_DATE] = "date",     [TYPE_TIMESTAMPTZ] = "timestamptz",
        [TYPE_JSONB] = "jsonb",
    };
    for (size_t kind = 0; kind < sizeof names / sizeof *names; kind++) {
        if (names[kind] != NULL && strcmp(name, names[kind]) == 0) {
            return (TypeKind)kind;
        }
    }
    return TYPE_UNKNOWN;
}

static const Expr *inline_function(Binder *binder, const ExprContext *context, const AstExpr *ast,
                                   const Definition *function, Exprs operands)
{
    Planner *planner = binder->planner;
    const Expr *known = find_known_subquery(context, ast, operands);
    Exprs arguments = {0};
    Reference reference = {ast->text, true}; /* the plan can outlive the definition */
    if (known != NULL || !exprs_append_all(planner, &arguments, operands) ||
        !arena_append(planner->arena, &binder->functions.items, &binder->functions.count,
                      &reference, sizeof reference)) {
        return known;
    }
    const Expr *result = bind_function_body(
        binder, context, definition_parse(function, planner->arena, planner->error), arguments);
    return remember_subquery(binder, context, (KnownSubquery){ast, operands, result});
}

static const Expr *make_call(Binder *binder, const ExprContext *context, const AstExpr *ast,
                             Exprs operands)
{
    const char *name = ast->text;
    ExprBuilder builder = binder_builder(binder);
    const Definition *function = resolve_function(binder->catalog, ast);
    if (function != NULL) {
        return function->routine != NULL
                   ? bind_routine_call(binder, function->routine, ast, operands)
                   : inline_function(binder, context, ast, function, operands);
    }
    const Expr *system_call;
    if (bind_system_call(binder, context, ast, operands, &system_call)) {
        return system_call;
    }
    Function built_in;
    if (operands.count == 0 && volatile_function_find(name, &ast->place, &built_in)) {
        return expr_apply(builder, built_in, NULL, 0);
    }
    if ((strcmp(name, "now") == 0 || strcmp(name, "transaction_timestamp") == 0) &&
        operands.count == 0) {
        return bind_now(binder);
    }
    TypeKind cast = operands.count == 1 ? kind_of_cast_function(name) : TYPE_UNKNOWN;
    if (cast != TYPE_UNKNOWN) {
        return cast_with_aliases(binder, json_field_as(builder, operands.items[0], type_of(cast)),
                                 type_of(cast), CAST_EXPLICIT);
    }
    if (strcmp(name, "coalesce") == 0 && operands.count > 0) {
        operands.items[0] =
            json_field_like(builder, operands.items[0], operands.items[operands.count - 1]);
        return expr_coalesce(builder, operands.items, operands.count);
    }
    if (strcmp(name, "nullif") == 0 && operands.count == 2) {
        const Expr *arms[] = {expr_binary(builder, "=", operands.items[0], operands.items[1]),
                              expr_constant(builder, type_of(TYPE_UNKNOWN), value_null()),
                              operands.items[0]};
        return expr_case(builder, arms, 3);
    }
    if (strcmp(name, "grouping") == 0) {
        return bind_grouping_call(binder, context, operands);
    }
    return call_on_aliases(binder, strcmp(name, "row_to_json") == 0 ? "to_jsonb" : name, operands);
}

bool is_special_function_name(const char *name)
{
    return is_window_function_name(name) || is_aggregate_name(name) || table_function_exists(name);
}

const Expr *bind_call(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    if (ast->over != NULL || is_window_function_name(ast->text)) {
        return bind_window_call(binder, context, ast);
    }
    if (names_aggregate(binder, ast->text)) {
        return bind_aggregate(binder, context, ast);
    }
    if (!check_is_plain_call(ast, binder->planner->error)) {
        return NULL;
    }
    if (table_function_exists(ast->text)) {
        return bind_set_returning_call(binder, context, ast, NULL);
    }
    Exprs operands;
    if (strcmp(ast->text, ".") == 0) {
        return bind_field(binder, context, ast);
    }
    return bind_arguments(binder, context, ast, &operands)
               ? make_call(binder, context, ast, operands)
               : NULL;
}

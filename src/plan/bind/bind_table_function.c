/* Functions that give rows, in FROM and in a select list. */
#include "plan/bind/system.h"

#include <string.h>

/* generate_subscripts, counting from 0. */
static const char VECTOR_SUBSCRIPTS[] = "_pg_vector_subscripts";

static bool resolve_call(Binder *binder, const char *name, Exprs operands, ExpandCall *call)
{
    Planner *planner = binder->planner;
    Argument *arguments = arena_allocate(planner->arena, operands.count * sizeof *arguments);
    for (size_t i = 0; arguments != NULL && i < operands.count; i++) {
        const Expr *operand = operands.items[i];
        arguments[i] =
            (Argument){operand->type, operand->kind == EXPR_CONSTANT ? &operand->constant : NULL};
    }
    *call = (ExpandCall){.arguments = operands.items, .argument_count = operands.count};
    if (arguments == NULL ||
        !table_function_resolve(name, arguments, operands.count, planner->arena, &call->function,
                                planner->error)) {
        return false;
    }
    for (size_t i = 0; i < operands.count; i++) {
        operands.items[i] =
            expr_cast(binder_builder(binder), operands.items[i], arguments[i].type, CAST_EXPLICIT);
        if (operands.items[i] == NULL) {
            return false;
        }
    }
    return true;
}

static bool calls_are_equal(const ExpandCall *left, const ExpandCall *right)
{
    return strcmp(left->function.name, right->function.name) == 0 &&
           exprs_are_equal((Exprs){(const Expr **)left->arguments, left->argument_count},
                           (Exprs){(const Expr **)right->arguments, right->argument_count});
}

/* Appends the ids of the call's columns. With `shares`, those are an equal call's if there is one.
 */
static bool add_call(Binder *binder, const char *name, Exprs operands, bool shares,
                     Expansions *expansions, Ids *columns)
{
    Planner *planner = binder->planner;
    ExpandCall call;
    if (!resolve_call(binder, name, operands, &call)) {
        return false;
    }
    size_t first = 0;
    for (size_t i = 0; i < expansions->count; i++) {
        if (shares && calls_are_equal(&expansions->items[i], &call)) {
            return ids_append_all(
                planner, columns,
                (Ids){expansions->columns.items + first, call.function.column_count});
        }
        first += expansions->items[i].function.column_count;
    }
    for (size_t i = 0; i < call.function.column_count; i++) {
        const char *own = call.function.column_names[i];
        if (!planner_add_column(planner, own != NULL ? own : name, call.function.column_types[i],
                                &expansions->columns) ||
            !ids_append(planner, columns, planner->column_count - 1)) {
            return false;
        }
    }
    return arena_append(planner->arena, &expansions->items, &expansions->count, &call, sizeof call);
}

/* unnest(a, b) is unnest(a) beside unnest(b). */
bool bind_expansion(Binder *binder, const ExprContext *context, const AstExpr *ast,
                    Expansions *expansions, Ids *columns)
{
    ExprContext inner = *context;
    inner.expansions = NULL;
    inner.clause =
        context->expansions == NULL ? context->clause : "the argument of another such function";
    *columns = (Ids){0};
    Exprs operands;
    bool counts_from_zero;
    if (!bind_exprs(binder, &inner, ast->operands, &operands) ||
        !settle_aliases(binder, ast->text, operands, &counts_from_zero)) {
        return false;
    }
    const char *name = counts_from_zero ? VECTOR_SUBSCRIPTS : ast->text;
    size_t call_count = strcmp(ast->text, "unnest") == 0 && operands.count > 1 ? operands.count : 1;
    for (size_t i = 0; i < call_count; i++) {
        if (!add_call(binder, name, call_count > 1 ? (Exprs){operands.items + i, 1} : operands,
                      call_count == 1, expansions, columns)) {
            return error_locate(binder->planner->error, ast->place);
        }
    }

    return true;
}

const Plan *plan_expand(Planner *planner, const Plan *input, Expansions expansions)
{
    Plan node = {.kind = PLAN_EXPAND,
                 .inputs = {input},
                 .expansions = expansions.items,
                 .expansion_count = expansions.count};
    return ids_append_all(planner, &node.added, expansions.columns) &&
                   planner_add_column(planner, "ordinality", type_of(TYPE_BIGINT), &node.added)
               ? plan_make(planner, node)
               : NULL;
}

static const Expr *settle_argument(Binder *binder, Stage *stage, const Expr *argument)
{
    return join_subqueries(binder, stage, settle_clock(binder, argument, false));
}

static const Plan *plan_table_function(Binder *binder, const ExprContext *context,
                                       const AstExpr *call, Ids *columns)
{
    Stage stage = {.plan = plan_unit(binder->planner)};
    Expansions expansions = {0};
    if (stage.plan == NULL || !bind_expansion(binder, context, call, &expansions, columns)) {
        return NULL;
    }
    for (size_t i = 0; i < expansions.count; i++) {
        const Expr **arguments = (const Expr **)expansions.items[i].arguments;
        for (size_t j = 0; j < expansions.items[i].argument_count; j++) {
            arguments[j] = settle_argument(binder, &stage, arguments[j]);
            if (arguments[j] == NULL) {
                return NULL;
            }
        }
    }
    const Plan *plan = plan_expand(binder->planner, stage.plan, expansions);
    *columns = plan == NULL ? (Ids){0} : plan->added;
    return plan;
}

/* Any other function gives one row. */
static const Plan *plan_scalar_function(Binder *binder, const ExprContext *context,
                                        const AstExpr *call, Ids *columns)
{
    Stage stage = {.plan = plan_unit(binder->planner)};
    const Expr *values[] = {stage.plan == NULL
                                ? NULL
                                : settle_argument(binder, &stage, bind_expr(binder, context, call)),
                            expr_integer(binder_builder(binder), 1)};
    const char *names[] = {call->text, "ordinality"};
    Exprs exprs = {0};
    const Plan *plan = exprs_append_all(binder->planner, &exprs, (Exprs){values, 2})
                           ? plan_project(binder->planner, stage.plan, exprs, names)
                           : NULL;
    *columns = plan == NULL ? (Ids){0} : plan->columns;
    return plan;
}

/* A function's only column also goes by the name of the item, whatever `*` shows. */
static bool name_function_item(Binder *binder, const AstFrom *from, Ids columns, BoundFrom *bound)
{
    ScopeColumn only = bound->scope.columns[0];
    bound->origin.arrival = planner_column(binder->planner, columns.items[columns.count - 1]);
    only.name = from->alias.text != NULL ? from->alias.text : from->call->text;
    only.is_hidden = true;
    return bound->origin.arrival != NULL &&
           (columns.count > 2 || scope_add(binder, &bound->scope, only));
}

/* A lone column that the function gives no name of its own takes the alias. */
bool bind_function_item(Binder *binder, const AstFrom *from, const WithScope *with,
                        BoundFrom *bound)
{
    Planner *planner = binder->planner;
    const AstExpr *call = from->call;
    ExprContext context = {&(Scope){0}, with, .clause = "a function in FROM"};
    Ids columns;
    bound->plan = table_function_exists(call->text)
                      ? plan_table_function(binder, &context, call, &columns)
                      : plan_scalar_function(binder, &context, call, &columns);
    if (bound->plan == NULL) {
        return error_locate(planner->error, call->place);
    }
    for (size_t i = 0; i + !from->has_ordinality < columns.count; i++) {
        const char *name = planner->column_names[columns.items[i]];
        bool takes_alias = columns.count == 2 &&
                           (name == call->text || name == VECTOR_SUBSCRIPTS) &&
                           from->alias.text != NULL;
        ScopeColumn column = {.name = takes_alias ? from->alias.text : name,
                              .expr = planner_column(planner, columns.items[i])};
        if (!scope_add(binder, &bound->scope, column)) {
            return false;
        }
    }
    return name_function_item(binder, from, columns, bound);
}

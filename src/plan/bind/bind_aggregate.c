/*
 * Calls of aggregates. Each becomes a column of the SELECT's Aggregate node, one for equal calls.
 */
#include "plan/bind/binder.h"

static bool are_equal(const Aggregate *left, const Aggregate *right)
{
    if (left->kind != right->kind || left->is_distinct != right->is_distinct) {
        return false;
    }
    if (left->argument == NULL || right->argument == NULL) {
        return left->argument == right->argument;
    }
    return expr_equals(left->argument, right->argument);
}

static const Expr *add_call(Planner *planner, AggregateCalls *calls, Aggregate aggregate)
{
    if (!aggregate_resolve(&aggregate, planner->error)) {
        return NULL;
    }
    for (size_t i = 0; i < calls->count; i++) {
        if (are_equal(&calls->items[i], &aggregate)) {
            return planner_column(planner, calls->columns.items[i]);
        }
    }
    if (!arena_append(planner->arena, &calls->items, &calls->count, &aggregate, sizeof aggregate) ||
        !planner_add_column(planner, aggregate_name(aggregate.kind), aggregate.result,
                            &calls->columns)) {
        return NULL;
    }
    return planner_column(planner, calls->columns.items[calls->count - 1]);
}

/*
 * The division cannot fail: with no rows the sum is NULL, and a mean is no larger than its values.
 */
static const Expr *add_average(Planner *planner, AggregateCalls *calls, Aggregate sum)
{
    ExprBuilder builder = planner_builder(planner);
    Aggregate count = sum;
    count.kind = AGGREGATE_COUNT;
    const Expr *total = add_call(planner, calls, sum);
    if (total != NULL && type_is_integer(total->type)) {
        total = expr_cast(builder, total, type_decimal(DECIMAL_MAX_DIGITS, 0), CAST_IMPLICIT);
    }
    const Expr *mean = expr_binary(builder, "/", total, add_call(planner, calls, count));

    /* Only a wide DECIMAL can lack room for the quotient's decimal places. */
    Type type = sum.argument->type;
    int whole_digits = (type.precision == 0 ? DECIMAL_MAX_DIGITS : type.precision) - type.scale;
    bool may_not_fit =
        type.kind == TYPE_DECIMAL && whole_digits > DECIMAL_MAX_DIGITS - DECIMAL_FREE_SCALE;
    return may_not_fit ? mean : expr_trusted(builder, mean);
}

static bool find_kind(const char *name, AggregateKind *kind)
{
    for (*kind = AGGREGATE_COUNT; *kind <= AGGREGATE_MAX; *kind += 1) {
        if (strcmp(name, aggregate_name(*kind)) == 0) {
            return true;
        }
    }
    *kind = AGGREGATE_SUM;
    return strcmp(name, "avg") == 0;
}

static bool check_call(const ExprContext *context, const AstExpr *ast, AggregateKind kind,
                       Error *error)
{
    if (context->aggregates == NULL) {
        error_set(error, SQLSTATE_GROUPING_ERROR, "an aggregate is not allowed in %s",
                  context->clause);
        return error_hint(error, strcmp(context->clause, "WHERE") == 0
                                     ? "a condition on an aggregate goes in HAVING"
                                     : "compute it in a subquery in FROM");
    }
    if (ast->has_star ? kind != AGGREGATE_COUNT : ast->operands.count != 1) {
        error_set(error, SQLSTATE_UNDEFINED_FUNCTION, "%s takes one argument", ast->text);
        return error_hint(error, "write %s(%s)", ast->text,
                          kind == AGGREGATE_COUNT ? "*" : "column");
    }
    return true;
}

static const Expr *bind_argument(Binder *binder, const ExprContext *context, const AstExpr *ast,
                                 const Aggregate *aggregate)
{
    ExprBuilder builder = planner_builder(binder->planner);
    ExprContext inner = {.scope = context->scope, .clause = "the argument of another aggregate"};
    const Expr *argument = bind_expr(binder, &inner, ast->operands.items[0]);
    if (argument != NULL && argument->type.kind == TYPE_UNKNOWN) {
        argument = expr_cast(builder, argument, type_of(TYPE_TEXT), CAST_IMPLICIT);
    }
    if (argument != NULL && argument->type.kind == TYPE_REAL && strcmp(ast->text, "avg") == 0) {
        argument = expr_cast(builder, argument, type_of(TYPE_DOUBLE), CAST_IMPLICIT);
    }
    return aggregate->is_distinct ? expr_as_key(builder, argument) : argument;
}

bool bind_aggregate(Binder *binder, const ExprContext *context, const AstExpr *ast,
                    const Expr **expr)
{
    Planner *planner = binder->planner;
    Aggregate aggregate = {0};
    *expr = NULL;
    if (!find_kind(ast->text, &aggregate.kind)) {
        return true;
    }
    if (!check_call(context, ast, aggregate.kind, planner->error)) {
        return false;
    }
    aggregate.is_distinct = ast->is_distinct && aggregate.kind <= AGGREGATE_SUM;
    if (!ast->has_star) {
        aggregate.argument = bind_argument(binder, context, ast, &aggregate);
        if (aggregate.argument == NULL) {
            return false;
        }
    }
    *expr = strcmp(ast->text, "avg") == 0 ? add_average(planner, context->aggregates, aggregate)
                                          : add_call(planner, context->aggregates, aggregate);
    return *expr != NULL;
}

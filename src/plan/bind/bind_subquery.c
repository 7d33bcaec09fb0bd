/*
 * Subqueries in expressions.
 *
 * Which plan a subquery is joined to is known only once its SELECT has been grouped. Until then it
 * stands in its expression as a call, whose operands are a column that nothing has, and the values
 * that its rows are compared with.
 */
#include "plan/bind/subquery.h"

#include <string.h>

const Ids *subquery_free_columns(const Expr *expr)
{
    const Subquery *subquery = subquery_of(expr);
    return subquery == NULL ? NULL : &subquery->free;
}

bool expr_has_subquery(const Expr *expr)
{
    for (size_t i = 0; i < expr->operand_count; i++) {
        if (expr_has_subquery(expr->operands[i])) {
            return true;
        }
    }
    return subquery_free_columns(expr) != NULL;
}

static const Expr *stand_for(Planner *planner, Subquery subquery, Exprs operands)
{
    Ids read = {0};
    Ids own = {0};
    Exprs all = {0};
    Type type = subquery.is_scalar ? subquery.expr->type : type_of(TYPE_BOOLEAN);
    bool is_done = subquery.plan != NULL &&
                   plan_add_free_columns(planner, subquery.plan, &subquery.free) &&
                   (subquery.expr == NULL || ids_add_read(planner, &read, subquery.expr)) &&
                   planner_add_column(planner, "subquery", type, &own) &&
                   planner_columns(planner, own, &all) && exprs_append_all(planner, &all, operands);
    for (size_t i = 0; is_done && i < read.count; i++) {
        is_done = ids_find(subquery.plan->columns, read.items[i]) != NO_COLUMN ||
                  ids_add(planner, &subquery.free, read.items[i]);
    }
    Function function = {"subquery", .result = type,
                         .prepared = arena_copy(planner->arena, &subquery, sizeof subquery)};
    return is_done && function.prepared != NULL
               ? expr_apply(planner_builder(planner), function, all.items, all.count)
               : NULL;
}

static const Expr *as_typed(ExprBuilder builder, const Expr *expr)
{
    return expr->type.kind == TYPE_UNKNOWN
               ? expr_cast(builder, expr, type_of(TYPE_TEXT), CAST_IMPLICIT)
               : expr;
}

const Expr *bind_scalar_subquery(Binder *binder, BoundQuery *query, Place place)
{
    /* As in PostgreSQL, (SELECT random()) is one value for all rows. */
    const Expr *output = query->outputs.items[0];
    if (output->is_volatile && expr_reads_only(output, (Ids){0}) &&
        !bound_query_take_plan(binder, query, bound_query_project(binder, query, 1))) {
        return NULL;
    }
    Subquery subquery = {place, query->plan, .is_scalar = true,
                         .expr = as_typed(binder_builder(binder), query->outputs.items[0])};
    return subquery.expr == NULL || (query->plan != NULL && plan_is_unit(query->plan))
               ? subquery.expr
               : stand_for(binder->planner, subquery, (Exprs){0});
}

static const Expr *bind_array_subquery(Binder *binder, BoundQuery *query, Place place)
{
    Planner *planner = binder->planner;
    ExprBuilder builder = binder_builder(binder);
    AggregateCalls calls = {0};
    AggregateCall call = {"array_agg", .arguments = {query->outputs.items, 1}};
    SortKey *keys =
        arena_copy(planner->arena, query->order.keys, query->order.count * sizeof *keys);
    for (size_t i = 0; keys != NULL && i < query->order.count; i++) {
        if (!exprs_append(planner, &call.order_values, query->outputs.items[keys[i].column])) {
            return NULL;
        }
        keys[i].column = i;
    }
    call.order = (SortOrder){keys, query->order.count};
    break_ties_by_origin(&call, &query->origin);
    const Expr *choices[] = {
        keys == NULL ? NULL : lower_aggregate_call(planner, &call, &calls),
        expr_constant(builder, type_of(TYPE_UNKNOWN), value_of_string("{}", 2))};
    query->outputs.items[0] = expr_coalesce(builder, choices, 2);
    query->plan = plan_aggregate(planner, (Plan){.inputs = {query->plan},
                                                 .columns = calls.columns,
                                                 .aggregates = calls.items,
                                                 .aggregate_count = calls.count,
                                                 .keeps_empty_group = true});
    return query->outputs.items[0] == NULL ? NULL : bind_scalar_subquery(binder, query, place);
}

/* A constant stays as it is, so that it can still take its type from the other side. */
static bool make_parameters(Planner *planner, Exprs values, Subquery *subquery, Exprs *operands,
                            Exprs *in_place)
{
    for (size_t i = 0; i < values.count; i++) {
        const Expr *value = values.items[i];
        bool is_constant = value->kind == EXPR_CONSTANT;
        if ((!is_constant &&
             (!planner_add_column(planner, "operand", value->type, &subquery->parameters) ||
              !exprs_append(planner, operands, value))) ||
            !exprs_append(planner, in_place,
                          is_constant ? value
                                      : planner_column(planner, planner->column_count - 1))) {
            return false;
        }
    }
    return true;
}

/* For single values only a flag is read from the subquery, so the join keeps two rows a key. */
static const Expr *test_for_unknown(Planner *planner, Subquery *subquery, Exprs left, Exprs right,
                                    const Expr *test)
{
    ExprBuilder builder = planner_builder(planner);
    if (left.count != 1) {
        return expr_is_null(builder, test);
    }
    const Expr *tests[] = {expr_is_null(builder, right.items[0]),
                           expr_is_null(builder, left.items[0])};
    Ids free = {0};
    if (tests[0] == NULL || !plan_add_free_columns(planner, subquery->plan, &free)) {
        return NULL;
    }
    if (free.count == 0 && expr_reads_only(tests[0], subquery->plan->columns)) {
        Extension flagged = {.input = subquery->plan};
        size_t flag;
        if (!extension_add(planner, &flagged, tests[0], "is_null", &flag)) {
            return NULL;
        }
        subquery->plan = extension_finish(planner, &flagged);
        tests[0] = planner_column(planner, flag);
    }
    return expr_connect(builder, EXPR_OR, tests, 2);
}

/* x op ALL (q) is NOT (NOT (x op y) for ANY y). */
static const Expr *bind_quantified(Binder *binder, const AstExpr *ast, Exprs values,
                                   const BoundQuery *query)
{
    Planner *planner = binder->planner;
    ExprBuilder builder = binder_builder(binder);
    Subquery deciding = {ast->place, .plan = query->plan};
    Exprs operands = {0};
    Exprs left = {0};
    Exprs right = {query->outputs.items, query->visible_count};
    if (!make_parameters(planner, values, &deciding, &operands, &left)) {
        return NULL;
    }
    const Expr *test = compare_rows(binder, ast->text, left, right);
    if (test == NULL) {
        return NULL;
    }
    Subquery unknown = deciding;
    deciding.expr = ast->is_all ? expr_not(builder, test) : test;
    unknown.expr = test_for_unknown(planner, &unknown, left, right, test);
    if (deciding.expr == NULL || unknown.expr == NULL) {
        return NULL;
    }
    const Expr *maybe[] = {expr_constant(builder, type_of(TYPE_BOOLEAN), value_null()),
                           stand_for(planner, unknown, operands)};
    const Expr *outcomes[] = {stand_for(planner, deciding, operands),
                              expr_connect(builder, EXPR_AND, maybe, 2)};
    const Expr *any = expr_connect(builder, EXPR_OR, outcomes, 2);
    return ast->is_all ? expr_not(builder, any) : any;
}

static bool bind_inner_query(Binder *binder, const ExprContext *context, const AstExpr *ast,
                             BoundQuery *query)
{
    Error *error = binder->planner->error;
    if (context->with == NULL) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "a subquery is not allowed in %s",
                  context->clause);
        error_hint(error, "compute its value in a query of its own");
        return false;
    }
    return bind_part(binder, ast->query, &(WithScope){.outer = context->with, .enclosing = context},
                     query) &&
           lineage_add(binder, &binder->subquery_lineage, &query->lineage);
}

bool bind_row_subquery(Binder *binder, const ExprContext *context, const AstExpr *ast,
                       Exprs *fields)
{
    BoundQuery query;
    *fields = (Exprs){0};
    do {
        /* Each field is a scalar subquery of its own, with its own columns. */
        if (!bind_inner_query(binder, context, ast, &query)) {
            return false;
        }
        query.outputs.items += fields->count;
        const Expr *field = bind_scalar_subquery(binder, &query, ast->place);
        if (!exprs_append(binder->planner, fields, field)) {
            return false;
        }
    } while (fields->count < query.visible_count);
    return true;
}

static const Expr *bind_new_subquery(Binder *binder, const ExprContext *context, const AstExpr *ast,
                                     Exprs operands)
{
    Error *error = binder->planner->error;
    BoundQuery query;
    if (!bind_inner_query(binder, context, ast, &query)) {
        return NULL;
    }
    if (ast->kind == AST_EXISTS) {
        return stand_for(binder->planner, (Subquery){ast->place, .plan = query.plan}, (Exprs){0});
    }
    if (ast->kind == AST_QUANTIFIED) {
        return bind_quantified(binder, ast, operands, &query);
    }
    if (query.visible_count != 1) {
        error_set(error, SQLSTATE_SYNTAX_ERROR, "this subquery must have one column, not %zu",
                  query.visible_count);
        error_hint(error, "select a single value, or use LATERAL in FROM");
        return NULL;
    }
    return ast->kind == AST_ARRAY ? bind_array_subquery(binder, &query, ast->place)
                                  : bind_scalar_subquery(binder, &query, ast->place);
}

static bool are_written_alike(const AstExpr *left, const AstExpr *right)
{
    bool tests_alike = left->is_all == right->is_all &&
                       (left->text == right->text || (left->text != NULL && right->text != NULL &&
                                                      strcmp(left->text, right->text) == 0));
    return left->kind == right->kind && tests_alike && left->query_length == right->query_length &&
           (left->query_length == 0 ||
            memcmp(left->query_text, right->query_text, left->query_length) == 0);
}

const Expr *find_known_subquery(const ExprContext *context, const AstExpr *ast, Exprs operands)
{
    for (size_t i = 0; context->subqueries != NULL && i < context->subqueries->count; i++) {
        const KnownSubquery *known = &context->subqueries->items[i];
        if (are_written_alike(known->ast, ast) && exprs_are_equal(known->operands, operands)) {
            return known->expr;
        }
    }
    return NULL;
}

const Expr *remember_subquery(Binder *binder, const ExprContext *context, KnownSubquery known)
{
    KnownSubqueries *all = context->subqueries;
    return all == NULL || known.expr == NULL ||
                   arena_append(binder->planner->arena, &all->items, &all->count, &known,
                                sizeof known)
               ? known.expr
               : NULL;
}

const Expr *bind_subquery(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    Exprs operands = {0};
    if (ast->kind == AST_QUANTIFIED &&
        !bind_fields(binder, context, ast->operands.items[0], &operands)) {
        return NULL;
    }
    const Expr *known = find_known_subquery(context, ast, operands);
    return known != NULL ? known
                         : remember_subquery(
                               binder, context,
                               (KnownSubquery){ast, operands,
                                               bind_new_subquery(binder, context, ast, operands)});
}

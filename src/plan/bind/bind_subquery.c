/*
 * Subqueries in expressions.
 *
 * Which plan a subquery is joined to is known only once its SELECT has been grouped. Until then it
 * stands in its expression as a call, whose operands are a column that nothing has, and the values
 * that its rows are compared with.
 *
 *   EXISTS (q)      a mark join
 *   x op ANY (q)    two: for a row that makes it true, and for one that makes it NULL
 *   (q)             a left join; with a count, unless q is known to have at most one row
 */
#include "plan/bind/binder.h"

#include <string.h>

typedef struct Subquery {
    Place place;
    const Plan *plan;
    Ids free;
    bool is_scalar;
    const Expr *expr; /* its value; or the condition that some row must meet, if any */
    Ids parameters;   /* these stand for the operands there */

    /* Once it is joined. */
    const Expr *result;
    size_t witness; /* a column that the join added */
} Subquery;

const Ids *subquery_free_columns(const Expr *expr)
{
    return expr_is_call(expr, "subquery") ? &((const Subquery *)expr->function.prepared)->free
                                          : NULL;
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
    Subquery subquery = {place, query->plan, .is_scalar = true,
                         .expr = as_typed(binder_builder(binder), query->outputs.items[0])};
    return subquery.expr == NULL ? NULL : stand_for(binder->planner, subquery, (Exprs){0});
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
    if (left.count > 1) {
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
static const Expr *bind_quantified(Binder *binder, const ExprContext *context, const AstExpr *ast,
                                   const BoundQuery *query)
{
    Planner *planner = binder->planner;
    ExprBuilder builder = binder_builder(binder);
    Subquery deciding = {ast->place, .plan = query->plan};
    Exprs values;
    Exprs operands = {0};
    Exprs left = {0};
    Exprs right = {query->outputs.items, query->visible_count};
    if (!bind_fields(binder, context, ast->operands.items[0], &values) ||
        !make_parameters(planner, values, &deciding, &operands, &left)) {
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

const Expr *bind_subquery(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    Error *error = binder->planner->error;
    if (context->with == NULL) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "a subquery is not allowed in %s",
                  context->clause);
        error_hint(error, "compute its value in a query of its own");
        return NULL;
    }
    BoundQuery query;
    if (!bind_part(binder, ast->query, &(WithScope){.outer = context->with, .enclosing = context},
                   &query) ||
        !lineage_add(binder, &binder->subquery_lineage, &query.lineage)) {
        return NULL;
    }
    if (ast->kind == AST_EXISTS) {
        return stand_for(binder->planner, (Subquery){ast->place, .plan = query.plan}, (Exprs){0});
    }
    if (ast->kind == AST_QUANTIFIED) {
        return bind_quantified(binder, context, ast, &query);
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

static bool check_is_one(Call *call)
{
    const int64_t *counts = call->arguments[0].values;
    for (size_t row = 0; row < call->count; row++) {
        ((int64_t *)call->result->values)[row] = counts[row] == 1;
        if (counts[row] > 1 &&
            !call_fail(call, row, SQLSTATE_CARDINALITY_VIOLATION,
                       "more than one row returned by a subquery used as an expression")) {
            return false;
        }
    }
    return true;
}

/* An aggregate without GROUP BY has just one row for each outer row. */
static const Expr *join_aggregate(Planner *planner, Stage *stage, const Plan *aggregate,
                                  const Expr *value)
{
    Plan groups = *aggregate;
    groups.keeps_empty_group = false;
    Decorrelated unnested;
    if (!decorrelate(planner, stage, plan_make(planner, groups), !value->can_fail, &unnested)) {
        return NULL;
    }
    if (unnested.own.count == 0) {
        stage->plan = plan_join(planner, JOIN_INNER, stage->plan, aggregate, (Exprs){0});
        return value;
    }
    stage->plan = plan_join(planner, JOIN_LEFT, stage->plan, unnested.plan, unnested.conditions);
    return fill_empty_results(planner, aggregate, value);
}

static const Expr *join_counted(Planner *planner, Stage *stage, const Plan *plan, const Expr *value)
{
    ExprBuilder builder = planner_builder(planner);
    Aggregate calls[] = {{AGGREGATE_COUNT, .result = type_of(TYPE_BIGINT)},
                         {AGGREGATE_MIN, value, .result = value->type}};
    Plan node = {.kind = PLAN_AGGREGATE,
                 .inputs = {plan},
                 .aggregates = arena_copy(planner->arena, calls, sizeof calls),
                 .aggregate_count = 2,
                 .keeps_empty_group = true};
    if (node.aggregates == NULL ||
        !planner_add_column(planner, "count", calls[0].result, &node.columns) ||
        !planner_add_column(planner, "value", value->type, &node.columns)) {
        return NULL;
    }
    Function is_one = {"is_one", check_is_one, type_of(TYPE_BOOLEAN), .is_strict = true,
                       .can_fail = true};
    const Expr *count = planner_column(planner, node.columns.items[0]);
    const Expr *only = expr_when(builder, expr_apply(builder, is_one, &count, 1),
                                 planner_column(planner, node.columns.items[1]));
    const Plan *counted = plan_make(planner, node);
    return only == NULL || counted == NULL ? NULL : join_aggregate(planner, stage, counted, only);
}

/* The value is computed above the join, and so only for rows that ask for it. */
static const Expr *join_scalar(Planner *planner, Stage *stage, const Subquery *subquery)
{
    ExprBuilder builder = planner_builder(planner);
    const Expr *value = subquery->expr;
    if (subquery->plan->keeps_empty_group) {
        return join_aggregate(planner, stage, subquery->plan, value);
    }
    Extension marked = {.input = subquery->plan};
    bool is_own_column =
        value->kind == EXPR_COLUMN && expr_reads_only(value, subquery->plan->columns);
    size_t mark = NO_COLUMN;
    Decorrelated unnested;
    if ((!is_own_column &&
         !extension_add(planner, &marked, expr_boolean(builder, true), "has_row", &mark)) ||
        !decorrelate(planner, stage, extension_finish(planner, &marked), !value->can_fail,
                     &unnested)) {
        return NULL;
    }
    if (!plan_is_unique_on(unnested.plan, unnested.own)) {
        return join_counted(planner, stage, subquery->plan, value);
    }
    stage->plan = plan_join(planner, JOIN_LEFT, stage->plan, unnested.plan, unnested.conditions);
    return is_own_column ? value : expr_when(builder, planner_column(planner, mark), value);
}

static const Expr *join_marking(Binder *binder, Stage *stage, const Subquery *subquery,
                                const Expr *call)
{
    Planner *planner = binder->planner;
    Exprs operands = {0};
    Exprs conjuncts = {0};
    for (size_t i = 1; i < call->operand_count; i++) {
        if (!exprs_append(planner, &operands, join_subqueries(binder, stage, call->operands[i]))) {
            return NULL;
        }
    }
    if (subquery->expr != NULL &&
        !exprs_append_conjuncts(
            planner, &conjuncts,
            replace_columns(planner, subquery->expr, subquery->parameters, operands))) {
        return NULL;
    }
    stage->plan = plan_dependent_join(planner, JOIN_MARK, stage, subquery->plan, conjuncts);
    return stage->plan == NULL ? NULL : planner_column(planner, stage->plan->added.items[0]);
}

typedef struct Joining {
    Binder *binder;
    Stage *stage;
} Joining;

/* BETWEEN and its like repeat an operand, whose subquery is still joined only once. */
static const Expr *join_one(void *context, const Expr *expr)
{
    const Joining *joining = context;
    Planner *planner = joining->binder->planner;
    Stage *stage = joining->stage;
    if (subquery_free_columns(expr) == NULL) {
        return expr;
    }
    Subquery *subquery = (Subquery *)expr->function.prepared;
    if (stage->plan == NULL || (subquery->result != NULL &&
                                ids_find(stage->plan->columns, subquery->witness) != NO_COLUMN)) {
        return stage->plan == NULL ? NULL : subquery->result;
    }
    subquery->result = subquery->is_scalar ? join_scalar(planner, stage, subquery)
                                           : join_marking(joining->binder, stage, subquery, expr);
    if (subquery->result == NULL || stage->plan == NULL) {
        error_locate(planner->error, subquery->place);
        return NULL;
    }
    Ids columns = stage->plan->columns;
    subquery->witness = columns.count == 0 ? NO_COLUMN : columns.items[columns.count - 1];
    return subquery->result;
}

const Expr *join_subqueries(Binder *binder, Stage *stage, const Expr *expr)
{
    stage->domain = stage->domain == NULL ? stage->plan : stage->domain;
    return expr_substitute(binder_builder(binder), expr,
                           (Substitution){join_one, &(Joining){binder, stage}});
}

bool stage_filter(Binder *binder, Stage *stage, Exprs conjuncts, Place place)
{
    Planner *planner = binder->planner;
    Exprs plain = {0};
    Exprs nested = {0};
    for (size_t i = 0; i < conjuncts.count; i++) {
        const Expr *conjunct = settle_clock(binder, conjuncts.items[i], false);
        bool waits = conjunct != NULL && expr_has_subquery(conjunct);
        if (!exprs_append(planner, waits ? &nested : &plain, conjunct)) {
            return error_locate(planner->error, place);
        }
    }
    *stage = (Stage){.plan = plan_filter(planner, stage->plan, plain)};
    for (size_t i = 0; stage->plan != NULL && i < nested.count; i++) {
        Exprs joined = {0};
        if (!exprs_append(planner, &joined, join_subqueries(binder, stage, nested.items[i]))) {
            return false;
        }
        stage->plan = plan_filter(planner, stage->plan, joined);
    }
    return stage->plan != NULL;
}

/*
 * Joining subqueries to the plan that their expression is computed on.
 *
 *   EXISTS (q)      a mark join
 *   x op ANY (q)    two: for a row that makes it true, and for one that makes it NULL
 *   (q)             a left join; with a count, unless q is known to have at most one row
 *
 * A join serves all the rows, also those that a CASE or its like keeps away from the subquery. If
 * that could fail on their values, it is given NULLs in their place.
 */
#include "plan/bind/subquery.h"
#include "plan/rewrite/rewrite.h"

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

static const Expr *join_marking(Planner *planner, Stage *stage, const Subquery *subquery,
                                Exprs operands)
{
    Exprs conjuncts = {0};
    if (subquery->expr != NULL &&
        !exprs_append_conjuncts(
            planner, &conjuncts,
            replace_columns(planner, subquery->expr, subquery->parameters, operands))) {
        return NULL;
    }
    stage->plan = plan_dependent_join(planner, JOIN_MARK, stage, subquery->plan, conjuncts);
    return stage->plan == NULL ? NULL : planner_column(planner, stage->plan->added.items[0]);
}

static const Expr *join(Planner *planner, Stage *stage, const Subquery *subquery, Exprs operands)
{
    const Expr *result = subquery->is_scalar ? join_scalar(planner, stage, subquery)
                                             : join_marking(planner, stage, subquery, operands);
    if (result == NULL || stage->plan == NULL) {
        error_locate(planner->error, subquery->place);
        return NULL;
    }
    return result;
}

/* An operand of a CASE, an AND, an OR or a COALESCE, which only some rows reach. */
typedef struct Branch {
    const Expr *parent;
    const Expr *const *operands; /* those before it have had their subqueries joined */
    size_t index;
    const struct Branch *outer;
} Branch;

/* Adds what an earlier operand must be, if anything, for a row to reach the branch. */
static bool add_reach_test(Planner *planner, const Branch *branch, size_t earlier, Exprs *tests)
{
    ExprBuilder builder = planner_builder(planner);
    ExprKind kind = branch->parent->kind;
    const Expr *operand = branch->operands[earlier];
    if (kind == EXPR_COALESCE) {
        return exprs_append(planner, tests, expr_is_null(builder, operand));
    }
    if (kind == EXPR_CASE && (earlier % 2 == 1 || earlier + 1 == branch->index)) {
        return earlier % 2 == 1 || exprs_append(planner, tests, operand);
    }
    return exprs_append(
        planner, tests,
        expr_not(builder,
                 expr_is_identical(builder, operand, expr_boolean(builder, kind != EXPR_AND))));
}

static bool list_reach_tests(Planner *planner, const Branch *branch, Exprs *tests)
{
    bool is_done = branch == NULL || list_reach_tests(planner, branch->outer, tests);
    for (size_t i = 0; is_done && branch != NULL && i < branch->index; i++) {
        is_done = add_reach_test(planner, branch, i, tests);
    }
    return is_done;
}

/* While the subquery is joined, the columns that it reads are NULL in the rows that it is not for.
 */
static const Expr *join_guarded(Planner *planner, Stage *stage, const Subquery *subquery,
                                Exprs operands, const Expr *guard)
{
    ExprBuilder builder = planner_builder(planner);
    Ids columns = stage->plan->columns;
    Extension blanked = {.input = stage->plan};
    Plan blank = {.kind = PLAN_PROJECT, .inputs = {stage->plan}};
    Plan restore = {.kind = PLAN_PROJECT};
    size_t passes;
    bool is_done = extension_add(planner, &blanked, guard, "is_reached", &passes) &&
                   ids_append(planner, &blank.columns, passes) &&
                   exprs_append(planner, &blank.exprs, planner_column(planner, passes));
    const Expr *is_reached = is_done ? blank.exprs.items[0] : NULL;
    for (size_t i = 0; is_done && i < columns.count; i++) {
        size_t id = columns.items[i];
        const Expr *value = planner_column(planner, id);
        is_done = exprs_append(planner, &blank.exprs, value) &&
                  planner_add_column(planner, planner->column_names[id], planner->column_types[id],
                                     &blank.columns) &&
                  exprs_append(planner, &restore.exprs,
                               planner_column(planner, planner->column_count - 1)) &&
                  ids_append(planner, &restore.columns, id) &&
                  (id == passes ||
                   (exprs_append(planner, &blank.exprs, expr_when(builder, is_reached, value)) &&
                    ids_append(planner, &blank.columns, id)));
    }
    blank.inputs[0] = is_done ? extension_finish(planner, &blanked) : NULL;
    Stage inner = {.plan = plan_make(planner, blank)};
    const Expr *result = inner.plan == NULL ? NULL
                                            : expr_when(builder, is_reached,
                                                        join(planner, &inner, subquery, operands));
    restore.inputs[0] = inner.plan;
    if (result == NULL || !exprs_append(planner, &restore.exprs, result) ||
        !planner_add_column(planner, "subquery", result->type, &restore.columns)) {
        return NULL;
    }
    stage->plan = plan_make(planner, restore);
    return stage->plan == NULL ? NULL
                               : planner_column(planner, restore.columns.items[columns.count]);
}

static bool needs_guard(const Subquery *subquery, Exprs operands)
{
    bool can_fail = plan_can_fail_on(subquery->plan, subquery->free) ||
                    (subquery->expr != NULL && expr_can_fail_on(subquery->expr, subquery->free));
    for (size_t i = 0; i < operands.count; i++) {
        can_fail |= operands.items[i]->can_fail;
    }
    return can_fail;
}

/* BETWEEN and its like repeat an operand, whose subquery is still joined only once. */
static const Expr *join_one(Planner *planner, Stage *stage, Subquery *subquery, Exprs operands,
                            const Branch *branch)
{
    if (subquery->result != NULL &&
        ids_find(stage->plan->columns, subquery->witness) != NO_COLUMN) {
        return subquery->result;
    }
    Exprs tests = {0};
    if (needs_guard(subquery, operands) && !list_reach_tests(planner, branch, &tests)) {
        return NULL;
    }
    if (tests.count > 0) {
        return join_guarded(
            planner, stage, subquery, operands,
            expr_connect(planner_builder(planner), EXPR_AND, tests.items, tests.count));
    }
    subquery->result = join(planner, stage, subquery, operands);
    Ids columns = subquery->result == NULL ? (Ids){0} : stage->plan->columns;
    subquery->witness = columns.count == 0 ? NO_COLUMN : columns.items[columns.count - 1];
    return subquery->result;
}

static const Expr *join_within(Planner *planner, Stage *stage, const Expr *expr,
                               const Branch *outer)
{
    if (!expr_has_subquery(expr)) {
        return expr;
    }
    const Expr **operands = arena_allocate(planner->arena, expr->operand_count * sizeof(Expr *));
    bool has_branches = expr->kind != EXPR_CALL && expr->kind != EXPR_IN;
    for (size_t i = 0; operands != NULL && i < expr->operand_count; i++) {
        Branch branch = {expr, operands, i, outer};
        operands[i] =
            join_within(planner, stage, expr->operands[i], has_branches ? &branch : outer);
        if (operands[i] == NULL) {
            return NULL;
        }
    }
    if (operands == NULL || subquery_of(expr) == NULL) {
        return operands == NULL ? NULL
                                : expr_with_operands(planner_builder(planner), expr, operands);
    }
    return join_one(planner, stage, subquery_of(expr),
                    (Exprs){operands + 1, expr->operand_count - 1}, outer);
}

const Expr *join_subqueries(Binder *binder, Stage *stage, const Expr *expr)
{
    stage->domain = stage->domain == NULL ? stage->plan : stage->domain;
    return expr == NULL || stage->plan == NULL ? NULL
                                               : join_within(binder->planner, stage, expr, NULL);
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

    /* This spares IN its second join, for the rows that make it NULL. */
    if (!simplify_conjuncts(planner, nested, &nested)) {
        return false;
    }
    for (size_t i = 0; stage->plan != NULL && i < nested.count; i++) {
        Exprs joined = {0};
        if (!exprs_append(planner, &joined, join_subqueries(binder, stage, nested.items[i]))) {
            return false;
        }
        stage->plan = plan_filter(planner, stage->plan, joined);
    }
    return stage->plan != NULL;
}

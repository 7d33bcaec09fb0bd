/*
 * The steps of a pipe, as the FROM of the next one.
 *
 * A step that keeps its input's columns or an order is bound in place: the plan grows, and the
 * aliases, hidden columns and sort keys stay within reach. Any other is a subquery.
 */
#include "plan/bind/steps.h"

#include "plan/bind/selection.h"

static bool is_bound_in_place(const AstQuery *query)
{
    bool is_ordered = query->order_count > 0 || query->step.keeps_order;
    return query->kind == AST_SELECT && query->with_count == 0 &&
           (query->step.kind >= AST_STEP_ROWS || is_ordered);
}

/* Later steps can read the columns that * leaves out, so LIMIT must not leave those open either. */
static bool add_tie_breakers(Selection *selection, const AstQuery *query)
{
    const BoundQuery *bound = selection->bound;
    bool has_ties = (query->limit != NULL || query->offset != NULL) &&
                    bound->origin.arrival == NULL && !query->select.is_distinct &&
                    !selection->is_grouped;
    for (size_t i = 0; has_ties && i < selection->passed.count; i++) {
        const ScopeColumn *column = &selection->passed.columns[i];
        if (exprs_find(bound->outputs, column->expr) == NO_COLUMN &&
            !selection_add_output(selection, column->expr, column->name, false, query->place)) {
            return false;
        }
    }
    return true;
}

static bool make_column(Planner *planner, Extension *extension, const char *name, const Expr **expr)
{
    size_t id;
    if ((*expr)->type.kind == TYPE_UNKNOWN) {
        *expr = expr_cast(planner_builder(planner), *expr, type_of(TYPE_TEXT), CAST_IMPLICIT);
    }
    *expr =
        extension_add(planner, extension, *expr, name, &id) ? planner_column(planner, id) : NULL;
    return *expr != NULL;
}

/* Makes a column of each output that the next step can show or sort by. */
static bool compute_outputs(Binder *binder, BoundQuery *query)
{
    Extension extension = {.input = query->plan};
    for (size_t i = 0; i < query->outputs.count; i++) {
        if (!make_column(binder->planner, &extension, query->names[i], &query->outputs.items[i])) {
            return false;
        }
    }
    query->plan = extension_finish(binder->planner, &extension);
    return query->plan != NULL;
}

/* The scope of a plain SELECT, which is its outputs. */
static bool list_outputs(Binder *binder, const BoundQuery *query, Scope *scope)
{
    for (size_t i = 0; i < query->visible_count; i++) {
        ScopeColumn column = {.name = query->names[i],
                              .expr = query->outputs.items[i],
                              .matches_any_case = query->matches_any_case[i]};
        if (!scope_add(binder, scope, column)) {
            return false;
        }
    }
    return true;
}

/* After DISTINCT or a grouping, only the outputs are left of the input's columns. */
static bool pass_scope(const Selection *selection, Scope *scope)
{
    const BoundQuery *query = selection->bound;
    if (selection->step->kind == AST_NO_STEP) {
        return list_outputs(selection->binder, query, scope);
    }
    bool keeps_input = !selection->select->is_distinct && !selection->is_grouped;
    size_t shown = 0;
    for (size_t i = 0; i < selection->passed.count; i++) {
        ScopeColumn column = selection->passed.columns[i];
        bool is_shown = scope_column_is_shown(&column);
        column.expr = is_shown ? query->outputs.items[shown++] : column.expr;
        column.table_key = keeps_input ? column.table_key : (Ids){0};
        if ((is_shown || keeps_input) && !scope_add(selection->binder, scope, column)) {
            return false;
        }
    }
    return true;
}

static bool bind_in_place(Binder *binder, const AstQuery *query, const WithScope *with,
                          BoundFrom *bound)
{
    BoundQuery result;
    Selection selection = {binder, .bound = &result};
    Scope scope = {0};
    Ids free = {0};
    if (!bind_selection(&selection, query, with) || !add_tie_breakers(&selection, query) ||
        !apply_limit(binder, query, with, &result) || !compute_outputs(binder, &result) ||
        !pass_scope(&selection, &scope) ||
        (with->enclosing != NULL && !plan_add_free_columns(binder->planner, result.plan, &free))) {
        return false;
    }
    *bound = selection.from;
    bound->plan = result.plan;
    bound->scope = scope;
    bound->is_stream = result.is_stream && free.count == 0;
    bound->counts_in_arrival_order = result.counts_in_arrival_order;
    bound->origin = result.origin;
    bound->lineage = result.lineage;
    bound->shown_order = (ShownOrder){result.order, result.outputs};
    bound->session = (Session){0};
    return true;
}

/* RSTREAM without a period, on a clock without single ticks, emits when any part changes. */
static bool check_parts_are_apart(Binder *binder, const AstFrom *from, const BoundFrom *bound)
{
    Planner *planner = binder->planner;
    if (from->query->kind != AST_RSTREAM || from->key_count == 0 ||
        planner->clock == TIME_INTEGER || bound->lineage.period_count > 0) {
        return true;
    }
    error_at(planner->error, from->query->place, SQLSTATE_NOT_SUPPORTED,
             "inside DEMUX, RSTREAM needs a period, so that all parts emit at the same instants");
    return error_hint(planner->error,
                      "put REFRESH EVERY before it, or use ISTREAM, or put it after MUX");
}

static bool bind_as_subquery(Binder *binder, const AstFrom *from, const WithScope *with,
                             BoundFrom *bound)
{
    AstFrom subquery = {AST_FROM_QUERY, from->place, .query = from->query};
    return bind_from(binder, &subquery, with, NULL, bound) &&
           check_parts_are_apart(binder, from, bound);
}

bool bind_steps(Binder *binder, const AstFrom *from, const WithScope *with, BoundFrom *bound)
{
    /* A window reads each instant of its input, whatever period is around it. */
    int64_t refresh_period = binder->refresh_period;
    binder->refresh_period = from->window != NULL ? 0 : refresh_period;
    bool is_bound = is_bound_in_place(from->query) ? bind_in_place(binder, from->query, with, bound)
                                                   : bind_as_subquery(binder, from, with, bound);
    binder->refresh_period = refresh_period;
    if (is_bound && from->window != NULL && !bound->counts_in_arrival_order) {
        bound->origin = (Origin){.time = bound->origin.time};
    }
    return is_bound && scope_mark_keys(binder, &bound->scope, from->key_count);
}

/*
 * SELECT.
 *
 * All of its expressions are first bound to the columns of FROM, with a stand-in for each
 * aggregate, window function, table function and subquery. The plan then grows clause by clause:
 * WHERE, the groups, HAVING, the windows, the table functions, DISTINCT.
 */
#include "plan/bind/selection.h"

#include "plan/bind/steps.h"

static bool bind_source(Selection *selection, const WithScope *with)
{
    BoundFrom *from = &selection->from;
    if (!bind_from_where(selection->binder, selection->select, with, from,
                         &selection->stage.plan)) {
        return false;
    }
    *selection->bound = (BoundQuery){.is_stream = from->is_stream,
                                     .counts_in_arrival_order = from->counts_in_arrival_order,
                                     .origin = from->origin,
                                     .lineage = from->lineage};
    return true;
}

static bool add_slots(Selection *selection, Slots *slots, const Expr *const *exprs, size_t count,
                      Place place)
{
    for (size_t i = 0; i < count; i++) {
        Slot slot = {(const Expr **)&exprs[i], place};
        if (exprs[i] != NULL && !arena_append(selection->binder->planner->arena, &slots->items,
                                              &slots->count, &slot, sizeof slot)) {
            return false;
        }
    }
    return true;
}

static bool add_window_slots(Selection *selection, Slots *slots)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < selection->windows.count; i++) {
        const Window *window = &selection->windows.items[i];
        const Exprs lists[] = {window->partition, window->order_values, window->edges};
        for (size_t j = 0; is_done && j < sizeof lists / sizeof *lists; j++) {
            is_done = add_slots(selection, slots, lists[j].items, lists[j].count, selection->place);
        }
        for (size_t j = 0; is_done && j < window->columns.count; j++) {
            is_done = add_slots(selection, slots, &window->calls[j].aggregate.argument, 1,
                                selection->place);
        }
    }
    return is_done;
}

static bool add_expansion_slots(Selection *selection, Slots *slots)
{
    for (size_t i = 0; i < selection->expansions.count; i++) {
        const ExpandCall *call = &selection->expansions.items[i];
        if (!add_slots(selection, slots, call->arguments, call->argument_count, selection->place)) {
            return false;
        }
    }
    return true;
}

static bool add_output_slots(Selection *selection, Slots *slots)
{
    for (size_t i = 0; i < selection->bound->outputs.count; i++) {
        if (!add_slots(selection, slots, &selection->bound->outputs.items[i], 1,
                       selection->places[i])) {
            return false;
        }
    }
    return true;
}

/* Readies the expressions of one step to be computed on the stage. */
static bool settle_slots(Selection *selection, bool (*list)(Selection *, Slots *),
                         bool has_row_time)
{
    Binder *binder = selection->binder;
    Slots slots = {0};
    if (!list(selection, &slots)) {
        return false;
    }
    for (size_t i = 0; i < slots.count; i++) {
        const Expr **expr = slots.items[i].expr;
        /* Without FROM it may be put in the place of its use, which then decides about the clock.
         */
        *expr = selection->select->from == NULL ? *expr : settle_clock(binder, *expr, has_row_time);
        *expr = join_subqueries(binder, &selection->stage, *expr);
        if (*expr == NULL) {
            return error_locate(binder->planner->error, slots.items[i].place);
        }
    }
    return true;
}

static Place place_of_having(const Selection *selection)
{
    return selection->select->having != NULL ? selection->select->having->place : selection->place;
}

bool list_upper_slots(Selection *selection, Slots *slots)
{
    *slots = (Slots){0};
    return add_output_slots(selection, slots) && add_window_slots(selection, slots) &&
           add_expansion_slots(selection, slots) &&
           add_slots(selection, slots, &selection->having, 1, place_of_having(selection));
}

static bool group_if_needed(Selection *selection)
{
    Binder *binder = selection->binder;
    const AstSelect *select = selection->select;
    ExprContext context = selection->context;
    context.clause = "HAVING";
    context.windows = NULL;
    context.expansions = NULL;
    AstStepKind step = selection->step->kind;
    if (step != AST_NO_STEP && step != AST_STEP_AGGREGATE && selection->aggregates.count > 0) {
        error_at(binder->planner->error, selection->place, SQLSTATE_GROUPING_ERROR,
                 "in a pipe, only the step AGGREGATE takes an aggregate");
        return error_hint(binder->planner->error, "write |> AGGREGATE sum(v) AS total GROUP BY k");
    }
    if (select->having == NULL) {
        bool groups = select->group_by.count > 0 || select->set_count > 0 ||
                      selection->aggregates.count > 0 || step == AST_STEP_AGGREGATE;
        return groups ? apply_grouping(selection) : check_no_grouping_call(selection);
    }
    Exprs conjuncts = {0};
    selection->having = bind_condition(binder, &context, select->having);
    return selection->having != NULL && apply_grouping(selection) &&
           exprs_append_conjuncts(binder->planner, &conjuncts, selection->having) &&
           stage_filter(binder, &selection->stage, conjuncts, place_of_having(selection));
}

static bool list_from_columns(Selection *selection, Ids *columns)
{
    const Scope *scope = &selection->from.scope;
    for (size_t i = 0; i < scope->count; i++) {
        if (!scope->columns[i].is_hidden &&
            !ids_add_read(selection->binder->planner, columns, scope->columns[i].expr)) {
            return false;
        }
    }
    return true;
}

static bool only_grows(const Selection *selection)
{
    return selection->bound->is_stream && selection->stage.plan->properties.expiry == EXPIRY_NEVER;
}

static bool apply_any_windows(Selection *selection)
{
    Ids ties = {0};
    for (size_t i = 0; i < selection->windows.count; i++) {
        if (!prepend_keys(selection->binder, &selection->from.scope,
                          &selection->windows.items[i].partition)) {
            return false;
        }
    }
    return selection->windows.count == 0 ||
           (list_from_columns(selection, &ties) &&
            settle_slots(selection, add_window_slots, false) &&
            apply_windows(selection, selection->is_grouped ? selection->group_columns : ties));
}

bool apply_expansions(Selection *selection)
{
    Planner *planner = selection->binder->planner;
    Origin *origin = &selection->bound->origin;
    if (selection->expansions.count == 0) {
        return true;
    }
    if (!settle_slots(selection, add_expansion_slots, false)) {
        return false;
    }
    const Plan *input = selection->stage.plan;
    const Plan *plan = plan_expand(planner, input, selection->expansions);
    origin->position =
        plan == NULL ? NULL : planner_column(planner, plan->added.items[plan->added.count - 1]);
    origin->arrival = plan_is_unit(input) ? origin->position : NULL;
    selection->stage.plan = plan;
    selection->expansions = (Expansions){0};
    selection->bound->counts_in_arrival_order = false;
    return origin->position != NULL;
}

/* Rows that are only read are shown in the order of the view that they are from. */
static bool inherit_order(Selection *selection, const AstQuery *query)
{
    if (query->step.keeps_order && query->order_count == 0) {
        return keep_step_order(selection);
    }
    BoundQuery *bound = selection->bound;
    const ShownOrder *shown = &selection->from.shown_order;
    bool only_reads = query->order_count == 0 && query->limit == NULL && query->offset == NULL &&
                      !selection->is_grouped && !bound->is_stream &&
                      query->select.distinct_on.count == 0 && selection->binder->arguments == NULL;
    for (size_t i = 0; only_reads && i < shown->order.count; i++) {
        SortKey key = shown->order.keys[i];
        key.column = exprs_find(bound->outputs, shown->values.items[key.column]);
        if (key.column == NO_COLUMN) {
            break;
        }
        bound->order.keys = i == 0 ? NULL : bound->order.keys;
        if (!arena_append(selection->binder->planner->arena, &bound->order.keys,
                          &bound->order.count, &key, sizeof key)) {
            return false;
        }
    }
    return true;
}

static bool finish_outputs(Selection *selection, const WithScope *with)
{
    BoundQuery *bound = selection->bound;
    bool has_row_time = only_grows(selection) && with->enclosing == NULL;
    for (size_t i = 0; i < bound->outputs.count; i++) {
        has_row_time &= !expr_has_subquery(bound->outputs.items[i]);
    }
    if (!settle_slots(selection, add_output_slots, has_row_time)) {
        return false;
    }
    bound->plan = selection->stage.plan;
    bound->is_stream = only_grows(selection) && !exprs_read_clock(bound->outputs);
    bound->counts_in_arrival_order &= bound->is_stream;
    return true;
}

static bool bind_list(Selection *selection, const WithScope *with)
{
    selection->context = (ExprContext){&selection->from.scope,
                                       with,
                                       "SELECT",
                                       selection->from.origin,
                                       &selection->aggregates,
                                       &selection->windows,
                                       &selection->expansions,
                                       &selection->subqueries};
    if (selection->step->kind == AST_STEP_AGGREGATE) {
        selection->context.clause = "AGGREGATE";
        selection->context.windows = NULL;
    }
    return selection->step->kind == AST_NO_STEP ? bind_select_list(selection)
                                                : bind_step_list(selection);
}

bool bind_selection(Selection *selection, const AstQuery *query, const WithScope *with)
{
    Binder *binder = selection->binder;
    BoundQuery *bound = selection->bound;
    selection->select = &query->select;
    selection->step = &query->step;
    selection->place = query->place;
    Ids distinct_on;
    if (!bind_source(selection, with) || !bind_list(selection, with) ||
        !bind_order(selection, query) || !bind_distinct_on(selection, &distinct_on) ||
        !group_if_needed(selection) || !apply_any_windows(selection) ||
        !apply_expansions(selection) || !finish_outputs(selection, with) ||
        !inherit_order(selection, query)) {
        return false;
    }
    if (!query->select.is_distinct) {
        return distinct_on.count == 0 || apply_distinct_on(binder, distinct_on, bound);
    }
    bound->counts_in_arrival_order = false;
    const Plan *rows = bound_query_project(binder, bound, bound->visible_count);
    return bound_query_take_plan(binder, bound, plan_distinct(binder->planner, rows));
}

bool bind_select(Binder *binder, const AstQuery *query, const WithScope *with, BoundQuery *bound)
{
    Selection selection = {binder, .bound = bound};
    if (!bind_selection(&selection, query, with)) {
        return false;
    }
    if (query->step.kind == AST_NO_STEP || bound->visible_count > 0) {
        return true;
    }
    Error *error = binder->planner->error;
    error_at(error, query->place, SQLSTATE_SYNTAX_ERROR, "this step leaves no columns");
    return error_hint(error, "keep one, or add one: |> SELECT _time");
}

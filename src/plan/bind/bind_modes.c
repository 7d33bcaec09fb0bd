/*
 * Buza's modes: what a change to a table does to a running query.
 *
 *   RETROACTIVE        the plain join
 *   ACTUAL             an as-of join; see bind_actual.c
 *   ORIGINAL           a watch, which the engine keeps
 *   no mode, by column   a join with the first row that each key had
 */
#include "plan/bind/models.h"

bool defer_as_actual(Binder *binder, Actual actual, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    actual.plan = bound->plan;
    planner->needs_loads |= !actual.is_events;
    for (size_t i = 0; i < bound->scope.count; i++) {
        bound->scope.columns[i].table_key = (Ids){0};
    }
    bound->plan = plan_unit(planner);
    bound->origin = actual.is_events ? bound->origin : (Origin){0};
    bound->shown_order = (ShownOrder){0};
    return bound->plan != NULL && arena_append(planner->arena, &bound->actuals.items,
                                               &bound->actuals.count, &actual, sizeof actual);
}

static bool refuse_mode(Error *error, Place place, const char *cause, const char *cure)
{
    error_at(error, place, SQLSTATE_WRONG_OBJECT_TYPE, "%s", cause);
    return error_hint(error, "%s", cure);
}

static bool add_watch(Planner *planner, const Plan *scan, Ids fields, AstMode mode)
{
    Watch watch = {scan->input, fields, mode == AST_ORIGINAL_RESTART};
    planner->needs_loads = true;
    return arena_append(planner->arena, &planner->watches, &planner->watch_count, &watch,
                        sizeof watch);
}

/* A table with modes by column, while it is bound. */
typedef struct Columns {
    Binder *binder;
    const Plan *scan;
    const InputSchema *table;
    Scope *scope;   /* has a column for each of the scan's */
    AstMode *modes; /* likewise */
} Columns;

static bool note_column_mode(const Columns *columns, AstColumnMode given)
{
    Error *error = columns->binder->planner->error;
    const ScopeColumn *found;
    if (!scope_find(columns->binder, columns->scope, NULL, given.column, &found)) {
        return false;
    }
    if (found == NULL) {
        error_at(error, given.column.place, SQLSTATE_UNDEFINED_COLUMN,
                 "\"%s\" has no column \"%s\" to give a mode", columns->table->name,
                 given.column.text);
        return error_hint(error, "list the table's own columns, as in t((price) ACTUAL)");
    }
    AstMode *mode = &columns->modes[found - columns->scope->columns];
    if (*mode != AST_NO_MODE) {
        error_at(error, given.column.place, SQLSTATE_DUPLICATE_COLUMN,
                 "column \"%s\" is given a mode twice", given.column.text);
        return error_hint(error, "keep one");
    }
    *mode = given.mode;
    return true;
}

static bool is_key(const Columns *columns, size_t position)
{
    Ids key = {columns->table->key, columns->table->key_count};
    return ids_find(key, columns->scan->fields.items[position]) != NO_COLUMN;
}

static bool has_mode(const Columns *columns, AstMode mode, bool counts_key)
{
    for (size_t i = 0; i < columns->scope->count; i++) {
        if (columns->modes[i] == mode && (counts_key || !is_key(columns, i))) {
            return true;
        }
    }
    return false;
}

static bool watch_columns(const Columns *columns, AstMode mode)
{
    Planner *planner = columns->binder->planner;
    Ids fields = {0};
    for (size_t i = 0; i < columns->scope->count; i++) {
        if ((columns->modes[i] == mode || is_key(columns, i)) &&
            !ids_append(planner, &fields, columns->scan->fields.items[i])) {
            return false;
        }
    }
    return !has_mode(columns, mode, true) || add_watch(planner, columns->scan, fields, mode);
}

/* Makes the scope read the columns of that mode from each key's first row, or its latest. */
static bool recall_columns(const Columns *columns, AstMode mode, Actual *recalled)
{
    Planner *planner = columns->binder->planner;
    BoundFrom again = {0};
    if (!bind_input(columns->binder, columns->table, &again)) {
        return false;
    }
    Plan recall = {.kind = PLAN_RECALL,
                   .inputs = {again.plan},
                   .columns = again.plan->columns,
                   .recalls_first = mode == AST_NO_MODE,
                   .counts_epochs = changes_by_epoch(planner, again.plan)};
    bool is_done = true;
    for (size_t i = 0; is_done && i < columns->scope->count; i++) {
        const Expr **shown = &columns->scope->columns[i].expr;
        const Expr *copy = again.scope.columns[i].expr;
        if (is_key(columns, i)) {
            is_done = exprs_append(planner, &recall.keys[0], copy) &&
                      exprs_append(planner, &recalled->key_conditions,
                                   expr_binary(planner_builder(planner), "=", *shown, copy));
        } else if (columns->modes[i] == mode) {
            is_done = exprs_append(planner, &recalled->as_settled, *shown) &&
                      ids_append(planner, &recalled->followed, copy->column);
            *shown = copy;
        }
    }
    recalled->latest = is_done ? plan_make(planner, recall) : NULL;
    return recalled->latest != NULL;
}

static bool fix_unlisted_columns(const Columns *columns, BoundFrom *bound)
{
    Planner *planner = columns->binder->planner;
    Actual first = {0};
    if (!has_mode(columns, AST_NO_MODE, false)) {
        return true;
    }
    planner->needs_loads = true;
    bound->plan =
        recall_columns(columns, AST_NO_MODE, &first)
            ? plan_join(planner, JOIN_LEFT, bound->plan, first.latest, first.key_conditions)
            : NULL;
    return bound->plan != NULL;
}

static bool apply_column_modes(Binder *binder, const AstModes *modes, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    const Plan *scan = bound->plan;
    if (scan->kind != PLAN_SCAN || planner->inputs[scan->input]->key_count == 0) {
        return refuse_mode(planner->error, modes->place,
                           "modes by column need a table with a primary key, to follow its rows by",
                           "declare a PRIMARY KEY, or give the whole of it one mode");
    }
    Columns columns = {binder, scan, planner->inputs[scan->input], &bound->scope,
                       arena_allocate_zeroed(planner->arena, bound->scope.count, sizeof(AstMode))};
    bool is_done = columns.modes != NULL;
    for (size_t i = 0; is_done && i < modes->column_count; i++) {
        is_done = note_column_mode(&columns, modes->columns[i]);
    }
    if (!is_done || !watch_columns(&columns, AST_ORIGINAL) ||
        !watch_columns(&columns, AST_ORIGINAL_RESTART) || !fix_unlisted_columns(&columns, bound)) {
        return false;
    }
    Actual actual = {.place = modes->place,
                     .restarts = has_mode(&columns, AST_ORIGINAL_RESTART, true)};
    return !has_mode(&columns, AST_ACTUAL, true) ||
           ((!has_mode(&columns, AST_RETROACTIVE, false) ||
             recall_columns(&columns, AST_RETROACTIVE, &actual)) &&
            defer_as_actual(binder, actual, bound));
}

/* AS OF now() is plain ACTUAL. */
static bool apply_actual(Binder *binder, const AstModes *modes, const ExprContext *left,
                         BoundFrom *bound)
{
    Actual actual = {.place = modes->place};
    if (modes->as_of != NULL) {
        actual.as_of = bind_expr(binder, left, modes->as_of);
        if (actual.as_of == NULL) {
            return false;
        }
        bool is_now = modes->as_of->kind == AST_CALL && strcmp(modes->as_of->text, "now") == 0;
        actual.as_of = is_now || actual.as_of->kind == EXPR_NOW ? NULL : actual.as_of;
    }
    return defer_as_actual(binder, actual, bound);
}

bool apply_modes(Binder *binder, const AstModes *modes, const ExprContext *left, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    if (bound->is_stream) {
        return refuse_mode(planner->error, modes->place,
                           "a mode says what a change to a table does, but this is a stream",
                           "leave the mode out; ASOF JOIN takes the latest row of a stream");
    }
    if (!ids_append_all(planner, &planner->inputs_with_mode, bound->lineage.inputs)) {
        return false;
    }
    if (modes->column_count > 0) {
        return apply_column_modes(binder, modes, bound);
    }
    if (modes->mode == AST_ACTUAL || modes->mode == AST_RETROACTIVE) {
        return modes->mode == AST_RETROACTIVE || apply_actual(binder, modes, left, bound);
    }
    if (bound->plan->kind != PLAN_SCAN) {
        return refuse_mode(planner->error, modes->place,
                           "ORIGINAL watches a table or a materialized view, and this is neither",
                           "put the mode on the tables inside it, or make it a materialized view");
    }
    return add_watch(planner, bound->plan, bound->plan->fields, modes->mode);
}

static bool closes_windows(const Plan *plan)
{
    while (plan->kind == PLAN_PROJECT || plan->kind == PLAN_FILTER) {
        plan = plan->inputs[0];
    }
    return plan->kind == PLAN_TIMER;
}

/* A stream that is not made from one relation cannot be taken back, so all of it starts afresh. */
static const Plan *keep_under_stream(Planner *planner, const Plan *plan)
{
    const Plan *input = plan->inputs[0];
    if (plan->kind == PLAN_PROJECT || plan->kind == PLAN_FILTER || plan->kind == PLAN_AGGREGATE) {
        return plan_over(planner, plan, keep_under_stream(planner, input), NULL);
    }
    if ((plan->kind != PLAN_ISTREAM && plan->kind != PLAN_DSTREAM) ||
        closes_windows(input->inputs[0]) || planner->first_stamp != TIME_NEVER) {
        return plan;
    }
    const Plan *kept =
        plan_make(planner, (Plan){.kind = PLAN_RESTART, .inputs = {input->inputs[0]}});
    return plan_over(planner, plan, plan_over(planner, input, kept, NULL), NULL);
}

const Plan *place_restart(Planner *planner, const Plan *plan, bool is_stream)
{
    bool restarts = false;
    for (size_t i = 0; i < planner->watch_count; i++) {
        restarts |= planner->watches[i].restarts;
    }
    if (plan == NULL || !restarts) {
        return plan;
    }
    return is_stream ? keep_under_stream(planner, plan)
                     : plan_make(planner, (Plan){.kind = PLAN_RESTART, .inputs = {plan}});
}

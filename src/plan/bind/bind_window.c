/*
 * Bracket windows.
 *
 *   [RANGE d]                    Lifetime
 *   [RANGE d SLIDE p]            Net with a period, over that
 *   [PARTITION BY k ROWS n ...]  Rank
 */
#include "plan/bind/models.h"
#include "plan/bind/steps.h"

static bool report_window_on_relation(Error *error, const AstFrom *from)
{
    if (from->kind == AST_FROM_STEPS) {
        error_at(error, from->window->place, SQLSTATE_WINDOWING_ERROR,
                 "a window needs a stream, but the steps before it give a relation");
        return error_hint(error, "put |> ISTREAM before it, for the stream of their new rows");
    }
    if (from->kind != AST_FROM_NAME && from->kind != AST_FROM_FILE) {
        error_at(error, from->window->place, SQLSTATE_WINDOWING_ERROR,
                 "a window needs a stream, but this subquery is a relation");
        return error_hint(error, "ISTREAM(...) around it is the stream of its new rows");
    }
    error_at(error, from->window->place, SQLSTATE_WINDOWING_ERROR,
             "a window needs a stream, but \"%s\" is a relation", from->name.text);
    return error_hint(error, "ISTREAM(SELECT * FROM %s) is the stream of its new rows",
                      from->name.text);
}

/* All the plan's columns, but those that * stands for first. */
static bool list_values(Planner *planner, const BoundFrom *bound, Ids *columns)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < bound->scope.count; i++) {
        const ScopeColumn *column = &bound->scope.columns[i];
        is_done = !scope_column_is_shown(column) || ids_add_read(planner, columns, column->expr);
    }
    for (size_t i = 0; is_done && i < bound->plan->columns.count; i++) {
        is_done = ids_add(planner, columns, bound->plan->columns.items[i]);
    }
    return is_done;
}

/* Any row of an instant may be the first by value, so the sort waits for the close. */
bool prepare_for_window(Binder *binder, const AstFrom *from, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    if (!bound->is_stream) {
        return report_window_on_relation(planner->error, from);
    }
    if (!from->window->has_rows) {
        return true;
    }
    if (bound->counts_in_arrival_order) {
        bound->plan = plan_with_final_order(planner, bound->plan);
        return bound->plan != NULL;
    }
    Plan sort = {.kind = PLAN_NET, .inputs = {bound->plan}, .waits_for_close = true};
    Ids columns = {0};
    if (!list_values(planner, bound, &columns) ||
        !sort_order_by_values(planner, (SortOrder){0}, columns, &sort.order)) {
        return false;
    }
    bound->plan = plan_make(planner, sort);
    return bound->plan != NULL;
}

/* 0 for a range without a limit. */
static bool find_lifetime(Planner *planner, const AstWindow *window, int64_t *ticks)
{
    *ticks = 0;
    if (window->range.kind <= AST_DURATION_UNBOUNDED) {
        return true;
    }
    if (!duration_in_ticks(window->range, planner->clock, ticks, planner->error)) {
        return false;
    }
    *ticks += window->is_inclusive || *ticks == 0;
    return true;
}

static bool apply_slide(Binder *binder, AstDuration slide, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    Plan coarsen = {.kind = PLAN_NET, .inputs = {bound->plan}, .waits_for_close = true};
    if (!duration_in_ticks(slide, planner->clock, &coarsen.period, planner->error)) {
        return false;
    }
    bound->plan = plan_make(planner, coarsen);
    return arena_append(planner->arena, &bound->lineage.periods, &bound->lineage.period_count,
                        &coarsen.period, sizeof coarsen.period);
}

static bool bind_partition(Binder *binder, const AstWindow *window, const Scope *scope, Exprs *keys)
{
    ExprContext context = {.scope = scope, .clause = "PARTITION BY"};
    Exprs values;
    /* The window is the same in every pass of a loop, so the loop's variable hides nothing. */
    struct BoundLoop *loop = binder->loop;
    binder->loop = NULL;
    bool is_bound = bind_exprs(binder, &context, window->partition, &values);
    binder->loop = loop;
    if (!is_bound || !prepend_keys(binder, scope, &values)) {
        return false;
    }
    for (size_t i = 0; i < values.count; i++) {
        const Expr *key = values.items[i];
        if (key->reads_clock) {
            return error_at(binder->planner->error, window->place, SQLSTATE_NOT_SUPPORTED,
                            "now() is not allowed in a window's PARTITION BY");
        }
        if (!exprs_append(binder->planner, keys,
                          expr_as_key(planner_builder(binder->planner), key))) {
            return false;
        }
    }
    return true;
}

bool apply_window(Binder *binder, const AstWindow *window, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    Plan node = {.inputs = {bound->plan}};
    if (!find_lifetime(planner, window, &node.ticks) ||
        !bind_partition(binder, window, &bound->scope, &node.keys[0])) {
        return false;
    }
    if (window->has_rows) {
        node.kind = PLAN_RANK;
        node.columns = bound->plan->columns;
        node.rows = window->rows;
        node.slide = window->row_slide;
        bound->plan = plan_make(planner, node);
    } else if (node.ticks > 0) {
        bound->plan = plan_make(
            planner, (Plan){.kind = PLAN_LIFETIME, .inputs = {bound->plan}, .ticks = node.ticks});
    }
    bool has_slide = window->slide.kind != AST_DURATION_ABSENT;
    if (has_slide && !apply_slide(binder, window->slide, bound)) {
        return false;
    }
    bound->is_stream = !window->has_rows && node.ticks == 0 && !has_slide;
    bound->counts_in_arrival_order &= bound->is_stream;
    bound->session = (Session){0};

    return bound->plan != NULL;
}

/* What depends on instants: the operators from relations to streams, and REFRESH EVERY. */
#include "plan/bind/models.h"

/* A row without columns for each row of the base streams. With no stream, it has no rows. */
static const Plan *plan_pulses(Planner *planner, Ids inputs)
{
    const Plan *pulses = NULL;
    for (size_t i = 0; i < inputs.count; i++) {
        if (planner->inputs[inputs.items[i]]->is_table) {
            continue;
        }
        const Plan *scan = plan_make(planner, (Plan){.kind = PLAN_SCAN, .input = inputs.items[i]});
        pulses = pulses == NULL
                     ? scan
                     : plan_make(planner, (Plan){.kind = PLAN_UNION, .inputs = {pulses, scan}});
        if (pulses == NULL) {
            return NULL;
        }
    }
    return pulses != NULL ? pulses : plan_make(planner, (Plan){.kind = PLAN_VALUES});
}

static bool choose_rstream_instants(Planner *planner, const Lineage *lineage, Plan *node)
{
    static const int64_t every_tick = 1;
    node->instants = (RstreamSpec){lineage->periods, lineage->period_count};
    if (lineage->period_count == 0 && planner->clock == TIME_INTEGER) {
        node->instants = (RstreamSpec){&every_tick, 1};
    }
    if (node->instants.period_count == 0 && lineage->materialized != NULL) {
        error_set(
            planner->error, SQLSTATE_NOT_SUPPORTED,
            "RSTREAM would emit at the instants of \"%s\", which has none of its own in a host",
            lineage->materialized->name);
        return error_hint(planner->error, "give the query a period, or make that a plain VIEW");
    }
    node->inputs[1] =
        plan_pulses(planner, node->instants.period_count > 0 ? (Ids){0} : lineage->inputs);
    return true;
}

/* Its own first instant comes from those of its inputs that are on the query's kind of time. */
static const Plan *plan_closed_changes(Binder *binder, const BoundQuery *bound)
{
    Planner *planner = binder->planner;
    Plan net = {.kind = PLAN_NET,
                .inputs = {bound_query_project(binder, bound, bound->visible_count)},
                .waits_for_close = true};
    for (size_t i = 0; i < bound->lineage.inputs.count; i++) {
        size_t input = bound->lineage.inputs.items[i];
        bool is_on_system_time = planner->inputs[input]->time_kind == TIME_SYSTEM;
        if (is_on_system_time == (planner->clock == TIME_SYSTEM) &&
            !ids_append(planner, &net.own_inputs, input)) {
            return NULL;
        }
    }
    return plan_make(planner, net);
}

const Plan *plan_insertions(Planner *planner, const Plan *relation, SortOrder order)
{
    Plan net = {.kind = PLAN_NET, .inputs = {relation}, .order = order, .waits_for_close = true};
    return plan_make(planner, (Plan){.kind = PLAN_ISTREAM, .inputs = {plan_make(planner, net)}});
}

static bool check_stream_order(Binder *binder, const AstQuery *query, BoundQuery *bound)
{
    Error *error = binder->planner->error;
    if (bound->outputs.count == bound->visible_count) {
        return true;
    }
    if (bound->is_limited) {
        bound->order = (SortOrder){0};
        return true;
    }
    error_at(error, query->left->order_count > 0 ? query->left->order[0].expr->place : query->place,
             SQLSTATE_INVALID_COLUMN_REFERENCE,
             "the rows of a stream can only be ordered by what is selected");
    return error_hint(error, "add it to the select list");
}

static bool make_stream(Binder *binder, const AstQuery *query, BoundQuery *bound)
{
    Planner *planner = binder->planner;
    if (!check_stream_order(binder, query, bound)) {
        return false;
    }
    Plan node = {.kind = query->kind == AST_DSTREAM ? PLAN_DSTREAM : PLAN_ISTREAM,
                 .inputs = {plan_closed_changes(binder, bound)}};
    if (query->kind == AST_RSTREAM) {
        node.kind = PLAN_RSTREAM;
        if (!choose_rstream_instants(planner, &bound->lineage, &node)) {
            return false;
        }
    }
    bound->is_stream = true;
    const Plan *stream = plan_make(planner, node);
    return bound_query_take_plan(binder, bound,
                                 query->kind == AST_EVER ? plan_distinct(planner, stream) : stream);
}

/* The outputs are computed first, so that a change in a column that is not selected costs nothing.
 */
static bool refresh(Binder *binder, int64_t period, BoundQuery *bound)
{
    Planner *planner = binder->planner;
    Plan coarsen = {.kind = PLAN_NET,
                    .inputs = {bound_query_project(binder, bound, bound->outputs.count)},
                    .period = period,
                    .waits_for_close = true};
    bound->is_stream = false;
    return bound_query_take_plan(binder, bound, plan_make(planner, coarsen)) &&
           lineage_add(binder, &bound->lineage, &(Lineage){.periods = &period, .period_count = 1});
}

/* The rows are let through when their windows end, and ISTREAM then gives each once. */
static bool close_windows(Binder *binder, const AstQuery *query, BoundQuery *bound)
{
    Planner *planner = binder->planner;
    ExprBuilder builder = binder_builder(binder);
    const Expr *end;
    int64_t grain = 0;
    if (!find_window_end(binder, bound->plan, &end, &grain)) {
        return false;
    }
    if (end == NULL) {
        error_at(planner->error, query->place, SQLSTATE_WINDOWING_ERROR,
                 "EMIT ON WINDOW CLOSE needs each row to belong to one window on the time column");
        return error_hint(planner->error,
                          "read from TUMBLE, HOP or SESSION on the column of TIME BY, or on _time, "
                          "and keep window_end in GROUP BY and in any subquery");
    }
    const Expr *now = bind_clock(binder);
    Plan timer = {.kind = binder->now == NULL ? PLAN_TIMER : PLAN_FILTER,
                  .inputs = {bound->plan},
                  .timer_mode = TIMER_CLOSE,
                  .period = binder->now == NULL ? grain : 0};
    bound->plan = exprs_append(planner, &timer.exprs, expr_binary(builder, ">=", now, end))
                      ? plan_make(planner, timer)
                      : NULL;
    return bound->plan != NULL;
}

bool bind_timed_query(Binder *binder, const AstQuery *query, const WithScope *with,
                      BoundQuery *bound)
{
    Planner *planner = binder->planner;
    int64_t period = 0;
    if (query->kind == AST_LOOP) {
        return bind_loop(binder, query, with, bound);
    }
    if (query->kind == AST_REFRESH &&
        !duration_in_ticks(query->period, planner->clock, &period, planner->error)) {
        return false;
    }
    int64_t outer_period = binder->refresh_period;
    bool closed_windows = binder->closes_windows;
    binder->refresh_period = period;
    binder->closes_windows |= query->kind == AST_EMIT_ON_CLOSE;
    bool is_bound = bind_query(binder, query->left, with, bound);
    binder->closes_windows = closed_windows;
    binder->refresh_period = outer_period;
    bound->counts_in_arrival_order = false;
    if (!is_bound || query->kind == AST_REFRESH) {
        return is_bound && refresh(binder, period, bound);
    }
    return (query->kind != AST_EMIT_ON_CLOSE || close_windows(binder, query, bound)) &&
           make_stream(binder, query, bound);
}

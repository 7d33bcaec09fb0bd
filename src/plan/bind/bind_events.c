/*
 * Interval events, after dQUOB: the latest row of each key, until it ends.
 *
 *   e  =  e [PARTITION BY per ROWS 1]  WHERE until IS NULL OR now() < until
 */
#include "expr/unix_time.h"
#include "plan/bind/models.h"

static const Expr *field_of(Planner *planner, const Plan *scan, size_t field)
{
    return planner_column(planner, scan->columns.items[ids_find(scan->fields, field)]);
}

/* An end is read as the time column is. One that is past the range of times never comes. */
static const Expr *time_of_end(Planner *planner, const InputSchema *input, const Expr *end)
{
    ExprBuilder builder = planner_builder(planner);
    Type type = time_kind_type(planner->clock);
    if (end == NULL || input->time_unit_ns == 0 || !type_is_numeric(end->type)) {
        return expr_cast(builder, end, type, CAST_ASSIGNMENT);
    }
    return expr_unix_time(builder, end, input->time_unit_ns, type);
}

static const Plan *drop_ended(Binder *binder, const Plan *rank, const Expr *end)
{
    Planner *planner = binder->planner;
    ExprBuilder builder = planner_builder(planner);
    const Expr *cases[] = {expr_is_null(builder, end),
                           expr_binary(builder, "<", bind_clock(binder), end)};
    Exprs is_valid = {0};
    return exprs_append(planner, &is_valid, expr_connect(builder, EXPR_OR, cases, 2))
               ? plan_filter(planner, rank, is_valid)
               : NULL;
}

bool apply_interval_events(Binder *binder, const Plan *scan, const AstFrom *from, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    const InputSchema *input = planner->inputs[scan->input];
    const IntervalEvents *events = input->events;
    Plan rank = {.kind = PLAN_RANK, .rows = 1, .slide = 1, .holds_events = true};
    for (size_t i = 0; i < events->per_count; i++) {
        const Expr *key = field_of(planner, scan, events->per[i]);
        if (!exprs_append(planner, &rank.keys[0], expr_as_key(planner_builder(planner), key))) {
            return false;
        }
    }
    Extension ending = {.input = bound->plan};
    bool has_ends = events->until != NO_COLUMN;
    if (has_ends &&
        !extension_add(planner, &ending,
                       time_of_end(planner, input, field_of(planner, scan, events->until)), "until",
                       &rank.retention.column)) {
        return error_locate(planner->error, from->place);
    }
    rank.retention.ticks_per_unit = has_ends ? time_kind_ticks_per_unit(planner->clock) : 0;
    rank.inputs[0] = extension_finish(planner, &ending);
    if (rank.inputs[0] == NULL) {
        return false;
    }
    rank.columns = rank.inputs[0]->columns;
    bound->plan = plan_make(planner, rank);
    if (has_ends) {
        bound->plan =
            drop_ended(binder, bound->plan, planner_column(planner, rank.retention.column));
    }
    bound->is_stream = false;
    bound->counts_in_arrival_order = false;
    return bound->plan != NULL &&
           (from->modes != NULL ||
            defer_as_actual(binder, (Actual){.place = from->place, .is_events = true}, bound));
}

/*
 * A query within a query.
 *
 * Each has a clock of its own. That matters where, inside a query on event time, a part reads only
 * system time and has a window of time or a to-stream operator. Such a part is planned apart, and
 * the outer query reads it as it would an input on system time. Any other is bound in place.
 */
#include "plan/planner.h"

static bool is_system_stream(const InputSchema *input)
{
    return input->time_kind == TIME_SYSTEM && !input->is_table;
}

static bool may_meet_clocks(const Planner *planner)
{
    for (size_t i = 0; planner->clock != TIME_SYSTEM && i < planner->input_count; i++) {
        if (is_system_stream(planner->inputs[i])) {
            return true;
        }
    }
    return false;
}

static bool keeps_system_time(const Survey *survey)
{
    bool has_stream = false;
    bool depends_on_instants = survey->makes_streams || survey->reads_clock || survey->needs_time;
    for (size_t i = 0; i < survey->input_count; i++) {
        if (survey->inputs[i].input->time_kind != TIME_SYSTEM) {
            return false;
        }
        has_stream |= is_system_stream(survey->inputs[i].input);
        depends_on_instants |= survey->inputs[i].is_under_time_window;
    }
    return has_stream && depends_on_instants;
}

static InputSchema *describe_output(Planner *planner, QueryPlan *feeder)
{
    size_t count = feeder->bound.visible_count;
    Column *columns = arena_allocate(planner->arena, count * sizeof *columns);
    for (size_t i = 0; columns != NULL && i < count; i++) {
        columns[i] = (Column){.name = feeder->bound.names[i],
                              .type = feeder->planner.column_types[feeder->root->columns.items[i]]};
    }
    InputSchema schema = {
        .name = "a subquery on system time",
        .is_table = !feeder->bound.is_stream,
        .columns = columns,
        .column_count = count,
        .time_column = NO_COLUMN,
        .is_derived = true,
        .counts_in_arrival_order = true,
        .feeder = feeder,
    };
    return columns == NULL ? NULL : arena_copy(planner->arena, &schema, sizeof schema);
}

static bool bind_apart(Binder *binder, const AstQuery *query, const WithScope *outer,
                       const Survey *survey, BoundQuery *bound)
{
    Planner *planner = binder->planner;
    QueryPlan *feeder = arena_allocate(planner->arena, sizeof *feeder);
    Value now = value_of_integer(binder->wall_clock_ns / time_kind_ticks_per_unit(TIME_SYSTEM));
    PlanRequest request = {
        .catalog = binder->catalog,
        .survey = survey,
        .parameters = binder->parameters,
        .disabled_rules = planner->disabled_rules,
        .now = binder->now == NULL ? NULL : &now,
    };
    if (feeder == NULL || !plan_begin(feeder, &request, planner->arena, planner->error)) {
        return false;
    }
    feeder->binder.beyond = outer->enclosing;
    if (!bind_query(&feeder->binder, query, outer, &feeder->bound) ||
        !plan_finish(feeder, DELIVER_CHANGES)) {
        return false;
    }
    InputSchema *input = describe_output(planner, feeder);
    BoundFrom scan = {0};
    if (input == NULL ||
        !arena_append(planner->arena, &planner->inputs, &planner->input_count, &input,
                      sizeof(InputSchema *)) ||
        !bind_input(binder, input, &scan)) {
        return false;
    }
    *bound = feeder->bound;
    bound->order = (SortOrder){0};
    bound->origin = (Origin){0};
    bound->lineage = scan.lineage;
    Ids columns = {scan.plan->columns.items, bound->visible_count};
    return bound_query_take_plan(binder, bound, plan_pick(planner, scan.plan, columns));
}

bool bind_part(Binder *binder, const AstQuery *query, const WithScope *outer, BoundQuery *bound)
{
    Planner *planner = binder->planner;
    Survey survey = {0};
    if (may_meet_clocks(planner) &&
        !survey_part(binder->catalog, query, outer, planner->arena, &survey, planner->error)) {
        return false;
    }
    return keeps_system_time(&survey) ? bind_apart(binder, query, outer, &survey, bound)
                                      : bind_query(binder, query, outer, bound);
}

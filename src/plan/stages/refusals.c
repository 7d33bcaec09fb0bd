/*
 * What a host cannot run exactly. It replays its sources after a failure, and logs nothing else:
 * neither the wall clock, nor a random number, nor which of two tasks was the faster.
 */
#include "plan/stages/stager.h"

static bool refuse(const Planner *planner, const char *subject, const char *name, const char *cause)
{
    return error_set(planner->error, SQLSTATE_NOT_SUPPORTED, "%s \"%s\" %s", subject, name, cause);
}

static bool refuse_order(const Planner *planner, const InputSchema *input)
{
    refuse(planner, "the answer depends on the order in which the rows of", input->name,
           "arrive, and they come in partitions");
    error_detail(planner->error, "[ROWS n], _seq, samples, interval events, and the ties of LIMIT, "
                                 "row_number, lag, last and ASOF all go by that order");
    return error_hint(planner->error, "give that input from a single task; for a top, it is enough "
                                      "to order by all the columns that are used");
}

const Plan *refuse_order_of_partitions(const Stager *stager, const Plan *plan)
{
    refuse_order(stager->planner, stager->planner->inputs[scan_under(plan)->input]);
    return NULL;
}

static bool check_columns(const Planner *planner, const InputSchema *input)
{
    for (size_t i = 0; i < input->column_count; i++) {
        const Expr *computed = input->columns[i].computed;
        if (computed != NULL &&
            (computed->reads_time || computed->reads_clock || computed->is_volatile)) {
            refuse(planner, "column", input->columns[i].name,
                   "would have other values when a host replays its rows");
            return error_hint(planner->error, "compute it before the rows reach Weir");
        }
    }
    return true;
}

static bool check_input(const Planner *planner, const InputSchema *input, Supply supply)
{
    bool is_system_stream = input->time_kind == TIME_SYSTEM && !input->is_table;
    if (input->feeder != NULL ||
        (is_system_stream && (supply.is_fed || planner->clock != TIME_SYSTEM))) {
        refuse(planner, "the rows of", input->name,
               "take their times from their arrival, which a host cannot repeat");
        return error_hint(planner->error, "give each stream a TIME BY");
    }
    if (supply.is_partitioned && input->is_table) {
        refuse(planner, "the changes of table", input->name,
               "must come in one order, and they come in partitions");
        return error_hint(planner->error, "give that input from a single task");
    }
    if (supply.is_partitioned && input->time_column == input->column_count) {
        return refuse_order(planner, input);
    }
    return check_columns(planner, input);
}

bool check_is_repeatable(const Expr *expr, Error *error)
{
    if (expr == NULL || !expr->is_volatile) {
        return true;
    }
    error_set(error, SQLSTATE_NOT_SUPPORTED,
              "a volatile function would give other values when a host replays its rows");
    return error_hint(error, "compute it before the rows reach Weir, or from their columns");
}

bool check_plan_is_repeatable(const Plan *plan, Error *error)
{
    bool is_fine = check_is_repeatable(plan_find_volatile(plan), error);
    for (size_t side = 0; is_fine && side < plan_input_count(plan->kind); side++) {
        is_fine = check_plan_is_repeatable(plan->inputs[side], error);
    }
    return is_fine;
}

static bool check_arrivals(const Planner *planner, const Plan *plan, const Supply *supplies)
{
    if (plan->kind == PLAN_SCAN && supplies[plan->input].is_partitioned) {
        const InputSchema *input = planner->inputs[plan->input];
        return ids_find(plan->fields, input->column_count) == NO_COLUMN ||
               refuse_order(planner, input);
    }
    bool is_fine = true;
    for (size_t side = 0; is_fine && side < plan_input_count(plan->kind); side++) {
        is_fine = check_arrivals(planner, plan->inputs[side], supplies);
    }
    return is_fine;
}

static bool check_watches(const Planner *planner, const Supply *supplies)
{
    for (size_t i = 0; i < planner->watch_count; i++) {
        size_t input = planner->watches[i].input;
        if (!supplies[input].is_loaded_first) {
            refuse(planner, "a change to the ORIGINAL table", planner->inputs[input]->name,
                   "would have to stop all tasks at one instant");
            return error_hint(planner->error, "read it as ACTUAL or RETROACTIVE");
        }
    }
    return true;
}

/* At the end of input a view runs on to its boundaries, and its reader from there to the next. */
static bool check_last_instant(const Planner *planner, const Lineage *lineage)
{
    int64_t longest = 0;
    for (size_t i = 0; i < lineage->period_count; i++) {
        longest = time_max(longest, lineage->periods[i]);
    }
    for (size_t i = 0; lineage->materialized != NULL && i < lineage->period_count; i++) {
        if (longest % lineage->periods[i] != 0) {
            refuse(planner, "periods that do not divide each other would make",
                   lineage->materialized->name, "end at another instant in a host");
            return error_hint(planner->error, "set until, or make that a plain VIEW");
        }
    }
    return true;
}

bool check_can_be_hosted(const QueryPlan *plan, const StageRequest *request)
{
    const Planner *planner = &plan->planner;
    const Survey *survey = &plan->survey;
    Error *error = planner->error;
    if (planner->input_count == 0) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "a hosted query must read a stream or a table");
        return error_hint(error, "its clock comes from its inputs");
    }
    if (planner->clock == TIME_SYSTEM && (survey->needs_time || survey->reads_clock ||
                                          survey->has_tick || planner->first_stamp != TIME_NEVER)) {
        error_set(error, SQLSTATE_NOT_SUPPORTED,
                  "this query goes by the wall clock, which a host cannot repeat");
        return error_hint(error, "give its inputs a TIME BY");
    }
    if (plan->root->size > MAX_STAGED_OPERATORS) {
        error_set(error, SQLSTATE_TOO_COMPLEX, "a hosted query has at most %d operators",
                  MAX_STAGED_OPERATORS);
        return error_hint(error, "split it into several queries");
    }
    for (size_t i = 0; i < planner->input_count; i++) {
        if (!check_input(planner, planner->inputs[i], request->supplies[i])) {
            return false;
        }
    }
    return (request->has_until || check_last_instant(planner, &plan->bound.lineage)) &&
           check_watches(planner, request->supplies) &&
           check_plan_is_repeatable(plan->root, error) &&
           check_arrivals(planner, plan->root, request->supplies);
}

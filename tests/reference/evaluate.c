#include "evaluate.h"

#include "loop.h"
#include "run.h"
#include "scratch.h"

/* ---- The span of the query ---- */

static int64_t last_arrival(const Evaluation *evaluation)
{
    int64_t last = INT64_MIN;
    for (size_t id = 0; id < evaluation->scenario->input_count; id++) {
        if (evaluation->scenario->query->reads[id] && evaluation->arrivals[id]->last_time > last) {
            last = evaluation->arrivals[id]->last_time;
        }
    }
    return last;
}

int64_t last_instant(const Scenario *scenario, int64_t arrival)
{
    if (scenario->has_until) {
        return scenario->until;
    }
    int64_t last =
        arrival + (scenario->query->kind == NODE_CLOSING ? scenario->query->window.range : 0);
    for (size_t id = 0; id < scenario->node_count; id++) {
        int64_t period = period_under(scenario, scenario->query, id);
        if (period > 0 && last_multiple(arrival + period - 1, period) > last) {
            last = last_multiple(arrival + period - 1, period);
        }
    }
    return last;
}

/*
 * There are too many microseconds to visit. Times and durations are whole seconds, and only a
 * window that includes its far end moves a change off them, by one tick.
 */
static int64_t ticks_to_visit_per_step(const Scenario *scenario)
{
    int64_t ticks = 1;
    for (size_t id = 0; scenario->has_timestamps && id < scenario->node_count; id++) {
        const Window *window = &scenario->nodes[id]->window;
        bool includes_far_end = window->has_range && (window->is_inclusive || window->range == 0);
        ticks += scenario->query->reads[id] && includes_far_end;
    }
    return ticks;
}

/* Only a loop can have rows before the query's first instant. */
static int64_t earliest_output(const Evaluation *evaluation)
{
    const Node *query = evaluation->scenario->query;
    int64_t first = earliest_arrival(evaluation, query);
    return query->kind == NODE_LOOP && first_stamp(query->loop) < first ? first_stamp(query->loop)
                                                                        : first;
}

static void list_instants(const Evaluation *evaluation, Answer *answer)
{
    const Scenario *scenario = evaluation->scenario;
    int64_t first = earliest_output(evaluation);
    int64_t last = last_instant(scenario, last_arrival(evaluation));
    int64_t ticks = ticks_to_visit_per_step(scenario);

    answer->instant_count = (size_t)((last - first) / scenario->step * ticks + 1);
    answer->instants = allocate_scratch(answer->instant_count * sizeof(Instant));
    for (int64_t index = 0; index < (int64_t)answer->instant_count; index++) {
        answer->instants[index].time = first + index / ticks * scenario->step + index % ticks;
    }
}

/* ---- Instants ---- */

static bool evaluate_instant(Evaluation *evaluation, Instant *instant)
{
    const Scenario *scenario = evaluation->scenario;
    Answer *answer = evaluation->answer;
    evaluation->now = instant->time;
    set_now(evaluation->database, instant->time);
    for (size_t id = 0; id < scenario->query->id; id++) {
        /* The language does not say what the readers of a stopped view see. */
        if (evaluation->runs[id] != NULL && advance_run(evaluation->runs[id]) != OUTCOME_ANSWERED) {
            return false;
        }
    }

    Run *run = evaluation->runs[scenario->query->id];
    Outcome outcome = advance_run(run);
    answer->stops = outcome == OUTCOME_STOPPED;
    if (outcome == OUTCOME_ANSWERED) {
        Holding result = output_of(run);
        instant->added = bag_minus(result.now, result.before);
        instant->removed = bag_minus(result.before, result.now);
        if (scenario->query->kind == NODE_LOOP) {
            instant->passes = rows_since(result.now, instant->time);
        }
        answer->change_count += instant->added.count + instant->removed.count;
        answer->contents = result.now;
    }
    return outcome != OUTCOME_NO_TEST;
}

/* Such a view is made for the system clock, whose times are not integers. */
static bool has_view_on_system_clock(const Evaluation *evaluation)
{
    const Scenario *scenario = evaluation->scenario;
    for (size_t id = 0; id < scenario->query->id; id++) {
        const Node *view = scenario->nodes[id];
        if (scenario->query->reads[id] && view->is_view && scenario->family == FAMILY_MODELS &&
            earliest_arrival(evaluation, view) == INT64_MAX && follows_clock(scenario, view)) {
            return true;
        }
    }
    return false;
}

static bool admit_arrivals(Evaluation *evaluation)
{
    const Scenario *scenario = evaluation->scenario;
    for (size_t id = 0; id < scenario->input_count; id++) {
        if (!scenario->query->reads[id]) {
            continue;
        }
        evaluation->arrivals[id] = arrivals_of(scenario, scenario->inputs[id]);
        evaluation->answer->late_count += evaluation->arrivals[id]->late_count;
        if (evaluation->arrivals[id]->has_timeless_removal) {
            return false;
        }
    }

    /* The language does not say whether a change after the last heartbeat makes another instant. */
    if (has_live_tables(scenario) && scenario->query->reads[0] && !scenario->has_until &&
        last_arrival(evaluation) > evaluation->arrivals[0]->last_time) {
        return false;
    }
    bool has_instants = earliest_arrival(evaluation, scenario->query) != INT64_MAX;
    return has_instants && (scenario->has_until ? scenario->until >= last_arrival(evaluation)
                                                : !needs_until(scenario));
}

static bool evaluate_events(Evaluation *evaluation)
{
    Answer *answer = evaluation->answer;
    if (!admit_arrivals(evaluation) || has_view_on_system_clock(evaluation)) {
        return false;
    }
    list_instants(evaluation, answer);
    for (size_t index = 0; index < answer->instant_count && !answer->stops; index++) {
        if (!evaluate_instant(evaluation, &answer->instants[index])) {
            return false;
        }
    }
    return true;
}

static bool evaluate_transactions(Evaluation *evaluation)
{
    const Scenario *scenario = evaluation->scenario;
    Answer *answer = evaluation->answer;
    answer->instants = allocate_scratch(2 * scenario->transaction_count * sizeof(Instant));
    for (size_t index = 0; index < scenario->transaction_count; index++) {
        const Transaction *transaction = &scenario->transactions[index];
        int reads = is_read_after(scenario, index, transaction->view_read) +
                    is_read_after(scenario, index, transaction->query_run);
        if (!run_transaction(evaluation->database, transaction) ||
            (reads > 0 && !evaluate_instant(evaluation, &(Instant){0}))) {
            return false;
        }
        for (; reads > 0; reads--) {
            Instant *read = &answer->instants[answer->instant_count++];
            read->time = (int64_t)answer->instant_count;
            read->added = answer->contents;
        }
    }
    return answer->instant_count > 0;
}

static bool start_evaluation(Evaluation *evaluation)
{
    const Scenario *scenario = evaluation->scenario;
    evaluation->database = open_database(scenario);
    if (evaluation->database == NULL) {
        return false;
    }
    for (size_t id = 0; id <= scenario->query->id; id++) {
        const Node *node = scenario->nodes[id];
        if (node == scenario->query || (scenario->query->reads[id] && node->is_materialized)) {
            evaluation->runs[id] = start_run(evaluation, node);
        }
    }
    return true;
}

Answer evaluate_span(const Scenario *scenario, const Arrivals *const *arrivals, int64_t first,
                     int64_t last)
{
    Answer answer = {0};
    Evaluation evaluation = {.scenario = scenario, .answer = &answer};
    for (size_t id = 0; id < scenario->input_count; id++) {
        evaluation.arrivals[id] = arrivals[id];
    }
    if (first > last || !start_evaluation(&evaluation)) {
        return answer;
    }
    answer.instants = allocate_scratch((size_t)(last - first + 1) * sizeof(Instant));
    for (int64_t time = first; time <= last; time++) {
        Instant *instant = &answer.instants[answer.instant_count];
        instant->time = time;
        if (!evaluate_instant(&evaluation, instant)) {
            break;
        }
        answer.instant_count++;
    }
    close_database(evaluation.database);
    return answer;
}

bool evaluate_scenario(const Scenario *scenario, Answer *answer)
{
    *answer = (Answer){0};
    Evaluation evaluation = {.scenario = scenario, .answer = answer};
    if (!start_evaluation(&evaluation)) {
        return false;
    }
    bool fits = is_on_system_time(scenario) ? evaluate_transactions(&evaluation)
                                            : evaluate_events(&evaluation);
    close_database(evaluation.database);
    return fits;
}

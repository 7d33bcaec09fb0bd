#include "run.h"

#include <string.h>

#include "operators.h"
#include "scratch.h"

enum {
    MAX_HELD_ROWS = 300
};

struct Run {
    Evaluation *evaluation;
    const Node *query;
    const Node *restarted; /* the query, or what its outermost operator or rule watches */
    bool needs[MAX_NODES];
    int64_t restart; /* INT64_MIN until there is one */
    Holding holdings[MAX_NODES];
    Holding watched; /* what `restarted` has given, through all restarts */
    Holding output;
    Bag memory;
};

static bool is_other_view(const Run *run, size_t id)
{
    return id != run->query->id && run->evaluation->runs[id] != NULL;
}

static bool sees_restart_as_difference(const Node *query)
{
    return query->kind == NODE_ISTREAM || query->kind == NODE_DSTREAM ||
           query->kind == NODE_RSTREAM || query->kind == NODE_EVER || query->kind == NODE_ALERT;
}

Run *start_run(Evaluation *evaluation, const Node *query)
{
    Run *run = allocate_scratch(sizeof(Run));
    run->evaluation = evaluation;
    run->query = query;
    run->restarted = sees_restart_as_difference(query) ? query->operand : query;
    run->restart = INT64_MIN;
    run->needs[query->id] = true;
    for (size_t id = query->id; id > 0; id--) {
        const Node *node = evaluation->scenario->nodes[id];
        for (size_t named = 0; run->needs[id] && !is_other_view(run, id) && named < id; named++) {
            run->needs[named] = run->needs[named] || node->names[named];
        }
    }
    return run;
}

Holding output_of(const Run *run)
{
    return run->output;
}

int64_t earliest_arrival(const Evaluation *evaluation, const Node *node)
{
    int64_t first = INT64_MAX;
    for (size_t id = 0; id < evaluation->scenario->input_count; id++) {
        const Arrivals *arrivals = evaluation->arrivals[id];
        if (node->reads[id] && arrivals != NULL && arrivals->first_time < first) {
            first = arrivals->first_time;
        }
    }
    return first;
}

static bool reads_event_time(const Scenario *scenario, const Node *node)
{
    for (size_t id = 0; id < scenario->input_count; id++) {
        if (node->reads[id] && has_event_time(scenario->inputs[id])) {
            return true;
        }
    }
    return false;
}

static int64_t first_instant(const Run *run, const Node *node)
{
    bool has_own_clock = reads_event_time(run->evaluation->scenario, node);
    int64_t first = earliest_arrival(run->evaluation, has_own_clock ? node : run->query);
    return first > run->restart ? first : run->restart;
}

/* ---- What comes from outside ---- */

static Bag input_now(const Evaluation *evaluation, const Node *node)
{
    const Arrivals *arrivals = evaluation->arrivals[node->id];
    Bag held = {0};
    for (size_t index = 0; index < arrivals->count; index++) {
        const Event *event = &arrivals->released[index];
        if (event->time <= evaluation->now && !apply_change(event, &held) &&
            node->input->feed != FEED_STATEMENTS) {
            evaluation->answer->misses_removal = true;
        }
    }
    return held;
}

static Bag received_now(const Run *run, const Node *node)
{
    const Evaluation *evaluation = run->evaluation;
    Bag held = node->kind == NODE_INPUT ? input_now(evaluation, node)
                                        : evaluation->runs[node->id]->output.now;
    return node->is_stream ? rows_since(held, run->restart) : held;
}

/* ---- Nodes ---- */

static bool has_base_stream_row(const Run *run, const Node *node)
{
    const Scenario *scenario = run->evaluation->scenario;
    for (size_t id = 0; id < scenario->input_count; id++) {
        const Holding *holding = &run->holdings[id];
        if (node->reads[id] && scenario->nodes[id]->is_stream &&
            holding->now.count > holding->before.count) {
            return true;
        }
    }
    return false;
}

static bool starts_amid_changes(const Run *run, const Node *node)
{
    const Evaluation *evaluation = run->evaluation;
    int64_t first = first_instant(run, run->query);
    for (size_t id = 1;
         has_live_tables(evaluation->scenario) && id < evaluation->scenario->input_count; id++) {
        for (size_t index = 0; node->reads[id] && index < evaluation->arrivals[id]->count;
             index++) {
            if (evaluation->arrivals[id]->released[index].time == first) {
                return true;
            }
        }
    }
    return false;
}

static Moment moment_of(Run *run, const Node *node)
{
    Moment moment = {
        .scenario = run->evaluation->scenario,
        .database = run->evaluation->database,
        .now = run->evaluation->now,
        .first_of_node = first_instant(run, node),
        .first_of_query = first_instant(run, run->query),
        .has_base_stream_row = has_base_stream_row(run, node),
        .starts_amid_changes = starts_amid_changes(run, node),
        .is_outermost = node == run->evaluation->scenario->query && run->restart == INT64_MIN,
        .before = run->holdings[node->id].before,
        .memory = &run->memory,
    };
    if (node->operand != NULL) {
        moment.operand = run->holdings[node->operand->id];
        bool is_input = node->operand->kind == NODE_INPUT;
        moment.arrivals = is_input ? run->evaluation->arrivals[node->operand->id] : NULL;
    }
    if (node->sequel != NULL) {
        moment.sequel = run->holdings[node->sequel->id].now;
    }
    return moment;
}

static bool evaluate_nodes(Run *run)
{
    const Scenario *scenario = run->evaluation->scenario;
    size_t first = is_on_system_time(scenario) ? scenario->input_count : 0;
    for (size_t id = first; id <= run->restarted->id; id++) {
        if (!run->needs[id]) {
            continue;
        }
        const Node *node = scenario->nodes[id];
        Holding *holding = &run->holdings[id];
        *holding = (Holding){.before = holding->now};
        if (node->kind == NODE_INPUT || is_other_view(run, id)) {
            holding->now = received_now(run, node);
        } else if (!evaluate_operator(node, moment_of(run, node), &holding->now)) {
            return false;
        }
        if (holding->now.count > MAX_HELD_ROWS) {
            return false;
        }
        store_rows(run->evaluation->database, node, holding->now);
    }
    return true;
}

/* ---- Stops and restarts ---- */

static bool has_original_changed(const Run *run, bool restarts)
{
    const Evaluation *evaluation = run->evaluation;
    for (size_t id = 0; id < run->query->id; id++) {
        const Node *node = evaluation->scenario->nodes[id];
        if (run->needs[id] && node->kind == NODE_ORIGINAL && node->restarts == restarts &&
            evaluation->now > first_instant(run, run->query) &&
            !are_equal_bags(run->holdings[id].now, run->holdings[id].before)) {
            return true;
        }
    }
    return false;
}

static bool reads_restart(const Scenario *scenario, const Node *node)
{
    for (size_t id = 0; id < node->id; id++) {
        if (node->reads[id] && scenario->nodes[id]->restarts) {
            return true;
        }
    }
    return false;
}

/*
 * A restart takes back the rows of a relation, but not those of a stream. Where what restarts comes
 * by way of a stream without a window, the planner may know that the query is a stream too.
 */
static bool is_of_open_kind(const Run *run)
{
    const Scenario *scenario = run->evaluation->scenario;
    for (size_t id = run->restarted->id; id > 0; id--) {
        const Node *node = scenario->nodes[id];
        if (run->needs[id] && (node->is_stream || node->kind == NODE_WINDOW) &&
            reads_restart(scenario, node)) {
            return node->is_stream && !run->restarted->is_stream;
        }
    }
    return false;
}

static bool restart(Run *run)
{
    run->restart = run->evaluation->now;
    memset(run->holdings, 0, sizeof(run->holdings));
    return evaluate_nodes(run);
}

static bool evaluate_outermost(Run *run)
{
    Moment moment = moment_of(run, run->query);
    moment.first_of_node = earliest_arrival(run->evaluation, run->query);
    moment.operand = run->watched;
    moment.before = run->output.now;
    run->output = (Holding){.before = run->output.now};
    return evaluate_operator(run->query, moment, &run->output.now) &&
           run->output.now.count <= MAX_HELD_ROWS;
}

Outcome advance_run(Run *run)
{
    if (!evaluate_nodes(run)) {
        return OUTCOME_NO_TEST;
    }
    if (has_original_changed(run, false)) {
        return OUTCOME_STOPPED;
    }
    if (has_original_changed(run, true) && (is_of_open_kind(run) || !restart(run))) {
        return OUTCOME_NO_TEST;
    }

    Bag held = run->holdings[run->restarted->id].now;
    if (run->restarted->is_stream) {
        held = bag_plus(run->watched.now, rows_since(held, run->evaluation->now));
    }
    run->watched = (Holding){.now = held, .before = run->watched.now};
    if (run->restarted == run->query) {
        run->output = run->watched;
        return OUTCOME_ANSWERED;
    }
    return evaluate_outermost(run) ? OUTCOME_ANSWERED : OUTCOME_NO_TEST;
}

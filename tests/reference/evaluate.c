#include "evaluate.h"

#include "arrival.h"
#include "database.h"
#include "scratch.h"
#include "window.h"

enum {
    MAX_HELD_ROWS = 300
};

/* A stream holds all of its rows so far, in the order in which they count. */
typedef struct Holding {
    Bag now;
    Bag before;
} Holding;

typedef struct Evaluation {
    const Scenario *scenario;
    const Arrivals *arrivals[MAX_INPUTS];
    Database *database;
    Holding holdings[MAX_NODES];
    int64_t now;
    Answer *answer;
} Evaluation;

/* ---- The span of the query ---- */

static int64_t first_instant(const Evaluation *evaluation, const Node *node)
{
    int64_t first = INT64_MAX;
    for (size_t id = 0; id < evaluation->scenario->input_count; id++) {
        if (node->reads[id] && evaluation->arrivals[id]->first_time < first) {
            first = evaluation->arrivals[id]->first_time;
        }
    }
    return first;
}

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

/* 0 unless that node is a window with a period, somewhere under `node`. */
static int64_t period_under(const Scenario *scenario, const Node *node, size_t id)
{
    return node->reads[id] ? scenario->nodes[id]->window.period : 0;
}

static int64_t last_instant(const Evaluation *evaluation)
{
    const Scenario *scenario = evaluation->scenario;
    if (scenario->has_until) {
        return scenario->until;
    }
    int64_t arrival = last_arrival(evaluation);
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

static void list_instants(const Evaluation *evaluation, Answer *answer)
{
    const Scenario *scenario = evaluation->scenario;
    int64_t first = first_instant(evaluation, scenario->query);
    int64_t last = last_instant(evaluation);
    int64_t ticks = ticks_to_visit_per_step(scenario);

    answer->instant_count = (size_t)((last - first) / scenario->step * ticks + 1);
    answer->instants = allocate_scratch(answer->instant_count * sizeof(Instant));
    for (int64_t index = 0; index < (int64_t)answer->instant_count; index++) {
        answer->instants[index].time = first + index / ticks * scenario->step + index % ticks;
    }
}

/* ---- Inputs ---- */

static void apply_change(Evaluation *evaluation, const Event *event, Bag *held)
{
    const Input *input = event->input;
    if (event->diff > 0 && input->key_width > 0) {
        remove_from_bag(held, event->row, input->key_width);
    }
    for (int copy = 0; copy < event->diff; copy++) {
        add_to_bag(held, event->row);
    }

    bool goes_by_key = input->key_width > 0 && input->changelog == CHANGELOG_OP;
    for (int copy = 0; copy < -event->diff; copy++) {
        if (!remove_from_bag(held, event->row,
                             goes_by_key ? input->key_width : event->row->width)) {
            evaluation->answer->misses_removal = true;
        }
    }
}

static Bag input_now(Evaluation *evaluation, const Node *node)
{
    const Arrivals *arrivals = evaluation->arrivals[node->id];
    Bag held = {0};
    for (size_t index = 0; index < arrivals->count; index++) {
        if (arrivals->released[index].time <= evaluation->now) {
            apply_change(evaluation, &arrivals->released[index], &held);
        }
    }
    return held;
}

/* ---- Streams ---- */

static Bag extended(const Evaluation *evaluation, const Node *stream, Bag new_rows)
{
    Bag held = {0};
    add_all_to_bag(&held, evaluation->holdings[stream->id].before);
    for (size_t index = 0; index < new_rows.count; index++) {
        Row *row = copy_of_row(new_rows.rows[index]);
        row->time = evaluation->now;
        add_to_bag(&held, row);
    }
    return held;
}

static bool has_base_stream_row(const Evaluation *evaluation, const Node *node)
{
    for (size_t id = 0; id < evaluation->scenario->input_count; id++) {
        const Holding *holding = &evaluation->holdings[id];
        bool is_stream = evaluation->scenario->nodes[id]->is_stream;
        if (node->reads[id] && is_stream && holding->now.count > holding->before.count) {
            return true;
        }
    }
    return false;
}

static bool is_rstream_due(const Evaluation *evaluation, const Node *node, Holding operand)
{
    const Scenario *scenario = evaluation->scenario;
    bool has_period = false;
    for (size_t id = 0; id < scenario->node_count; id++) {
        int64_t period = period_under(scenario, node, id);
        if (period > 0 && evaluation->now % period == 0) {
            return true;
        }
        has_period = has_period || period > 0;
    }
    if (has_period) {
        return false;
    }
    return !scenario->has_timestamps || !are_equal_bags(operand.now, operand.before) ||
           has_base_stream_row(evaluation, node);
}

static Bag emitted_now(const Evaluation *evaluation, const Node *node)
{
    Holding operand = evaluation->holdings[node->operand->id];
    int64_t first = first_instant(evaluation, node);
    if (evaluation->now < first) {
        return (Bag){0};
    }
    if (evaluation->now == first) {
        operand.before = (Bag){0};
    }

    switch (node->kind) {
    case NODE_ISTREAM:
        return bag_minus(operand.now, operand.before);
    case NODE_DSTREAM:
        return bag_minus(operand.before, operand.now);
    default:
        return is_rstream_due(evaluation, node, operand) ? sorted_bag(operand.now) : (Bag){0};
    }
}

/* The rows that a query which can only grow has gained. */
static Bag gained_now(const Evaluation *evaluation, const Node *node, Bag result)
{
    Bag before = evaluation->holdings[node->id].before;
    if (!node->is_in_arrival_order) {
        return bag_minus(result, before);
    }
    Bag gained = {0};
    for (size_t index = before.count; index < result.count; index++) {
        add_to_bag(&gained, result.rows[index]);
    }
    return gained;
}

static Bag ticks_now(const Evaluation *evaluation, const Node *node)
{
    static const Row tick = {0};
    Bag rows = {0};
    if (evaluation->now % node->tick_interval == 0) {
        add_to_bag(&rows, &tick);
    }
    return rows;
}

/* ---- Instants ---- */

/* False at a boundary before the node's own first instant, of which the language says nothing. */
static bool refresh(const Evaluation *evaluation, const Node *node, Bag *held)
{
    if (evaluation->now % node->window.period != 0) {
        *held = evaluation->holdings[node->id].before;
        return true;
    }
    *held = evaluation->holdings[node->operand->id].now;
    return held->count == 0 || evaluation->now >= first_instant(evaluation, node);
}

static bool evaluate_node(Evaluation *evaluation, const Node *node, Bag *held)
{
    switch (node->kind) {
    case NODE_INPUT:
        *held = input_now(evaluation, node);
        return true;
    case NODE_WINDOW:
        *held = rows_in_window(&node->window, evaluation->holdings[node->operand->id].now,
                               evaluation->now);
        return true;
    case NODE_SQL:
        if (!select_rows(evaluation->database, node, held)) {
            return false;
        }
        if (node->is_stream) {
            *held = extended(evaluation, node, gained_now(evaluation, node, *held));
        }
        return true;
    case NODE_CLOSING:
        if (!select_rows(evaluation->database, node, held)) {
            return false;
        }
        *held = extended(evaluation, node, *held);
        return true;
    case NODE_REFRESH:
        return refresh(evaluation, node, held);
    case NODE_TICK:
        *held = extended(evaluation, node, ticks_now(evaluation, node));
        return true;
    default:
        *held = extended(evaluation, node, emitted_now(evaluation, node));
        return true;
    }
}

static bool evaluate_instant(Evaluation *evaluation, Instant *instant)
{
    const Scenario *scenario = evaluation->scenario;
    evaluation->now = instant->time;
    set_now(evaluation->database, instant->time);
    size_t first = is_on_system_time(scenario) ? scenario->input_count : 0;
    for (size_t id = first; id < scenario->node_count; id++) {
        if (!scenario->query->reads[id]) {
            continue;
        }
        Holding *holding = &evaluation->holdings[id];
        *holding = (Holding){.before = holding->now};
        if (!evaluate_node(evaluation, scenario->nodes[id], &holding->now) ||
            holding->now.count > MAX_HELD_ROWS) {
            return false;
        }
        store_rows(evaluation->database, scenario->nodes[id], holding->now);
    }

    const Holding *result = &evaluation->holdings[scenario->query->id];
    instant->added = bag_minus(result->now, result->before);
    instant->removed = bag_minus(result->before, result->now);
    evaluation->answer->change_count += instant->added.count + instant->removed.count;
    evaluation->answer->contents = result->now;
    return true;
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
    bool has_instants = first_instant(evaluation, scenario->query) != INT64_MAX;
    return has_instants && (scenario->has_until ? scenario->until >= last_arrival(evaluation)
                                                : !needs_until(scenario));
}

static bool evaluate_events(Evaluation *evaluation)
{
    Answer *answer = evaluation->answer;
    if (!admit_arrivals(evaluation)) {
        return false;
    }
    list_instants(evaluation, answer);
    for (size_t index = 0; index < answer->instant_count; index++) {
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

bool evaluate_scenario(const Scenario *scenario, Answer *answer)
{
    *answer = (Answer){0};
    Evaluation evaluation = {.scenario = scenario, .answer = answer};
    evaluation.database = open_database(scenario);
    if (evaluation.database == NULL) {
        return false;
    }
    bool fits = is_on_system_time(scenario) ? evaluate_transactions(&evaluation)
                                            : evaluate_events(&evaluation);
    close_database(evaluation.database);
    return fits;
}

#include "operators.h"

#include <string.h>

#include "alert.h"
#include "loop.h"
#include "versions.h"
#include "window.h"

/* ---- Relation to stream ---- */

static bool is_rstream_due(const Node *node, const Moment *moment, Holding operand)
{
    const Scenario *scenario = moment->scenario;
    bool has_period = false;
    for (size_t id = 0; id < scenario->node_count; id++) {
        int64_t period = period_under(scenario, node, id);
        if (period > 0 && moment->now % period == 0) {
            return true;
        }
        has_period = has_period || period > 0;
    }
    if (has_period) {
        return false;
    }
    return !scenario->has_timestamps || !are_equal_bags(operand.now, operand.before) ||
           moment->has_base_stream_row;
}

/* The language does not say whether a period within STREAM(q) is one of the query around it. */
static bool has_period_in_snapshot(const Scenario *scenario, const Node *node)
{
    for (size_t id = 0; id < node->id; id++) {
        const Node *inner = scenario->nodes[id];
        for (size_t under = 0; node->reads[id] && inner->kind == NODE_SNAPSHOT && under < id;
             under++) {
            if (period_under(scenario, inner, under) > 0) {
                return true;
            }
        }
    }
    return false;
}

static Bag emitted_now(const Node *node, const Moment *moment)
{
    Holding operand = moment->operand;
    if (moment->now < moment->first_of_node) {
        return (Bag){0};
    }
    if (moment->now == moment->first_of_node) {
        operand.before = (Bag){0};
    }

    switch (node->kind) {
    case NODE_ISTREAM:
        return bag_minus(operand.now, operand.before);
    case NODE_DSTREAM:
        return bag_minus(operand.before, operand.now);
    case NODE_EVER:
        return bag_minus(first_of_each_prefix(operand.now, node->columns.count), moment->before);
    default:
        return is_rstream_due(node, moment, operand) ? sorted_bag(operand.now) : (Bag){0};
    }
}

/* The rows that a query which can only grow has gained. */
static Bag gained_now(const Node *node, Bag before, Bag result)
{
    if (!node->is_in_arrival_order) {
        return bag_minus(result, before);
    }
    Bag gained = {0};
    for (size_t index = before.count; index < result.count; index++) {
        add_to_bag(&gained, result.rows[index]);
    }
    return gained;
}

/* ---- Other streams ---- */

static Bag ticks_now(const Node *node, int64_t now)
{
    static const Row tick = {0};
    Bag rows = {0};
    if (now % node->tick_interval == 0) {
        add_to_bag(&rows, &tick);
    }
    return rows;
}

static size_t matching_column(const Columns *first, size_t position, const Columns *sequel)
{
    for (size_t index = 0; index < sequel->count; index++) {
        if (strcmp(sequel->items[index].name, first->items[position].name) == 0) {
            return index;
        }
    }
    return position;
}

static Bag continued_now(const Node *node, const Moment *moment)
{
    Bag rows = rows_since(moment->operand.now, moment->now);
    Bag sequel = rows_since(moment->sequel, moment->now);
    for (size_t index = 0; index < sequel.count; index++) {
        Row row = {.width = node->columns.count};
        for (size_t column = 0; column < row.width; column++) {
            size_t match = matching_column(&node->columns, column, &node->sequel->columns);
            row.cells[column] = sequel.rows[index]->cells[match];
        }
        add_to_bag(&rows, copy_of_row(&row));
    }
    return rows;
}

/* The language does not say what a query sees of rows stamped before its first instant. */
static bool run_passes(const Node *node, const Moment *moment, Bag *rows)
{
    if (first_stamp(node->loop) < moment->first_of_query && !moment->is_outermost) {
        return false;
    }
    for (Pass pass = first_pass(node->loop); pass.is_made && pass.stamp <= moment->now;
         pass = next_pass(node->loop, pass)) {
        set_pass(moment->database, pass.variable);
        Bag result = {0};
        if (pass.stamp == moment->now && !select_rows(moment->database, node, &result)) {
            return false;
        }
        for (size_t index = 0; index < result.count; index++) {
            Row *row = copy_of_row(result.rows[index]);
            row->sequence = pass.variable;
            add_to_bag(rows, row);
        }
    }
    return true;
}

static bool find_new_rows(const Node *node, const Moment *moment, Bag *rows)
{
    switch (node->kind) {
    case NODE_SQL:
        if (!select_rows(moment->database, node, rows)) {
            return false;
        }
        *rows = gained_now(node, moment->before, *rows);
        return true;
    case NODE_CLOSING:
        return select_rows(moment->database, node, rows);
    case NODE_LOOP:
        return run_passes(node, moment, rows);
    case NODE_ALERT:
        return find_alerts(node, moment->operand.now, moment->now, moment->memory, rows);
    case NODE_TICK:
        *rows = moment->now >= moment->first_of_query ? ticks_now(node, moment->now) : (Bag){0};
        return true;
    case NODE_SNAPSHOT:
        *rows = moment->now == moment->first_of_query ? sorted_bag(moment->operand.now) : (Bag){0};
        return !moment->starts_amid_changes;
    case NODE_CONTINUE:
        *rows = continued_now(node, moment);
        return true;
    default:
        *rows = emitted_now(node, moment);
        return node->kind != NODE_RSTREAM || !has_period_in_snapshot(moment->scenario, node);
    }
}

static bool evaluate_stream(const Node *node, const Moment *moment, Bag *held)
{
    Bag new_rows = {0};
    if (!find_new_rows(node, moment, &new_rows)) {
        return false;
    }
    add_all_to_bag(held, moment->before);
    for (size_t index = 0; index < new_rows.count; index++) {
        Row *row = copy_of_row(new_rows.rows[index]);
        row->time = moment->now;
        add_to_bag(held, row);
    }
    return true;
}

/* ---- Relations ---- */

/* False at a boundary before the node's own first instant, of which the language says nothing. */
static bool refresh(const Node *node, const Moment *moment, Bag *held)
{
    if (moment->now % node->window.period != 0) {
        *held = moment->before;
        return true;
    }
    *held = moment->operand.now;
    return held->count == 0 || moment->now >= moment->first_of_node;
}

static bool evaluate_relation(const Node *node, const Moment *moment, Bag *held)
{
    Bag operand = moment->operand.now;
    switch (node->kind) {
    case NODE_WINDOW:
        *held = rows_in_window(&node->window, operand, moment->now);
        return true;
    case NODE_REFRESH:
        return refresh(node, moment, held);
    case NODE_VALID:
        *held = valid_events(node->operand->input, operand, moment->now);
        return true;
    case NODE_VERSIONS:
        *held = has_live_tables(moment->scenario)
                    ? live_versions(moment->arrivals)
                    : versions_after(moment->before, operand, moment->now);
        return true;
    case NODE_FIRST_SEEN:
        *held = first_of_each_prefix(bag_plus(moment->before, operand),
                                     node->operand->input->key_width);
        return true;
    case NODE_LAST_SEEN:
        *held = first_of_each_prefix(bag_plus(operand, moment->before),
                                     node->operand->input->key_width);
        return true;
    default:
        return select_rows(moment->database, node, held);
    }
}

static bool evaluate_whole(const Node *node, const Moment *moment, Bag *held)
{
    return node->is_stream ? evaluate_stream(node, moment, held)
                           : evaluate_relation(node, moment, held);
}

/* ---- DEMUX ---- */

static bool evaluate_for_value(const Node *node, Moment moment, const Row *value, Bag *held)
{
    moment.operand.now = rows_with_prefix(moment.operand.now, value, node->demux_width);
    moment.operand.before = rows_with_prefix(moment.operand.before, value, node->demux_width);
    moment.before = rows_with_prefix(moment.before, value, node->demux_width);
    if (node->kind == NODE_SQL && moment.operand.now.count == 0) {
        return true;
    }
    store_rows(moment.database, node->operand, moment.operand.now);
    return evaluate_whole(node, &moment, held);
}

bool evaluate_operator(const Node *node, Moment moment, Bag *held)
{
    if (node->demux_width == 0) {
        return evaluate_whole(node, &moment, held);
    }
    Bag all = bag_plus(bag_plus(moment.operand.now, moment.operand.before), moment.before);
    Bag values = first_of_each_prefix(all, node->demux_width);
    for (size_t index = 0; index < values.count; index++) {
        Bag part = {0};
        if (!evaluate_for_value(node, moment, values.rows[index], &part)) {
            return false;
        }
        add_all_to_bag(held, part);
    }
    return true;
}

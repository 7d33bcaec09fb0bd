#include "scenario.h"

#include <assert.h>
#include <string.h>

#include "scratch.h"

Node *add_node(Scenario *scenario, NodeKind kind)
{
    assert(scenario->node_count < MAX_NODES);
    Node *node = allocate_scratch(sizeof(Node));
    node->kind = kind;
    node->id = scenario->node_count++;
    node->name = text_of("q%zu", node->id);
    node->reads[node->id] = true;
    scenario->nodes[node->id] = node;
    return node;
}

void add_operand(Node *node, const Node *operand)
{
    node->names[operand->id] = true;
    for (size_t id = 0; id <= operand->id; id++) {
        node->reads[id] = node->reads[id] || operand->reads[id];
    }
}

const char *add_column(Columns *columns, Type type)
{
    static const char *const stems[] = {
        [TYPE_INTEGER] = "v", [TYPE_DOUBLE] = "x",    [TYPE_TEXT] = "k",
        [TYPE_BOOLEAN] = "f", [TYPE_TIMESTAMP] = "u", [TYPE_MEAN] = "m",
    };
    assert(columns->count < MAX_COLUMNS);

    size_t number = 1;
    for (size_t index = 0; index < columns->count; index++) {
        number += columns->items[index].type == type;
    }
    const char *name = number == 1 ? stems[type] : text_of("%s%zu", stems[type], number);
    columns->items[columns->count++] = (Column){name, type};
    return name;
}

bool is_input_used(const Scenario *scenario, const Input *input)
{
    for (size_t id = 0; id < scenario->input_count; id++) {
        if (scenario->inputs[id] == input) {
            return scenario->query->reads[id];
        }
    }
    return false;
}

size_t count_used_inputs(const Scenario *scenario, Feed feed)
{
    size_t count = 0;
    for (size_t id = 0; id < scenario->input_count; id++) {
        count += scenario->query->reads[id] && scenario->inputs[id]->feed == feed;
    }
    return count;
}

bool is_on_system_time(const Scenario *scenario)
{
    return scenario->transaction_count > 0;
}

bool has_event_time(const Input *input)
{
    return input->timing < TIMED_BY_SYSTEM;
}

bool has_live_tables(const Scenario *scenario)
{
    return scenario->inputs[scenario->input_count - 1]->timing == TIMED_BY_STATEMENT;
}

bool is_read_after(const Scenario *scenario, size_t transaction, Part read)
{
    return transaction >= scenario->query->made_after && !scenario->is_cut[read];
}

int64_t period_under(const Scenario *scenario, const Node *node, size_t id)
{
    return node->reads[id] ? scenario->nodes[id]->window.period : 0;
}

bool follows_clock(const Scenario *scenario, const Node *query)
{
    for (size_t id = scenario->input_count; id <= query->id; id++) {
        const Node *node = scenario->nodes[id];
        if (query->reads[id] && (node->kind != NODE_SQL || strstr(node->sqlite, "now()") != NULL)) {
            return true;
        }
    }
    return false;
}

static bool has_loop_and_period(const Scenario *scenario)
{
    bool has_loop = false;
    bool has_period = false;
    for (size_t id = 0; id <= scenario->query->id; id++) {
        const Node *node = scenario->nodes[id];
        if (scenario->query->reads[id]) {
            has_loop = has_loop || node->kind == NODE_LOOP || node->kind == NODE_ALERT;
            has_period = has_period || node->window.period > 0;
        }
    }
    return has_loop && has_period;
}

bool needs_until(const Scenario *scenario)
{
    for (size_t id = 0; id < scenario->query->id; id++) {
        const Node *node = scenario->nodes[id];
        if (scenario->query->reads[id] &&
            (node->kind == NODE_CLOSING ||
             (node->is_materialized && follows_clock(scenario, node)))) {
            return true;
        }
    }
    return has_loop_and_period(scenario);
}

int64_t last_multiple(int64_t time, int64_t period)
{
    int64_t remainder = time % period;
    return time - (remainder < 0 ? remainder + period : remainder);
}

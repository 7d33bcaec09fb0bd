#include "dataflow/graph.h"

#include <assert.h>

#include "dataflow/lanes.h"
#include "dataflow/profile.h"

static Measurement *enter(const Operator *self)
{
    return self->profile == NULL ? NULL : profile_enter(self);
}

static bool leave(const Operator *self, Measurement *caller, bool is_done)
{
    if (self->profile != NULL) {
        profile_leave(self, caller);
    }
    return is_done;
}

static bool push(Operator *target, size_t port, const Batch *batch)
{
    Arena *scratch = operator_scratch(target);
    ArenaMark mark = arena_mark(scratch);
    target->statistics.rows_in += batch->count;
    Measurement *caller = enter(target);
    bool is_done = leave(target, caller, target->class->push(target, port, batch));
    arena_rewind(scratch, mark);
    return is_done;
}

bool operator_emit(Operator *self, const Batch *batch)
{
    const Environment *environment = self->environment;
    assert(batch->count <= environment->batch_rows);
    if (!environment->may_continue(environment->context)) {
        return false;
    }
    if (batch->count == 0) {
        return true;
    }
    assert(batch->column_count == self->node->output.count);
    self->statistics.rows_out += batch->count;
    if (self->consumer == NULL) {
        return environment->output.visit(environment->output.context, batch);
    }
    return push(self->consumer, self->node->consumer_port, batch);
}

static bool emit_visited(void *context, const Batch *batch)
{
    return operator_emit(context, batch);
}

BatchVisitor operator_emitter(Operator *self)
{
    return (BatchVisitor){emit_visited, self};
}

bool operator_emit_rows(Operator *self, const Batch *batch, const uint32_t *rows, size_t count)
{
    return batch_visit_rows(batch, rows, count, self->environment->batch_rows,
                            operator_emitter(self), operator_scratch(self));
}

static Operator *consumer_of(const Graph *graph, size_t index)
{
    return index + 1 == graph->blueprint.count
               ? NULL
               : graph->operators[graph->blueprint.nodes[index].consumer];
}

/* Its consumer must be there already. */
static bool create_operator(Graph *graph, size_t index)
{
    const Environment *environment = graph->environment;
    const Node *node = &graph->blueprint.nodes[index];
    bool is_divided = node->division != NULL && environment->lane_count > 1;
    const OperatorClass *class = is_divided ? &LANES_OPERATOR : node->class;
    Operator *created = memory_allocate_zeroed(environment->memory, 1, class->size);
    graph->operators[index] = created;
    if (created == NULL) {
        return false;
    }
    created->class = class;
    created->node = node;
    created->environment = environment;
    created->profile = graph->blueprint.profile;
    created->consumer = consumer_of(graph, index);
    memory_init_child(&created->memory, environment->memory);
    if (is_divided) {
        return lanes_init(created, (Blueprint){graph->blueprint.nodes, index + 1, NULL});
    }
    return class->init == NULL || class->init(created);
}

static bool has_lanes(const Operator *self)
{
    return self->class == &LANES_OPERATOR;
}

/* The node's own, or else that of its division, whose top is the next node to have one. */
static Operator *operator_for(const Graph *graph, size_t node)
{
    while (graph->operators[node] == NULL) {
        node++;
    }
    return graph->operators[node];
}

static void free_operator(Operator *freed)
{
    if (freed != NULL && freed->profile != NULL) {
        profile_collect(freed);
    }
    if (freed != NULL && freed->class->release != NULL) {
        freed->class->release(freed);
    }
    memory_free(freed);
}

/* The new operator goes on counting where the old one stood. */
static bool renew_operator(Graph *graph, size_t index)
{
    if (has_lanes(graph->operators[index])) {
        graph->operators[index]->consumer = consumer_of(graph, index);
        return lanes_renew_operators(graph->operators[index]);
    }
    OperatorStatistics statistics = graph->operators[index]->statistics;
    graph->operators[index]->statistics = (OperatorStatistics){0};
    free_operator(graph->operators[index]);
    if (!create_operator(graph, index)) {
        return false;
    }
    graph->operators[index]->statistics = statistics;
    return true;
}

bool graph_init_part(Graph *graph, Blueprint blueprint, size_t first_node,
                     const Environment *environment)
{
    *graph = (Graph){.blueprint = blueprint, .environment = environment, .first_node = first_node};
    graph->operators =
        memory_allocate_zeroed(environment->memory, blueprint.count, sizeof(Operator *));
    if (graph->operators == NULL) {
        return false;
    }
    for (size_t i = blueprint.count; i-- > first_node;) {
        if (!create_operator(graph, i)) {
            return false;
        }
        i = has_lanes(graph->operators[i]) ? blueprint.nodes[i].division->first_node : i;
    }
    return true;
}

bool graph_init(Graph *graph, Blueprint blueprint, const Environment *environment)
{
    return graph_init_part(graph, blueprint, 0, environment);
}

void graph_release(Graph *graph)
{
    for (size_t i = 0; graph->operators != NULL && i < graph->blueprint.count; i++) {
        free_operator(graph->operators[i]);
    }
    memory_free(graph->operators);
    graph->operators = NULL;
}

static bool start_operator(Graph *graph, size_t index, Time first_instant)
{
    Operator *started = graph->operators[index];
    if (started == NULL || started->class->start == NULL) {
        return true;
    }
    ArenaMark mark = arena_mark(graph->environment->scratch);
    Measurement *caller = enter(started);
    bool is_done = leave(started, caller, started->class->start(started, first_instant));
    arena_rewind(graph->environment->scratch, mark);
    return is_done;
}

bool graph_start(Graph *graph, Time first_instant)
{
    bool is_done = true;
    for (size_t i = graph->blueprint.count; is_done && i-- > 0;) {
        is_done = start_operator(graph, i, first_instant);
    }
    return is_done;
}

bool graph_restart(Graph *graph, Time first_instant)
{
    assert(graph->environment->lane_count <= 1);
    bool is_done = true;
    for (size_t i = graph->blueprint.count; is_done && i-- > 0;) {
        Renewal renewal = graph->blueprint.nodes[i].renewal;
        if (renewal == RENEWAL_REPLACES) {
            is_done = renew_operator(graph, i);
        }
        is_done = is_done && (renewal == RENEWAL_NONE || start_operator(graph, i, first_instant));
    }
    return is_done;
}

bool graph_feed(Graph *graph, size_t input, const Batch *batch)
{
    bool is_done = true;
    for (size_t i = graph->first_node; is_done && i < graph->blueprint.count; i++) {
        Operator *fed = graph->operators[i];
        if (fed != NULL && has_lanes(fed)) {
            is_done = lanes_feed(fed, input, batch);
        } else if (fed != NULL && fed->node->input == input) {
            is_done = batch->count == 0 || push(fed, 0, batch);
        }
    }
    return is_done;
}

static bool run_through(Graph *graph, size_t index, const Batch *feeds, const Step *step);

static bool run_producers(Graph *graph, Operator *self, const Batch *feeds, const Step *step)
{
    const size_t *producers = self->node->producers;
    size_t last = 0;
    if (producers[1] != NO_NODE) {
        last = graph->operators[producers[1]]->statistics.rows_out >
               graph->operators[producers[0]]->statistics.rows_out;
        if (!run_through(graph, producers[1 - last], feeds, step)) {
            return false;
        }
    }
    self->last_port_step = step;
    bool is_done = producers[last] == NO_NODE || run_through(graph, producers[last], feeds, step);
    self->last_port_step = NULL;
    return is_done;
}

/* Takes an operator, and all that feeds it, through the step. */
static bool run_through(Graph *graph, size_t index, const Batch *feeds, const Step *step)
{
    Operator *self = graph->operators[index];
    const Node *node = self->node;
    if (node->input != NO_INPUT) {
        return feeds == NULL || feeds[node->input].count == 0 || push(self, 0, &feeds[node->input]);
    }
    if (has_lanes(self)) {
        return lanes_step(self, feeds, *step);
    }
    if (!run_producers(graph, self, feeds, step)) {
        return false;
    }
    if (node->class->advance == NULL) {
        return true;
    }
    ArenaMark mark = arena_mark(graph->environment->scratch);
    Measurement *caller = enter(self);
    bool is_done = leave(self, caller, node->class->advance(self, *step));
    arena_rewind(graph->environment->scratch, mark);
    return is_done;
}

bool graph_step(Graph *graph, const Batch *feeds, Step step)
{
    size_t count = graph->blueprint.count;
    return count == 0 || run_through(graph, count - 1, feeds, &step);
}

bool graph_advance(Graph *graph, Step step)
{
    return graph_step(graph, NULL, step);
}

Time graph_next_wake(const Graph *graph)
{
    Time wake = TIME_NEVER;
    for (size_t i = 0; i < graph->blueprint.count; i++) {
        const Operator *asked = graph->operators[i];
        if (asked != NULL && asked->class->next_wake != NULL) {
            wake = time_min(wake, asked->class->next_wake(asked));
        }
    }
    return wake;
}

Time graph_last_instant(const Graph *graph, Time now)
{
    Time last = TIME_BEFORE_ALL;
    for (size_t i = 0; i < graph->blueprint.count; i++) {
        const Operator *asked = graph->operators[i];
        if (asked != NULL && asked->class->last_instant != NULL) {
            last = time_max(last, asked->class->last_instant(asked, now));
        }
    }
    return last;
}

Measurement graph_measure(const Graph *graph, size_t node)
{
    const Operator *measured = operator_for(graph, node);
    return has_lanes(measured) ? lanes_measure(measured, node) : operator_measure(measured);
}

bool graph_save_node(Graph *graph, size_t node, Snapshot *snapshot)
{
    Operator *saved = operator_for(graph, node);
    if (has_lanes(saved)) {
        return lanes_save(saved, node, snapshot);
    }
    ArenaMark mark = arena_mark(graph->environment->scratch);
    bool is_done = saved->class->save == NULL || saved->class->save(saved, snapshot);
    arena_rewind(graph->environment->scratch, mark);
    return is_done;
}

bool graph_save(Graph *graph, Snapshot *snapshot)
{
    ArenaMark mark = arena_mark(snapshot->scratch);
    for (size_t i = 0; i < graph->blueprint.count; i++) {
        snapshot->node = i;
        snapshot->row_count = 0;
        if (!graph_save_node(graph, i, snapshot)) {
            return false;
        }
        arena_rewind(snapshot->scratch, mark);
    }
    return true;
}

bool graph_load_node(Graph *graph, size_t node, int part, const Batch *batch)
{
    Operator *loaded = operator_for(graph, node);
    return has_lanes(loaded) ? lanes_load(loaded, node, part, batch)
                             : loaded->class->load(loaded, part, batch);
}

typedef struct Loading {
    Graph *graph;
    Error *error;
} Loading;

static bool load_part(void *context, size_t node, int part, const Batch *batch)
{
    const Loading *loading = context;
    const Blueprint *blueprint = &loading->graph->blueprint;
    if (node >= blueprint->count || blueprint->nodes[node].class->load == NULL) {
        return error_set(loading->error, SQLSTATE_DATA_CORRUPTED,
                         "the saved state belongs to another plan");
    }
    return graph_load_node(loading->graph, node, part, batch);
}

bool graph_load(Graph *graph, const Buffer *sections, size_t count, Error *error)
{
    Loading loading = {graph, error};
    return snapshot_read(sections, count, (SnapshotReader){load_part, &loading},
                         graph->environment->scratch, error);
}

bool graph_renew_operators(Graph *graph)
{
    bool is_done = true;
    for (size_t i = graph->blueprint.count; is_done && i-- > 0;) {
        is_done = graph->operators[i] == NULL || renew_operator(graph, i);
    }
    return is_done;
}

bool graph_reload(Graph *graph, Error *error)
{
    Snapshot snapshot;
    snapshot_init(&snapshot, graph->environment->memory, graph->environment->scratch);
    bool is_done = graph_save(graph, &snapshot) && graph_renew_operators(graph) &&
                   graph_load(graph, snapshot.sections, KEY_GROUP_COUNT, error);
    snapshot_release(&snapshot);
    return is_done;
}

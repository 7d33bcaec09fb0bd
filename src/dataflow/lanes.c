/* Making lanes, and dividing rows and saved state among them. */
#include "dataflow/lane.h"

enum {
    SELECTED_BATCHES = 8, /* at a time: enough that a lane's share is mostly in full batches */
};

static bool init_lane(Lanes *lanes, Lane *lane, Blueprint blueprint)
{
    const Operator *self = &lanes->base;
    lane->lanes = lanes;
    lane->number = (size_t)(lane - lanes->lanes);
    memory_init_child(&lane->memory, self->environment->memory);
    row_queue_init(&lane->output, self->node->output, &lane->memory);

    Environment *environment = &lane->environment;
    *environment = *self->environment;
    environment->memory = &lane->memory;
    environment->scratch = &environment->crew->seats[lane->number].scratch;
    environment->failures = (FailureHandler){lane_queue_failure, lane};
    environment->error = &lane->error;
    environment->output = (BatchVisitor){lane_queue_output, lane};
    environment->lane_count = 1;
    environment->lane = lane;
    environment->may_continue = lane_may_continue;
    environment->context = lane;

    ArenaMark mark = arena_mark(environment->scratch);
    bool is_done =
        graph_init_part(&lane->graph, blueprint, self->node->division->first_node, environment);
    arena_rewind(environment->scratch, mark);
    return is_done;
}

bool lanes_init(Operator *self, Blueprint blueprint)
{
    Lanes *lanes = (Lanes *)self;
    size_t count = self->environment->lane_count;
    lanes->lanes = memory_allocate_zeroed(&self->memory, count, sizeof *lanes->lanes);
    bool is_done = lanes->lanes != NULL;
    while (is_done && lanes->count < count) {
        is_done = init_lane(lanes, &lanes->lanes[lanes->count++], blueprint);
    }
    return is_done;
}

static void lanes_release(Operator *self)
{
    Lanes *lanes = (Lanes *)self;
    for (size_t i = 0; i < lanes->count; i++) {
        Lane *lane = &lanes->lanes[i];
        graph_release(&lane->graph);
        row_queue_release(&lane->output);
        memory_free(lane->failures);
    }
    memory_free(lanes->lanes);
}

/* What the lanes give meanwhile waits for the end of the step. */
static bool lanes_start(Operator *self, Time first_instant)
{
    Lanes *lanes = (Lanes *)self;
    bool is_done = true;
    for (size_t i = 0; is_done && i < lanes->count; i++) {
        lane_refresh(&lanes->lanes[i]);
        is_done = graph_start(&lanes->lanes[i].graph, first_instant);
    }
    return is_done;
}

bool lanes_feed(Operator *self, size_t input, const Batch *batch)
{
    Lanes *lanes = (Lanes *)self;
    bool is_done = true;
    for (size_t i = 0; is_done && i < lanes->count; i++) {
        lane_refresh(&lanes->lanes[i]);
        is_done = graph_feed(&lanes->lanes[i].graph, input, batch);
    }
    return is_done;
}

bool lanes_renew_operators(Operator *self)
{
    Lanes *lanes = (Lanes *)self;
    bool is_done = true;
    for (size_t i = 0; is_done && i < lanes->count; i++) {
        Lane *lane = &lanes->lanes[i];
        ArenaMark mark = arena_mark(lane->environment.scratch);
        is_done = graph_renew_operators(&lane->graph);
        arena_rewind(lane->environment.scratch, mark);
    }
    return is_done;
}

static Time lanes_next_wake(const Operator *self)
{
    const Lanes *lanes = (const Lanes *)self;
    Time wake = TIME_NEVER;
    for (size_t i = 0; i < lanes->count; i++) {
        wake = time_min(wake, graph_next_wake(&lanes->lanes[i].graph));
    }
    return wake;
}

static Time lanes_last_instant(const Operator *self, Time now)
{
    const Lanes *lanes = (const Lanes *)self;
    Time last = TIME_BEFORE_ALL;
    for (size_t i = 0; i < lanes->count; i++) {
        last = time_max(last, graph_last_instant(&lanes->lanes[i].graph, now));
    }
    return last;
}

/* Every lane's scan is fed all the rows. */
Measurement lanes_measure(const Operator *self, size_t node)
{
    const Lanes *lanes = (const Lanes *)self;
    Measurement total = {0};
    for (size_t i = 0; i < lanes->count; i++) {
        Measurement part = graph_measure(&lanes->lanes[i].graph, node);
        bool is_repeated = i > 0 && lanes->lanes[i].graph.blueprint.nodes[node].input != NO_INPUT;
        total.statistics.rows_in += is_repeated ? 0 : part.statistics.rows_in;
        total.statistics.rows_out += part.statistics.rows_out;
        total.state_rows += part.state_rows;
        total.state_bytes += part.state_bytes;
    }
    return total;
}

bool lanes_save(Operator *self, size_t node, Snapshot *snapshot)
{
    Lanes *lanes = (Lanes *)self;
    bool is_done = true;
    for (size_t i = 0; is_done && i < lanes->count; i++) {
        is_done = graph_save_node(&lanes->lanes[i].graph, node, snapshot);
    }
    return is_done;
}

/* Returns their numbers, in the lane's scratch memory. */
static uint32_t *select_own_rows(const Lane *lane, const Batch *batch, ColumnList key,
                                 size_t *count)
{
    Arena *scratch = lane->environment.scratch;
    const uint64_t *hashes = key_group_hashes(batch, key, scratch);
    uint32_t *rows = arena_allocate(scratch, batch->count * sizeof *rows);
    if (hashes == NULL || rows == NULL) {
        return NULL;
    }
    size_t first_group = lane->number * KEY_GROUP_COUNT / lane->lanes->count;
    size_t group_count = (lane->number + 1) * KEY_GROUP_COUNT / lane->lanes->count - first_group;
    size_t found = 0;
    for (size_t row = 0; row < batch->count; row++) {
        rows[found] = (uint32_t)row;
        found += hashes[row] % KEY_GROUP_COUNT - first_group < group_count;
    }
    *count = found;
    return rows;
}

typedef struct Selection {
    const Lane *lane;
    ColumnList key;
    BatchVisitor visitor;
} Selection;

static bool visit_selection(void *context, const Batch *batch)
{
    const Selection *selection = context;
    const Environment *environment = &selection->lane->environment;
    ArenaMark mark = arena_mark(environment->scratch);
    size_t count;
    const uint32_t *rows = select_own_rows(selection->lane, batch, selection->key, &count);
    bool is_done = rows != NULL && batch_visit_rows(batch, rows, count, environment->batch_rows,
                                                    selection->visitor, environment->scratch);
    arena_rewind(environment->scratch, mark);
    return is_done;
}

bool lane_visit_own_rows(const Lane *lane, const Batch *batch, ColumnList key, BatchVisitor visitor)
{
    Selection selection = {lane, key, visitor};
    return batch_visit_pieces(batch, lane->environment.batch_rows * SELECTED_BATCHES,
                              (BatchVisitor){visit_selection, &selection},
                              lane->environment.scratch);
}

size_t node_saved_port(const Node *node, int part)
{
    return part > 0 && node->producers[1] != NO_NODE;
}

bool node_saved_key(const Node *node, int part, const Batch *rows, ColumnList *key, Arena *arena)
{
    ColumnList of_port = node->port_lane_keys[node_saved_port(node, part)];
    size_t count = rows->column_count == 0 ? 0 : of_port.count;
    size_t *positions = arena_allocate(arena, count * sizeof *positions);
    for (size_t i = 0; positions != NULL && i < count; i++) {
        positions[i] = node->class->saved_key_column != NULL
                           ? node->class->saved_key_column(node, part, i)
                           : of_port.positions[i];
    }
    *key = (ColumnList){positions, count};
    return positions != NULL;
}

typedef struct SavedPart {
    Graph *graph;
    size_t node;
    int part;
} SavedPart;

static bool load_piece(void *context, const Batch *batch)
{
    const SavedPart *saved = context;
    return graph_load_node(saved->graph, saved->node, saved->part, batch);
}

bool lanes_load(Operator *self, size_t node, int part, const Batch *batch)
{
    Lanes *lanes = (Lanes *)self;
    const Node *own = &lanes->lanes[0].graph.blueprint.nodes[node];
    ColumnList key;
    bool is_done = node_saved_key(own, part, batch, &key, operator_scratch(self));
    for (size_t i = 0; is_done && i < lanes->count; i++) {
        SavedPart saved = {&lanes->lanes[i].graph, node, part};
        is_done =
            lane_visit_own_rows(&lanes->lanes[i], batch, key, (BatchVisitor){load_piece, &saved});
    }
    return is_done;
}

const OperatorClass LANES_OPERATOR = {
    .size = sizeof(Lanes),
    .release = lanes_release,
    .start = lanes_start,
    .next_wake = lanes_next_wake,
    .last_instant = lanes_last_instant,
};

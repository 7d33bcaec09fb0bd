#include "dataflow/succession.h"

#include "dataflow/lane.h"

/* NULL if it runs in lanes. */
static Operator *own_operator(GraphNode node)
{
    Operator *found = node.graph->operators[node.index];
    return found == NULL || found->class == &LANES_OPERATOR ? NULL : found;
}

bool operators_can_swap(GraphNode first, GraphNode second)
{
    return own_operator(first) != NULL && own_operator(second) != NULL &&
           own_operator(first)->node->spec == own_operator(second)->node->spec;
}

/* `place` has the surroundings of the operator that stood there. */
static void put_in_place(GraphNode node, Operator *moved, const Operator *place)
{
    moved->node = place->node;
    moved->environment = place->environment;
    moved->consumer = place->consumer;
    moved->profile = place->profile;
    memory_move(moved, place->environment->memory);
    memory_move_child(&moved->memory, place->environment->memory);
    node.graph->operators[node.index] = moved;
    for (size_t side = 0; side < 2 && moved->node->producers[side] != NO_NODE; side++) {
        node.graph->operators[moved->node->producers[side]]->consumer = moved;
    }
}

void operators_swap(GraphNode first, GraphNode second)
{
    Operator *from_first = own_operator(first);
    Operator *from_second = own_operator(second);
    Operator first_place = {.node = from_first->node,
                            .environment = from_first->environment,
                            .consumer = from_first->consumer,
                            .profile = from_first->profile};
    put_in_place(second, from_first, from_second);
    put_in_place(first, from_second, &first_place);
}

bool operator_copy_state(GraphNode to, GraphNode from, Error *error)
{
    const Environment *environment = to.graph->environment;
    if (from.graph->blueprint.nodes[from.index].class->save == NULL) {
        return true;
    }
    Snapshot snapshot;
    ArenaMark mark = arena_mark(environment->scratch);
    snapshot_init(&snapshot, environment->memory, environment->scratch);
    snapshot.node = to.index;
    bool is_done = graph_save_node(from.graph, from.index, &snapshot) &&
                   graph_load(to.graph, snapshot.sections, KEY_GROUP_COUNT, error);
    snapshot_release(&snapshot);
    arena_rewind(environment->scratch, mark);
    return is_done;
}

typedef struct PartVisit {
    int part;
    BatchVisitor visitor;
    const Environment *environment;
} PartVisit;

static bool visit_part(void *context, size_t node, int part, const Batch *batch)
{
    (void)node;
    const PartVisit *visit = context;
    return part != visit->part || batch_visit_pieces(batch, visit->environment->batch_rows,
                                                     visit->visitor, visit->environment->scratch);
}

bool operator_visit_state(GraphNode node, int part, BatchVisitor visitor)
{
    const Environment *environment = node.graph->environment;
    Snapshot snapshot;
    snapshot_init(&snapshot, environment->memory, environment->scratch);
    snapshot.bypass = (SnapshotReader){visit_part, &(PartVisit){part, visitor, environment}};
    return graph_save_node(node.graph, node.index, &snapshot);
}

void operator_explain(GraphNode node, int indent, Buffer *text)
{
    size_t top = node.index;
    while (node.graph->operators[top] == NULL) {
        top++;
    }
    const Operator *found = node.graph->operators[top];
    if (found->class == &LANES_OPERATOR) {
        found = ((const Lanes *)found)->lanes[0].graph.operators[node.index];
    }
    if (found->class->explain != NULL) {
        found->class->explain(found, indent, text);
    }
}

/* Piecing the blueprint that runs together, from the plan's and those of its grafts. */
#include "plan/sharing/graft.h"

typedef struct Assembly {
    const Arrangement *arrangement;
    Arena *arena;
    Blueprint *blueprint;
    size_t last_tap; /* the scan of the latest, or NO_NODE */
} Assembly;

static const Graft *graft_at(const Arrangement *arrangement, size_t node)
{
    for (size_t i = 0; i < arrangement->graft_count; i++) {
        if (arrangement->grafts[i]->node == node) {
            return arrangement->grafts[i];
        }
    }
    return NULL;
}

static Node copy_of(const Node *source, size_t position)
{
    Node node = *source;
    node.source = source;
    node.position = position;
    node.consumer = NO_NODE;
    node.division = NULL;
    node.lane_key = (ColumnList){0};
    memset(node.port_lane_keys, 0, sizeof node.port_lane_keys);
    return node;
}

/* A log joins batches up, so one that was net in itself need not be so when it is read. */
static bool distrust_taps(const Assembly *assembly, Node *net)
{
    const Node *nodes = assembly->blueprint->nodes;
    NetSpec spec = *(const NetSpec *)net->spec;
    size_t below = net->producers[0];
    while (nodes[below].class->save == NULL && nodes[below].producers[0] != NO_NODE) {
        below = nodes[below].producers[0];
    }
    if (spec.trusts_batches && below == assembly->last_tap) {
        spec.trusts_batches = false;
        net->spec = arena_copy(assembly->arena, &spec, sizeof spec);
    }
    return net->spec != NULL;
}

/* Its producers have been appended, and it has their numbers. */
static bool append(Assembly *assembly, Node *node)
{
    Blueprint *blueprint = assembly->blueprint;
    for (size_t side = 0; side < 2 && node->producers[side] != NO_NODE; side++) {
        Node *producer = &blueprint->nodes[node->producers[side]];
        producer->consumer = blueprint->count;
        producer->consumer_port = side;
    }
    return (node->class != &NET_OPERATOR || distrust_taps(assembly, node)) &&
           arena_append(assembly->arena, &blueprint->nodes, &blueprint->count, node, sizeof *node);
}

static bool append_planned(Assembly *assembly, size_t position);

static bool append_grafted(Assembly *assembly, const Graft *graft, size_t index)
{
    Node node = copy_of(&graft->blueprint.nodes[index], graft->node);
    if (node.input != NO_INPUT && graft->leaves != NULL) {
        return append_planned(assembly, graft->leaves[node.input]);
    }
    if (node.input != NO_INPUT) {
        node.input = graft->input;
        assembly->last_tap = assembly->blueprint->count;
    }
    for (size_t side = 0; side < 2 && node.producers[side] != NO_NODE; side++) {
        if (!append_grafted(assembly, graft, node.producers[side])) {
            return false;
        }
        node.producers[side] = assembly->blueprint->count - 1;
    }
    return append(assembly, &node);
}

static bool append_planned(Assembly *assembly, size_t position)
{
    const Arrangement *arrangement = assembly->arrangement;
    const Graft *graft = graft_at(arrangement, position);
    if (graft != NULL) {
        return append_grafted(assembly, graft, graft->blueprint.count - 1);
    }
    Node node = copy_of(subplan_node((Subplan){arrangement->whole.plan, position}), position);
    if (node.input != NO_INPUT) {
        node.input = arrangement->inputs[node.input];
    }
    if (position == arrangement->whole.node && arrangement->root_spec != NULL) {
        node.spec = arrangement->root_spec;
    }
    for (size_t side = 0; side < 2 && node.producers[side] != NO_NODE; side++) {
        const Graft *below = graft_at(arrangement, node.producers[side]);
        if (below != NULL && below->consumer_spec != NULL) {
            node.spec = below->consumer_spec;
            node.ports[side] = below->blueprint.nodes[below->blueprint.count - 1].output;
        }
        if (!append_planned(assembly, node.producers[side])) {
            return false;
        }
        node.producers[side] = assembly->blueprint->count - 1;
    }
    return append(assembly, &node);
}

bool arrangement_build(const Arrangement *arrangement, Arena *arena, Blueprint *blueprint)
{
    *blueprint = (Blueprint){0};
    return append_planned(&(Assembly){arrangement, arena, blueprint, NO_NODE},
                          arrangement->whole.node);
}

size_t blueprint_find_position(const Blueprint *blueprint, size_t position)
{
    for (size_t i = blueprint->count; i-- > 0;) {
        if (blueprint->nodes[i].position == position) {
            return i;
        }
    }
    return NO_NODE;
}

static const Node *original_of(const Node *node)
{
    return node->source != NULL ? node->source : node;
}

size_t blueprint_find_copy(const Blueprint *blueprint, const Node *node)
{
    for (size_t i = 0; i < blueprint->count; i++) {
        if (original_of(&blueprint->nodes[i]) == original_of(node)) {
            return i;
        }
    }
    return NO_NODE;
}

/*
 * A division is a node with all that is below it, in which each operator with a key has one set of
 * columns among its keys, and those are copies of columns of the scans. Rows that differ in them
 * then never meet, so the scans can deal them out.
 */
#include "plan/divisions.h"

#include "plan/plan.h"

enum {
    MOST_NODES = 512, /* the search takes their square */
};

/* Follows one column down to the scans. With an arena, it adds it to the lane keys on its way. */
typedef struct Trace {
    Node *nodes;
    Arena *arena;
    bool has_met_key;
} Trace;

static const Plan *plan_of(const Node *node)
{
    return node->origin;
}

static bool trace_output(Trace *trace, size_t index, size_t column);

static bool note_column(const Trace *trace, ColumnList *key, size_t column)
{
    return trace->arena == NULL ||
           arena_append(trace->arena, &key->positions, &key->count, &column, sizeof column);
}

/* The column has this position in each of the node's ports. */
static bool trace_ports(Trace *trace, Node *node, size_t column)
{
    bool is_found = column != NO_COLUMN && plan_find_volatile(plan_of(node)) == NULL;
    for (size_t port = 0; is_found && port < 2 && node->producers[port] != NO_NODE; port++) {
        is_found = note_column(trace, &node->port_lane_keys[port], column) &&
                   trace_output(trace, node->producers[port], column);
    }
    return is_found;
}

static size_t copied_column(const Expr *expr)
{
    return expr->kind == EXPR_COLUMN ? expr->column : NO_COLUMN;
}

static const GroupingSpec *grouping_of(const Node *node)
{
    return plan_of(node)->kind == PLAN_SLICE ? &((const SliceSpec *)node->spec)->grouping
                                             : &((const AggregateSpec *)node->spec)->grouping;
}

static ColumnList sorted_keys_of(const Node *node)
{
    return plan_of(node)->kind == PLAN_TOP ? ((const TopSpec *)node->spec)->sorted.keys
                                           : ((const OverSpec *)node->spec)->sorted.keys;
}

/* 0 for an operator that has none, or that is not known to divide by them. */
static size_t count_keys(const Node *node)
{
    const Plan *plan = plan_of(node);
    switch (plan->kind) {
    case PLAN_TOP:
    case PLAN_OVER:
        return sorted_keys_of(node).count;
    case PLAN_AGGREGATE:
    case PLAN_SLICE:
    case PLAN_RANK:
    case PLAN_JOIN:
    case PLAN_ASOF:
        return plan->uses_threshold ? 0 : plan->keys[0].count;
    default:
        return 0;
    }
}

/* Its position in the ports. */
static size_t key_column(const Node *node, size_t key)
{
    switch (plan_of(node)->kind) {
    case PLAN_TOP:
    case PLAN_OVER:
        return sorted_keys_of(node).positions[key];
    case PLAN_AGGREGATE:
    case PLAN_SLICE:
        return copied_column(grouping_of(node)->keys[key]);
    default:
        return key;
    }
}

static bool is_column(const Expr *expr, size_t id)
{
    return expr->kind == EXPR_COLUMN && expr->column == id;
}

/* Whether an output column always has the value of that key. One that is padded does not. */
static bool shows_key(const Node *node, size_t column, size_t key)
{
    const Plan *plan = plan_of(node);
    size_t id = plan->columns.items[column];
    switch (plan->kind) {
    case PLAN_TOP:
    case PLAN_OVER:
        return column == key_column(node, key);
    case PLAN_AGGREGATE:
    case PLAN_SLICE:
        return column == key;
    case PLAN_RANK:
        return is_column(plan->keys[0].items[key], id);
    default:
        return (plan->join_kind != JOIN_FULL && is_column(plan->keys[0].items[key], id)) ||
               (plan->join_kind == JOIN_INNER && is_column(plan->keys[1].items[key], id));
    }
}

/* These take each row by itself, or with its equals, and pass their ports' columns on. */
static bool passes_columns(PlanKind kind)
{
    return kind == PLAN_FILTER || kind == PLAN_EXPAND || kind == PLAN_REPEAT ||
           kind == PLAN_ISTREAM || kind == PLAN_DSTREAM || kind == PLAN_TIMER ||
           kind == PLAN_LIFETIME || kind == PLAN_NET || kind == PLAN_UNION;
}

static bool trace_output(Trace *trace, size_t index, size_t column)
{
    Node *node = &trace->nodes[index];
    PlanKind kind = plan_of(node)->kind;
    if (!note_column(trace, &node->lane_key, column)) {
        return false;
    }
    if (kind == PLAN_SCAN) {
        return true;
    }
    if (kind == PLAN_PROJECT) {
        const Expr *const *exprs = node->spec;
        return trace_ports(trace, node, copied_column(exprs[column]));
    }
    if (passes_columns(kind)) {
        return column < node->ports[0].count && trace_ports(trace, node, column);
    }
    for (size_t key = 0; key < count_keys(node); key++) {
        if (shows_key(node, column, key)) {
            trace->has_met_key = true;
            return trace_ports(trace, node, key_column(node, key));
        }
    }
    return false;
}

static bool is_stateless(const Node *node)
{
    PlanKind kind = plan_of(node)->kind;
    return (kind == PLAN_PROJECT || passes_columns(kind)) && node->class->save == NULL &&
           plan_find_volatile(plan_of(node)) == NULL;
}

/* Tries one of the node's keys, if it has any, and else one of its columns. */
static bool trace_candidate(Trace *trace, size_t index, size_t candidate)
{
    Node *node = &trace->nodes[index];
    if (count_keys(node) == 0) {
        return trace_output(trace, index, candidate) && trace->has_met_key;
    }
    return note_column(trace, &node->lane_key, candidate) &&
           trace_ports(trace, node, key_column(node, candidate));
}

/* All the columns that would do make the key, so that it spreads rows as evenly as it can. */
static bool choose_key(Node *nodes, size_t top, Arena *arena, bool *has_key)
{
    while (is_stateless(&nodes[top])) {
        top = nodes[top].producers[0];
    }
    size_t key_count = count_keys(&nodes[top]);
    for (size_t i = 0; i < (key_count > 0 ? key_count : nodes[top].output.count); i++) {
        if (trace_candidate(&(Trace){nodes, NULL, false}, top, i)) {
            *has_key = true;
            if (!trace_candidate(&(Trace){nodes, arena, false}, top, i)) {
                return false;
            }
        }
    }
    return true;
}

/* Whether what is above may count on the order of an instant's rows: of arrival, or of a Net. */
static bool gives_order(const Node *nodes, size_t index)
{
    const Plan *plan = plan_of(&nodes[index]);
    if (plan->properties.keeps_input_order || plan->properties.expiry == EXPIRY_OLDEST_FIRST ||
        plan->kind == PLAN_NET || plan->kind == PLAN_ASOF || plan->kind == PLAN_UNION) {
        return true;
    }
    return is_stateless(&nodes[index]) && gives_order(nodes, nodes[index].producers[0]);
}

/* A merged batch can have rows of two of a lane's, and so need not be net as each of those was. */
static bool has_trusting_consumer(const Node *nodes, size_t index)
{
    while (plan_of(&nodes[index])->properties.has_net_batches && nodes[index].consumer != NO_NODE) {
        index = nodes[index].consumer;
        if (plan_of(&nodes[index])->kind == PLAN_NET) {
            return true;
        }
    }
    return false;
}

/* A merge keeps the order of times, and that of a Net, but no other. */
static bool can_be_merged(const Node *nodes, size_t top)
{
    const Plan *plan = plan_of(&nodes[top]);
    bool has_known_order = nodes[top].class == &NET_OPERATOR ? !plan->properties.keeps_input_order
                                                             : !gives_order(nodes, top);
    return has_known_order && !has_trusting_consumer(nodes, top);
}

static bool mark_division(Node *nodes, size_t top, Arena *arena)
{
    Division division = {.first_node = top, .is_net = plan_of(&nodes[top])->kind == PLAN_NET};
    while (nodes[division.first_node].producers[0] != NO_NODE) {
        division.first_node = nodes[division.first_node].producers[0];
    }
    if (division.is_net) {
        division.order = ((const NetSpec *)nodes[top].spec)->order;
    }
    nodes[top].division = arena_copy(arena, &division, sizeof division);
    return nodes[top].division != NULL;
}

bool blueprint_divide(Blueprint blueprint, Arena *arena)
{
    Node *nodes = blueprint.nodes;
    for (size_t top = blueprint.count <= MOST_NODES ? blueprint.count : 0; top-- > 0;) {
        bool has_key = false;
        if ((can_be_merged(nodes, top) && !choose_key(nodes, top, arena, &has_key)) ||
            (has_key && !mark_division(nodes, top, arena))) {
            return false;
        }
        top = has_key ? nodes[top].division->first_node : top;
    }
    return true;
}

/* From a plan to a blueprint: an operator for each node, with its ports as it wants them. */
#include "plan/planner.h"

#include "plan/specify.h"

typedef struct Builder {
    Planner *planner;
    Blueprint *blueprint;
} Builder;

/* `partition` has the columns that the next operator with a key groups by. */
static bool build(Builder *builder, const Plan *plan, Ids partition, bool is_renewed);

static bool row_type_of(Planner *planner, Ids columns, RowType *type)
{
    Type *types = arena_allocate(planner->arena, columns.count * sizeof *types);
    for (size_t i = 0; types != NULL && i < columns.count; i++) {
        types[i] = planner->column_types[columns.items[i]];
    }
    *type = (RowType){types, columns.count};
    return types != NULL;
}

static bool compute_columns(Planner *planner, Plan *node, Exprs exprs)
{
    for (size_t i = 0; i < exprs.count; i++) {
        if (!exprs_append(planner, &node->exprs, exprs.items[i]) ||
            !planner_add_column(planner, "key", exprs.items[i]->type, &node->columns)) {
            return false;
        }
    }
    return true;
}

/* Those of the columns that the input has, and the node has not yet. */
static bool pass_columns(Planner *planner, Plan *node, Ids columns)
{
    for (size_t i = 0; i < columns.count; i++) {
        size_t id = columns.items[i];
        if (ids_find(node->inputs[0]->columns, id) != NO_COLUMN &&
            ids_find(node->columns, id) == NO_COLUMN &&
            (!exprs_append(planner, &node->exprs, planner_column(planner, id)) ||
             !ids_append(planner, &node->columns, id))) {
            return false;
        }
    }
    return true;
}

static bool wants_keys_first(const Plan *plan)
{
    return plan->kind == PLAN_JOIN || plan->kind == PLAN_ASOF || plan->kind == PLAN_RANK ||
           plan->kind == PLAN_RECALL || plan->kind == PLAN_ALERT;
}

/* Its keys, its operands, the columns that it gives, and those that it tests. */
static const Plan *keys_first(Planner *planner, const Plan *plan, size_t side)
{
    Plan node = {.kind = PLAN_PROJECT, .inputs = {plan->inputs[side]}};
    Ids tested = {0};
    bool is_done = compute_columns(planner, &node, plan->keys[side]) &&
                   compute_columns(planner, &node, plan->operands[side]) &&
                   pass_columns(planner, &node, plan->columns);
    for (size_t i = 0; is_done && i < plan->exprs.count; i++) {
        is_done = ids_add_read(planner, &tested, plan->exprs.items[i]);
    }
    return is_done && pass_columns(planner, &node, tested) ? plan_make(planner, node) : NULL;
}

static const Plan *arrange_port(Planner *planner, const Plan *plan, size_t side)
{
    if (wants_keys_first(plan)) {
        return keys_first(planner, plan, side);
    }
    return plan->kind == PLAN_UNION ? plan_pick(planner, plan->inputs[side], plan->arms[side])
                                    : plan->inputs[side];
}

/* The columns of a port that the node's own keys, or else its consumer's, are copies of. */
static bool partition_of_port(Planner *planner, const Plan *plan, const Plan *port, size_t side,
                              Ids partition, Ids *wanted)
{
    if (wants_keys_first(plan)) {
        *wanted = (Ids){port->columns.items, plan->keys[side].count};
        return true;
    }
    Exprs sources = plan->keys[side];
    for (size_t i = 0; plan->kind == PLAN_PROJECT && i < partition.count; i++) {
        size_t position = ids_find(plan->columns, partition.items[i]);
        if (position != NO_COLUMN &&
            !exprs_append(planner, &sources, plan->exprs.items[position])) {
            return false;
        }
    }
    bool has_own_key = plan->kind == PLAN_AGGREGATE || plan->kind == PLAN_SLICE ||
                       plan->kind == PLAN_TOP || plan->kind == PLAN_OVER;
    *wanted = has_own_key || plan->kind == PLAN_PROJECT ? (Ids){0} : partition;
    return ids_of_plain_columns(planner, sources, wanted);
}

static const OperatorClass *class_of(const Plan *plan)
{
    static const OperatorClass *const classes[] = {
        [PLAN_SCAN] = &SCAN_OPERATOR,
        [PLAN_VALUES] = &VALUES_OPERATOR,
        [PLAN_TICK] = &TICK_OPERATOR,
        [PLAN_PROJECT] = &PROJECT_OPERATOR,
        [PLAN_REPEAT] = &REPEAT_OPERATOR,
        [PLAN_UNION] = &UNION_OPERATOR,
        [PLAN_JOIN] = &JOIN_OPERATOR,
        [PLAN_AGGREGATE] = &AGGREGATE_OPERATOR,
        [PLAN_SLICE] = &SLICE_OPERATOR,
        [PLAN_RANK] = &RANK_OPERATOR,
        [PLAN_FILTER] = &FILTER_OPERATOR,
        [PLAN_EXPAND] = &EXPAND_OPERATOR,
        [PLAN_TOP] = &TOP_OPERATOR,
        [PLAN_OVER] = &OVER_OPERATOR,
        [PLAN_TIMER] = &TIMER_OPERATOR,
        [PLAN_LIFETIME] = &LIFETIME_OPERATOR,
        [PLAN_NET] = &NET_OPERATOR,
        [PLAN_ISTREAM] = &ISTREAM_OPERATOR,
        [PLAN_DSTREAM] = &DSTREAM_OPERATOR,
        [PLAN_RSTREAM] = &RSTREAM_OPERATOR,
        [PLAN_PASSES] = &PASSES_OPERATOR,
        [PLAN_ASOF] = &ASOF_OPERATOR,
        [PLAN_RECALL] = &RECALL_OPERATOR,
        [PLAN_INITIAL] = &INITIAL_OPERATOR,
        [PLAN_LOOP_WINDOW] = &LOOP_WINDOW_OPERATOR,
        [PLAN_RESTART] = &RESTART_OPERATOR,
        [PLAN_ALERT] = &ALERT_OPERATOR,
        [PLAN_EXCHANGE] = &SCAN_OPERATOR,
    };
    if (plan->kind == PLAN_OVER && plan_starts_sessions(plan)) {
        return &SESSION_OPERATOR;
    }
    if (plan->closing.grain > 0) {
        return &CLOSING_AGGREGATE_OPERATOR;
    }
    if (plan->only_delays) {
        return &DELAY_OPERATOR;
    }
    return plan->uses_threshold ? &THRESHOLD_OPERATOR : classes[plan->kind];
}

static bool build(Builder *builder, const Plan *plan, Ids partition, bool is_renewed)
{
    Planner *planner = builder->planner;
    Blueprint *blueprint = builder->blueprint;
    Node node = {.class = class_of(plan),
                 .input = plan->kind == PLAN_SCAN ? plan->input : NO_INPUT,
                 .consumer = NO_NODE,
                 .renewal = is_renewed ? RENEWAL_REPLACES : RENEWAL_NONE,
                 .producers = {NO_NODE, NO_NODE},
                 .origin = plan};
    node.renewal = plan->kind == PLAN_RESTART ? RENEWAL_STARTS : node.renewal;
    const Plan *ports[2] = {NULL, NULL};
    size_t *producers = node.producers;
    size_t port_count = plan_input_count(plan->kind);
    for (size_t side = 0; side < port_count; side++) {
        ports[side] = arrange_port(planner, plan, side);
        Ids wanted;
        if (ports[side] == NULL ||
            !partition_of_port(planner, plan, ports[side], side, partition, &wanted) ||
            !build(builder, ports[side], wanted, node.renewal != RENEWAL_NONE)) {
            return false;
        }
        producers[side] = blueprint->count - 1;
        node.ports[side] = blueprint->nodes[producers[side]].output;
    }
    node.spec = specify_operator(planner, plan, ports);
    if (node.spec == NULL || !row_type_of(planner, plan->columns, &node.output) ||
        !position_columns(planner, plan, partition, &node.partition)) {
        return false;
    }
    for (size_t side = 0; side < port_count; side++) {
        blueprint->nodes[producers[side]].consumer = blueprint->count;
        blueprint->nodes[producers[side]].consumer_port = side;
    }
    node.position = blueprint->count;
    return arena_append(planner->arena, &blueprint->nodes, &blueprint->count, &node, sizeof node);
}

bool plan_build(Planner *planner, const Plan *root, Blueprint *blueprint)
{
    *blueprint = (Blueprint){0};
    Builder builder = {planner, blueprint};
    const Plan *lowest = root;
    while (lowest->kind != PLAN_RESTART && plan_input_count(lowest->kind) > 0) {
        lowest = lowest->inputs[0];
    }
    return build(&builder, root, (Ids){0}, lowest->kind != PLAN_RESTART);
}

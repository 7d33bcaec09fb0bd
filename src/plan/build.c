/* From a plan to a blueprint: ids become positions, and properties choose each operator's state. */
#include "plan/planner.h"

#include "plan/rewrite/rewrite.h"

typedef struct Builder {
    Planner *planner;
    Blueprint *blueprint;
} Builder;

/* `partition` has the columns that the next operator with a key groups by. */
static bool build(Builder *builder, const Plan *plan, Ids partition);

static bool row_type_of(Planner *planner, Ids columns, RowType *type)
{
    Type *types = arena_allocate(planner->arena, columns.count * sizeof *types);
    for (size_t i = 0; types != NULL && i < columns.count; i++) {
        types[i] = planner->column_types[columns.items[i]];
    }
    *type = (RowType){types, columns.count};
    return types != NULL;
}

typedef struct Layout {
    Planner *planner;
    Ids columns;
} Layout;

static const Expr *to_position(void *context, const Expr *expr)
{
    const Layout *layout = context;
    if (expr->kind != EXPR_COLUMN) {
        return expr;
    }
    return expr_column(planner_builder(layout->planner), ids_find(layout->columns, expr->column),
                       expr->type);
}

static const Expr *position_expr(Planner *planner, const Expr *expr, const Plan *input)
{
    Layout layout = {planner, input->columns};
    return expr_substitute(planner_builder(planner), expr, (Substitution){to_position, &layout});
}

static const Expr **position_exprs(Planner *planner, Exprs exprs, const Plan *input)
{
    const Expr **positioned = arena_allocate(planner->arena, exprs.count * sizeof(Expr *));
    for (size_t i = 0; positioned != NULL && i < exprs.count; i++) {
        positioned[i] = position_expr(planner, exprs.items[i], input);
        if (positioned[i] == NULL) {
            return NULL;
        }
    }
    return positioned;
}

static Expiry expiry_of(Planner *planner, const Plan *plan)
{
    Expiry expiry = plan->properties.expiry;
    Rule rule = expiry == EXPIRY_NEVER ? RULE_APPEND_ONLY : RULE_FIFO_EXPIRY;
    return expiry != EXPIRY_ANY && rule_applies(planner, rule) ? expiry : EXPIRY_ANY;
}

static bool specify_grouping(Planner *planner, const Plan *plan, GroupingSpec *spec)
{
    const Plan *input = plan->inputs[0];
    Aggregate *aggregates =
        arena_copy(planner->arena, plan->aggregates, plan->aggregate_count * sizeof *aggregates);
    *spec = (GroupingSpec){position_exprs(planner, plan->keys[0], input), plan->keys[0].count,
                           aggregates, plan->aggregate_count, expiry_of(planner, input)};
    for (size_t i = 0; aggregates != NULL && i < plan->aggregate_count; i++) {
        spec->expiry = aggregates[i].keeps_first ? EXPIRY_NEVER : spec->expiry;
        if (aggregates[i].argument != NULL) {
            aggregates[i].argument = position_expr(planner, aggregates[i].argument, input);
            if (aggregates[i].argument == NULL) {
                return false;
            }
        }
    }
    return aggregates != NULL && spec->keys != NULL;
}

static const void *specify_aggregate(Planner *planner, const Plan *plan)
{
    AggregateSpec spec = {.keeps_empty_group = plan->keeps_empty_group};
    return specify_grouping(planner, plan, &spec.grouping)
               ? arena_copy(planner->arena, &spec, sizeof spec)
               : NULL;
}

static const void *specify_slice(Planner *planner, const Plan *plan)
{
    SliceSpec spec = {.period = plan->period, .lifetime_ticks = plan->ticks};
    return specify_grouping(planner, plan, &spec.grouping)
               ? arena_copy(planner->arena, &spec, sizeof spec)
               : NULL;
}

static const void *specify_net(Planner *planner, const Plan *plan)
{
    SortKey *keys = arena_copy(planner->arena, plan->order.keys, plan->order.count * sizeof *keys);
    for (size_t i = 0; keys != NULL && i < plan->order.count; i++) {
        keys[i].column = ids_find(plan->columns, keys[i].column);
    }
    bool trusts_batches = plan->inputs[0]->properties.has_net_batches && plan->period == 0 &&
                          plan->order.count == 0 && rule_applies(planner, RULE_NET_BATCHES);
    NetSpec spec = {plan->period,
                    plan->waits_for_close,
                    trusts_batches,
                    {plan->own_inputs.items, plan->own_inputs.count},
                    {keys, plan->order.count}};
    return keys == NULL ? NULL : arena_copy(planner->arena, &spec, sizeof spec);
}

/* A kind that has no spec gets its plan node, since NULL is a failure. */
static const void *specify(Planner *planner, const Plan *plan)
{
    Arena *arena = planner->arena;
    switch (plan->kind) {
    case PLAN_SCAN:
        return arena_copy(arena, plan->fields.items, plan->fields.count * sizeof(size_t));
    case PLAN_VALUES:
        return arena_copy(arena, &(ValuesSpec){plan->exprs.items, plan->row_count},
                          sizeof(ValuesSpec));
    case PLAN_FILTER:
        return position_expr(
            planner,
            expr_connect(planner_builder(planner), EXPR_AND, plan->exprs.items, plan->exprs.count),
            plan->inputs[0]);
    case PLAN_PROJECT:
        return position_exprs(planner, plan->exprs, plan->inputs[0]);
    case PLAN_JOIN:
        return arena_copy(
            arena,
            &(JoinSpec){plan->keys[0].count,
                        {expiry_of(planner, plan->inputs[0]), expiry_of(planner, plan->inputs[1])}},
            sizeof(JoinSpec));
    case PLAN_AGGREGATE:
        return specify_aggregate(planner, plan);
    case PLAN_SLICE:
        return specify_slice(planner, plan);
    case PLAN_LIFETIME:
        return arena_copy(arena, &(LifetimeSpec){plan->ticks}, sizeof(LifetimeSpec));
    case PLAN_RANK:
        return arena_copy(arena,
                          &(RankSpec){plan->keys[0].count, plan->rows, plan->slide, plan->ticks},
                          sizeof(RankSpec));
    case PLAN_NET:
        return specify_net(planner, plan);
    case PLAN_RSTREAM:
        return &plan->instants;
    default:
        return plan;
    }
}

/* A join or a rank wants its keys first, then the columns that it passes on. */
static const Plan *keys_first(Planner *planner, const Plan *plan, size_t side)
{
    const Plan *input = plan->inputs[side];
    Plan node = {.kind = PLAN_PROJECT, .inputs = {input}};
    for (size_t i = 0; i < plan->keys[side].count; i++) {
        const Expr *key = plan->keys[side].items[i];
        if (!exprs_append(planner, &node.exprs, key) ||
            !planner_add_column(planner, "key", key->type, &node.columns)) {
            return NULL;
        }
    }
    for (size_t i = 0; i < plan->columns.count; i++) {
        size_t id = plan->columns.items[i];
        if (ids_find(input->columns, id) != NO_COLUMN &&
            (!exprs_append(planner, &node.exprs, planner_column(planner, id)) ||
             !ids_append(planner, &node.columns, id))) {
            return NULL;
        }
    }
    return plan_make(planner, node);
}

static const Plan *arrange_port(Planner *planner, const Plan *plan, size_t side)
{
    if (plan->kind == PLAN_JOIN || plan->kind == PLAN_RANK) {
        return keys_first(planner, plan, side);
    }
    return plan->kind == PLAN_UNION ? plan_pick(planner, plan->inputs[side], plan->arms[side])
                                    : plan->inputs[side];
}

/* The columns of a port that the node's own keys, or else its consumer's, are copies of. */
static bool partition_of_port(Planner *planner, const Plan *plan, const Plan *port, size_t side,
                              Ids partition, Ids *wanted)
{
    if (plan->kind == PLAN_JOIN || plan->kind == PLAN_RANK) {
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
    bool has_own_key = plan->kind == PLAN_AGGREGATE || plan->kind == PLAN_SLICE;
    *wanted = has_own_key || plan->kind == PLAN_PROJECT ? (Ids){0} : partition;
    return ids_of_plain_columns(planner, sources, wanted);
}

static bool position_partition(Planner *planner, const Plan *plan, Ids partition, ColumnList *list)
{
    Ids positions = {0};
    for (size_t i = 0; ids_include(plan->columns, partition) && i < partition.count; i++) {
        if (!ids_append(planner, &positions, ids_find(plan->columns, partition.items[i]))) {
            return false;
        }
    }
    *list = (ColumnList){positions.items, positions.count};
    return true;
}

static bool build(Builder *builder, const Plan *plan, Ids partition)
{
    static const OperatorClass *const classes[] = {
        [PLAN_SCAN] = &SCAN_OPERATOR,       [PLAN_VALUES] = &VALUES_OPERATOR,
        [PLAN_FILTER] = &FILTER_OPERATOR,   [PLAN_PROJECT] = &PROJECT_OPERATOR,
        [PLAN_REPEAT] = &REPEAT_OPERATOR,   [PLAN_UNION] = &UNION_OPERATOR,
        [PLAN_JOIN] = &JOIN_OPERATOR,       [PLAN_AGGREGATE] = &AGGREGATE_OPERATOR,
        [PLAN_SLICE] = &SLICE_OPERATOR,     [PLAN_LIFETIME] = &LIFETIME_OPERATOR,
        [PLAN_RANK] = &RANK_OPERATOR,       [PLAN_NET] = &NET_OPERATOR,
        [PLAN_ISTREAM] = &ISTREAM_OPERATOR, [PLAN_DSTREAM] = &DSTREAM_OPERATOR,
        [PLAN_RSTREAM] = &RSTREAM_OPERATOR,
    };
    Planner *planner = builder->planner;
    Blueprint *blueprint = builder->blueprint;
    Node node = {.class = classes[plan->kind],
                 .spec = specify(planner, plan),
                 .input = plan->kind == PLAN_SCAN ? plan->input : NO_INPUT,
                 .consumer = NO_NODE};
    if (node.spec == NULL || !row_type_of(planner, plan->columns, &node.output) ||
        !position_partition(planner, plan, partition, &node.partition)) {
        return false;
    }
    size_t producers[2];
    size_t port_count = plan_input_count(plan->kind);
    for (size_t side = 0; side < port_count; side++) {
        const Plan *port = arrange_port(planner, plan, side);
        Ids wanted;
        if (port == NULL || !partition_of_port(planner, plan, port, side, partition, &wanted) ||
            !build(builder, port, wanted)) {
            return false;
        }
        producers[side] = blueprint->count - 1;
        node.ports[side] = blueprint->nodes[producers[side]].output;
    }
    for (size_t side = 0; side < port_count; side++) {
        blueprint->nodes[producers[side]].consumer = blueprint->count;
        blueprint->nodes[producers[side]].consumer_port = side;
    }
    return arena_append(planner->arena, &blueprint->nodes, &blueprint->count, &node, sizeof node);
}

bool plan_build(Planner *planner, const Plan *root, Blueprint *blueprint)
{
    *blueprint = (Blueprint){0};
    Builder builder = {planner, blueprint};
    return build(&builder, root, (Ids){0});
}

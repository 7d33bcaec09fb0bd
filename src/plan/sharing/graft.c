/* The graft that makes a part's output from a trunk's. */
#include "plan/sharing/graft.h"

Planner *graft_planner_create(TimeKind clock, size_t input_count, Arena *arena, Error *error)
{
    static const WatermarkRules no_disorder;
    GraftPlanner *made = arena_allocate(arena, sizeof *made);
    InputSchema **inputs = arena_allocate(arena, input_count * sizeof(InputSchema *));
    if (made == NULL || inputs == NULL) {
        return NULL;
    }
    made->schema = (InputSchema){.name = "",
                                 .is_table = true,
                                 .is_derived = true,
                                 .time_kind = clock,
                                 .time_column = NO_COLUMN,
                                 .order = &no_disorder};
    made->planner = (Planner){arena,
                              error,
                              .clock = clock,
                              .inputs = inputs,
                              .input_count = input_count,
                              .first_stamp = TIME_NEVER};
    for (size_t i = 0; i < input_count; i++) {
        inputs[i] = &made->schema;
    }
    return &made->planner;
}

const Plan *graft_scan(Planner *planner, size_t input, Ids fields, Ids columns,
                       const Properties *like)
{
    Plan *scan = (Plan *)plan_make(
        planner, (Plan){.kind = PLAN_SCAN, .columns = columns, .input = input, .fields = fields});
    if (scan != NULL) {
        scan->properties.expiry = like->expiry;
        scan->properties.has_transient_rows = like->has_transient_rows;
        scan->properties.keeps_input_order = like->keeps_input_order;
    }
    return scan;
}

/* A side with tallies, an order or dead rows has more in its index than its rows. */
static bool can_share_side(const Node *join, size_t side)
{
    const JoinSpec *spec = join->spec;
    bool is_tallied = spec->kind == JOIN_FULL || (spec->kind != JOIN_INNER && side == 0);
    return !is_tallied && spec->inequality_count == 0 && spec->condition == NULL &&
           spec->strict_key_count == spec->key_count &&
           !retention_is_limited(spec->sides[0].retention) &&
           !retention_is_limited(spec->sides[1].retention);
}

int64_t node_window_rows(const Node *node)
{
    const RankSpec *spec = node->spec;
    bool is_plain = node->class == &RANK_OPERATOR && spec->key_count == 0 && spec->slide == 1 &&
                    spec->lifetime_ticks == 0 && !retention_is_limited(spec->retention);
    return is_plain ? spec->rows : 0;
}

TapKind subplan_tap_kind(Subplan subplan)
{
    const Node *node = subplan_node(subplan);
    if (node->consumer == NO_NODE) {
        return TAP_CHANGES;
    }
    const Node *consumer = subplan_node((Subplan){subplan.plan, node->consumer});
    if (consumer->class == &LIFETIME_OPERATOR || node_window_rows(consumer) > 0) {
        return TAP_WINDOW;
    }
    return consumer->class == &JOIN_OPERATOR && can_share_side(consumer, node->consumer_port)
               ? TAP_INDEX
               : TAP_CHANGES;
}

static const JoinSpec *join_above(Subplan port)
{
    return subplan_node((Subplan){port.plan, subplan_node(port)->consumer})->spec;
}

bool derivation_suits_index(const Derivation *derivation, Subplan wanted, Subplan offered)
{
    if (subplan_tap_kind(wanted) != TAP_INDEX || subplan_tap_kind(offered) != TAP_INDEX) {
        return false;
    }
    size_t key_count = join_above(wanted)->key_count;
    bool suits = derivation_only_picks(derivation) && key_count == join_above(offered)->key_count;
    for (size_t i = 0; suits && i < key_count; i++) {
        suits = subplan_form(wanted)->columns[i] == subplan_form(offered)->columns[i];
    }
    return suits;
}

static const void *specify_consumer(TapDesign design, const Derivation *derivation, Arena *arena)
{
    const Node *node = subplan_node(design.wanted);
    const Node *consumer = subplan_node((Subplan){design.wanted.plan, node->consumer});
    const void *planned = consumer->spec;
    if (consumer->class == &RANK_OPERATOR) {
        RankSpec spec = *(const RankSpec *)planned;
        spec.is_fed_removals = true;
        return arena_copy(arena, &spec, sizeof spec);
    }
    if (design.kind == TAP_WINDOW) {
        LifetimeSpec spec = *(const LifetimeSpec *)planned;
        spec.is_fed_removals = true;
        return arena_copy(arena, &spec, sizeof spec);
    }
    JoinSpec spec = *(const JoinSpec *)planned;
    spec.sides[node->consumer_port].shared = design.index;
    spec.sides[node->consumer_port].value_positions = derivation->picks + spec.key_count;
    return arena_copy(arena, &spec, sizeof spec);
}

/* A count or a sum of integers is merged as a slice's would be, and any other result is a value. */
static const Plan *regroup(Planner *planner, const Plan *input, const Plan *wanted, Exprs picked)
{
    size_t key_count = wanted->keys[0].count;
    Plan node = {.kind = PLAN_AGGREGATE,
                 .inputs = {input},
                 .keys = {{picked.items, key_count}},
                 .aggregates = arena_copy(planner->arena, wanted->aggregates,
                                          wanted->aggregate_count * sizeof(Aggregate)),
                 .aggregate_count = wanted->aggregate_count,
                 .keeps_empty_group = wanted->keeps_empty_group};
    bool is_done = node.aggregates != NULL;
    for (size_t i = 0; is_done && i < picked.count; i++) {
        is_done = planner_add_column(planner, "merged", picked.items[i]->type, &node.columns);
    }
    for (size_t i = 0; is_done && i < node.aggregate_count; i++) {
        Aggregate *aggregate = &node.aggregates[i];
        const Expr *result = picked.items[key_count + i];
        aggregate->merges_parts =
            aggregate->kind == AGGREGATE_COUNT ||
            (aggregate->kind == AGGREGATE_SUM && type_is_integer(aggregate->argument->type));
        aggregate->argument = aggregate->merges_parts
                                  ? expr_cast(planner_builder(planner), result,
                                              aggregate_partial_type(aggregate), CAST_ASSIGNMENT)
                                  : result;
        is_done = aggregate->argument != NULL;
    }
    return is_done ? plan_make(planner, node) : NULL;
}

/* Each offered column has its position for its id. The scan leaves out those that nothing reads. */
static const Plan *plan_tap(Planner *planner, TapDesign design, const Derivation *derivation)
{
    RowType type = subplan_node(design.offered)->output;
    Ids picks = {derivation->picks, subplan_node(design.wanted)->output.count};
    const Properties *like = &subplan_origin(design.offered)->properties;
    Ids all = {0};
    Ids read = {0};
    bool is_done = true;
    for (size_t i = 0; is_done && i < type.count; i++) {
        is_done = planner_add_column(planner, "shared", type.types[i], &all);
    }
    if (design.kind == TAP_INDEX || derivation_only_picks(derivation)) {
        Ids fields = design.kind == TAP_INDEX ? all : picks;
        return is_done ? graft_scan(planner, 0, fields, fields, like) : NULL;
    }
    for (size_t i = 0; is_done && i < picks.count; i++) {
        is_done = ids_add(planner, &read, picks.items[i]);
    }
    for (size_t i = 0; is_done && i < derivation->conditions.count; i++) {
        is_done = ids_add_read(planner, &read, derivation->conditions.items[i]);
    }
    Exprs picked;
    const Plan *scan = is_done ? graft_scan(planner, 0, read, read, like) : NULL;
    const Plan *rows = scan == NULL ? NULL : plan_filter(planner, scan, derivation->conditions);
    if (rows == NULL || !planner_columns(planner, picks, &picked)) {
        return NULL;
    }
    rows = derivation->regroups ? regroup(planner, rows, subplan_origin(design.wanted), picked)
                                : plan_project(planner, rows, picked, NULL);
    Plan coarsen = {.kind = PLAN_NET,
                    .inputs = {rows},
                    .period = subplan_form(design.wanted)->period,
                    .waits_for_close = true};
    return derivation->coarsens ? plan_make(planner, coarsen) : rows;
}

bool graft_for_tap(Graft *graft, TapDesign design, Arena *arena, Error *error)
{
    Derivation derivation;
    Planner *planner = graft_planner_create(design.wanted.plan->planner.clock, 1, arena, error);
    if (planner == NULL || !derive(design.wanted, design.offered, arena, &derivation)) {
        return false;
    }
    if (!derivation.is_possible ||
        (design.kind != TAP_CHANGES && design.kind != subplan_tap_kind(design.wanted))) {
        return error_set(error, SQLSTATE_DATA_CORRUPTED, "a query does not fit the part it shares");
    }
    const Plan *plan = plan_tap(planner, design, &derivation);
    *graft = (Graft){.node = design.wanted.node, .derivation = derivation};
    if (design.kind != TAP_CHANGES) {
        graft->consumer_spec = specify_consumer(design, &derivation, arena);
    }
    return plan != NULL && plan_build(planner, plan, &graft->blueprint) &&
           (design.kind == TAP_CHANGES || graft->consumer_spec != NULL);
}

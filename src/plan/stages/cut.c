/* From a plan to its stages: it gets its exchanges, and its blueprint is cut at each. */
#include "plan/stages/stager.h"

#include "base/hash.h"
#include "plan/explain.h"

typedef struct Cutter {
    const Stager *stager;
    const Blueprint *whole;
    Staging *staging;
} Cutter;

static const Plan *plan_of(const Node *node)
{
    return node->origin;
}

static bool add_stage(const Cutter *cutter, JobStage stage)
{
    Staging *staging = cutter->staging;
    return arena_append(cutter->stager->planner->arena, &staging->stages, &staging->count, &stage,
                        sizeof stage);
}

/* ---- The stages that read inputs ---- */

static size_t find_reading_stage(const Staging *staging, size_t input)
{
    size_t stage = 0;
    while (ids_find(staging->stages[stage].inputs, input) == NO_COLUMN) {
        stage++;
    }
    return stage;
}

/* One task reads all files, lowest watermark first, so that none runs ahead of the others. */
static bool add_reading_stages(const Cutter *cutter)
{
    Planner *planner = cutter->stager->planner;
    JobStage reader = {.single_reason = "files are read in one order"};
    for (size_t i = 0; i < planner->input_count; i++) {
        Supply supply = cutter->stager->request->supplies[i];
        JobStage fed = {.single_reason =
                            supply.is_partitioned ? NULL : "its rows come in one order",
                        .is_fed = true};
        if (!ids_append(planner, supply.is_fed ? &fed.inputs : &reader.inputs, i) ||
            (supply.is_fed && !add_stage(cutter, fed))) {
            return false;
        }
    }
    return reader.inputs.count == 0 || add_stage(cutter, reader);
}

/* ---- Where the stage's key is in each node's rows ---- */

/* Of the columns that hold a part of the key, the first; but one of `preferred` if there is any. */
static bool find_key_positions(Planner *planner, const Plan *plan, Ids preferred, ColumnList *key)
{
    Spread spread;
    Ids positions = {0};
    bool is_done = find_spread(planner, plan, &spread);
    for (size_t nth = 0; is_done && nth < spread.width; nth++) {
        Ids holders = spread.holders[nth];
        size_t chosen = 0;
        while (chosen < holders.count && ids_find(preferred, holders.items[chosen]) == NO_COLUMN) {
            chosen++;
        }
        size_t holder = holders.items[chosen < holders.count ? chosen : 0];
        is_done = ids_append(planner, &positions, ids_find(plan->columns, holder));
    }
    *key = (ColumnList){positions.items, positions.count};
    return is_done;
}

/* An aggregate's saved rows have the columns of its output, and not those of its port. */
static bool note_stage_key(const Cutter *cutter, const Node *original, Node *node)
{
    Planner *planner = cutter->stager->planner;
    const Plan *plan = plan_of(node);
    if (plan->kind == PLAN_AGGREGATE || plan->kind == PLAN_SLICE) {
        bool is_found = find_key_positions(planner, plan, (Ids){0}, &node->lane_key);
        node->port_lane_keys[0] = node->lane_key;
        return is_found;
    }

    /* The keys of an over can be anywhere in its port. Those of any other come first. */
    Ids own_keys = plan->kind == PLAN_OVER ? plan->properties.partition : (Ids){0};
    bool is_done = true;
    for (size_t side = 0; is_done && side < plan_input_count(plan->kind); side++) {
        const Plan *port = plan_of(&cutter->whole->nodes[original->producers[side]]);
        Spread spread;
        is_done = find_spread(planner, port, &spread) &&
                  find_key_positions(planner, port, own_keys, &node->port_lane_keys[side]);
        node->is_broadcast[side] = spread.kind == SPREAD_IN_ALL;
    }
    return is_done;
}

/* ---- Fragments ---- */

/* A fragment while its nodes are copied. */
typedef struct Draft {
    JobStage stage; /* that it would be, unless it reads an input */
    Fragment fragment;
    Ids positions; /* of its nodes in the whole blueprint */
    size_t input;  /* that it reads, or NO_INPUT */
} Draft;

/* `*stage` is the one that gets the fragment whose root is at `top`. */
static bool cut_fragment(const Cutter *cutter, size_t root, Fragment fragment, size_t *stage);

static bool add_port(const Cutter *cutter, Draft *draft, size_t position, Node *scan)
{
    Planner *planner = cutter->stager->planner;
    const Plan *exchange = plan_of(scan);
    JobStage *stage = &draft->stage;
    Ids columns = {0};
    Ids key = {0};
    bool is_done = true;
    for (size_t i = 0; is_done && i < scan->output.count; i++) {
        is_done = ids_append(planner, &columns, i);
    }
    for (size_t i = 0; is_done && i < exchange->keys[0].count; i++) {
        is_done = ids_append(planner, &key,
                             ids_find(exchange->columns, exchange->keys[0].items[i]->column));
    }
    StagePort port = {NO_STAGE, scan->output, exchange->addressing, {key.items, key.count}};
    Fragment sent = {.top = position,
                     .exchange = exchange,
                     .key = port.key,
                     .stage = NO_STAGE,
                     .port = stage->port_count};
    size_t root = scan->producers[0];
    scan->input = stage->port_count;
    scan->spec = columns.items;
    scan->producers[0] = NO_NODE;
    if (exchange->addressing == ADDRESS_THE_ONE) {
        stage->single_reason = exchange->reason;
    }
    return is_done && cut_fragment(cutter, root, sent, &port.sender) &&
           ids_add(planner, &stage->senders, port.sender) &&
           arena_append(planner->arena, &stage->ports, &stage->port_count, &port, sizeof port);
}

static bool copy_node(const Cutter *cutter, Draft *draft, size_t position)
{
    Planner *planner = cutter->stager->planner;
    Blueprint *blueprint = &draft->fragment.blueprint;
    const Node *original = &cutter->whole->nodes[position];
    const Plan *plan = plan_of(original);
    Node node = *original;
    node.consumer = NO_NODE;
    bool is_done = plan->kind == PLAN_EXCHANGE ? add_port(cutter, draft, position, &node)
                                               : note_stage_key(cutter, original, &node);
    for (size_t side = 0; is_done && side < 2 && node.producers[side] != NO_NODE; side++) {
        is_done = copy_node(cutter, draft, node.producers[side]);
        node.producers[side] = blueprint->count - 1;
    }
    for (size_t side = 0; is_done && side < 2 && node.producers[side] != NO_NODE; side++) {
        blueprint->nodes[node.producers[side]].consumer = blueprint->count;
    }
    if (plan->kind == PLAN_SCAN) {
        draft->input = plan->input;
    } else if (plan_input_count(plan->kind) == 0 && draft->stage.single_reason == NULL) {
        draft->stage.single_reason = "it makes rows of its own";
    }
    draft->stage.follows_clock |= node_follows_clock(cutter->stager, plan);
    return is_done && ids_append(planner, &draft->positions, position) &&
           arena_append(planner->arena, &blueprint->nodes, &blueprint->count, &node, sizeof node);
}

/* A stage that hears from no other but readers gets the query's clock from all of them. */
static bool connect_stage(const Cutter *cutter, size_t number)
{
    Planner *planner = cutter->stager->planner;
    JobStage *stages = cutter->staging->stages;
    Ids *senders = &stages[number].senders;
    bool is_told = false;
    for (size_t i = 0; i < senders->count; i++) {
        is_told |= stages[senders->items[i]].inputs.count == 0;
    }
    bool is_done = true;
    for (size_t i = 0; is_done && !is_told && stages[i].inputs.count > 0; i++) {
        is_done = ids_add(planner, senders, i);
    }
    for (size_t i = 0; is_done && i < senders->count; i++) {
        is_done = ids_append(planner, &stages[senders->items[i]].receivers, number);
    }
    return is_done;
}

static bool cut_fragment(const Cutter *cutter, size_t root, Fragment fragment, size_t *stage)
{
    Staging *staging = cutter->staging;
    Draft draft = {.fragment = fragment, .input = NO_INPUT};
    if (!copy_node(cutter, &draft, root)) {
        return false;
    }
    *stage = draft.input != NO_INPUT ? find_reading_stage(staging, draft.input) : staging->count;
    for (size_t i = 0; i < draft.positions.count; i++) {
        staging->stage_of_node[draft.positions.items[i]] = *stage;
    }
    if (draft.input == NO_INPUT &&
        !(add_stage(cutter, draft.stage) && connect_stage(cutter, *stage))) {
        return false;
    }
    JobStage *own = &staging->stages[*stage];
    return arena_append(cutter->stager->planner->arena, &own->fragments, &own->fragment_count,
                        &draft.fragment, sizeof draft.fragment);
}

/* A receiver has its number only after its senders have theirs. */
static void address_fragments(const Staging *staging)
{
    for (size_t i = 0; i < staging->count; i++) {
        const JobStage *stage = &staging->stages[i];
        for (size_t j = 0; j < stage->fragment_count; j++) {
            Fragment *fragment = &stage->fragments[j];
            fragment->stage =
                fragment->exchange != NULL ? staging->stage_of_node[fragment->top] : NO_STAGE;
        }
    }
}

bool plan_stages(QueryPlan *plan, const StageRequest *request, Staging *staging)
{
    Planner *planner = &plan->planner;
    Stager stager = {planner, request, .has_periods = plan->bound.lineage.period_count > 0};
    *staging = (Staging){0};
    bool follows_clock = false;
    for (size_t i = 0; i < plan->blueprint.count; i++) {
        staging->closes_windows |= node_closes_windows(plan_of(&plan->blueprint.nodes[i]));
        follows_clock |= node_follows_clock(&stager, plan_of(&plan->blueprint.nodes[i]));
    }
    stager.gathers_clock = staging->closes_windows && follows_clock && !request->has_until;
    plan->root = drop_idle_ties(&stager, plan->root);
    const Plan *root = plan->root != NULL && check_can_be_hosted(plan, request)
                           ? arrange_stages(&stager, plan->root)
                           : NULL;
    if (root == NULL || !plan_build(planner, root, &plan->blueprint)) {
        return false;
    }
    plan->root = root;
    size_t top = plan->blueprint.count - 1;
    staging->stage_of_node = arena_allocate(planner->arena, (top + 1) * sizeof(size_t));
    Cutter cutter = {&stager, &plan->blueprint, staging};
    size_t last;
    if (staging->stage_of_node == NULL || !add_reading_stages(&cutter) ||
        !cut_fragment(&cutter, top, (Fragment){.top = top}, &last)) {
        return false;
    }
    address_fragments(staging);
    return true;
}

static uint64_t add_columns(uint64_t hash, ColumnList columns)
{
    for (size_t i = 0; i < columns.count; i++) {
        hash = hash_word(hash, columns.positions[i]);
    }
    return hash_word(hash, columns.count);
}

static uint64_t add_node(uint64_t hash, const Node *node)
{
    const char *name = plan_line_operator(&(PlanLine){.node = plan_of(node)});
    hash = hash_bytes(hash, name, strlen(name));
    for (size_t i = 0; i < node->output.count; i++) {
        TypeName type = type_name(node->output.types[i]);
        hash = hash_bytes(hash, type.text, strlen(type.text));
    }
    for (size_t side = 0; side < 2; side++) {
        hash = hash_word(add_columns(hash, node->port_lane_keys[side]), node->is_broadcast[side]);
    }
    return hash;
}

uint64_t stage_fingerprint(const JobStage *stage)
{
    uint64_t hash =
        hash_word(stage->fragment_count, !stage->is_fed && stage->single_reason != NULL);
    for (size_t i = 0; i < stage->fragment_count; i++) {
        const Blueprint *blueprint = &stage->fragments[i].blueprint;
        for (size_t node = 0; node < blueprint->count; node++) {
            hash = add_node(hash, &blueprint->nodes[node]);
        }
        hash = add_columns(hash, stage->fragments[i].key);
    }
    return hash;
}

/* A query's edits, and the graph that follows from them. */
#include "engine/sharing/trunk.h"

#include "plan/divisions.h"

void wiring_init(Wiring *wiring, Memory *memory)
{
    *wiring = (Wiring){
        .sleeps_until = TIME_BEFORE_ALL, .joined_at = TIME_BEFORE_ALL, .left_at = TIME_NEVER};
    arena_init(&wiring->arena, memory);
}

static void free_edits(Edit *edit)
{
    while (edit != NULL) {
        Edit *next = edit->next;
        if (edit->tap.trunk != NULL) {
            tap_dismiss_understudy(&edit->tap);
            trunk_remove_tap(&edit->tap);
        }
        arena_release(&edit->arena);
        memory_free(edit);
        edit = next;
    }
}

void query_release_wiring(Query *query)
{
    Wiring *wiring = &query->wiring;
    if (wiring->tap_count > 0) {
        sharing_ask_review(query->engine);
    }
    query_remove_routes(query);
    query_forget_watches(query);
    free_edits(wiring->edits);
    arena_release(&wiring->arena);
    memory_free(wiring->join_changes);
    wiring_init(wiring, &query->engine->memory);
}

Edit *query_find_edit(const Query *query, size_t node)
{
    Edit *edit = query->wiring.edits;
    while (edit != NULL && edit->graft.node != node) {
        edit = edit->next;
    }
    return edit;
}

GraphNode query_find_node(const Query *query, size_t node)
{
    Graph *graph = (Graph *)&query->graph;
    bool is_as_planned = graph->blueprint.nodes == query->plan->blueprint.nodes;
    return (GraphNode){graph,
                       is_as_planned ? node : blueprint_find_position(&graph->blueprint, node)};
}

/*
 * What a tap does for the node above it ties the two together. So does a netting: its consumer may
 * count on having an instant in one step, and at the top it decides when an open one is shown.
 */
bool query_can_part_with(const Query *query, size_t node)
{
    Subplan part = {query->plan, node};
    const Form *form = subplan_form(part);
    const Plan *plan = subplan_origin(part);
    const Edit *edit = query_find_edit(query, node);
    bool is_own_slice = plan->kind == PLAN_SLICE && edit == NULL;
    return form->is_shareable && (!form->is_sliced || is_own_slice) &&
           (plan->kind != PLAN_NET || plan->period > 0) &&
           (edit == NULL || edit->graft.consumer_spec == NULL) &&
           query_find_node(query, node).index != NO_NODE;
}

/* The newest comes first. */
static Edit *add_edit(Query *query)
{
    Edit *edit = memory_allocate_zeroed(&query->engine->memory, 1, sizeof *edit);
    if (edit != NULL) {
        arena_init(&edit->arena, &query->engine->memory);
        edit->graft.node = NO_NODE;
        edit->next = query->wiring.edits;
        query->wiring.edits = edit;
    }
    return edit;
}

Edit *query_add_tap(Query *query, size_t node, Trunk *trunk, TapKind kind)
{
    Subplan wanted = {query->plan, node};
    TapDesign design = {wanted, trunk_subplan(trunk), kind, trunk->index};
    Edit *edit = add_edit(query);
    if (edit == NULL || !graft_for_tap(&edit->graft, design, &edit->arena, &query->engine->error)) {
        return NULL;
    }
    edit->tap = (Tap){query, .node = node, .kind = kind, .position = trunk->log.end,
                      .expiry = trunk->log.end};
    edit->tap.rows = kind == TAP_WINDOW ? part_window_rows((Part){query, node}) : 0;
    if (kind == TAP_WINDOW && edit->tap.rows == 0) {
        edit->tap.ticks = ((const LifetimeSpec *)edit->graft.consumer_spec)->ticks;
    }
    return trunk_add_tap(trunk, &edit->tap) ? edit : NULL;
}

Edit *query_add_join_order(Query *query, size_t top, const JoinOrder *order)
{
    Error *error = &query->engine->error;
    Edit *edit = add_edit(query);
    JoinGroup *group = edit == NULL ? NULL : arena_allocate(&edit->arena, sizeof *group);
    if (group == NULL ||
        !join_group_init(group, (Subplan){query->plan, top}, &edit->arena, error)) {
        return NULL;
    }
    if (!join_order_is_whole(order, group->leaf_count)) {
        error_set(error, SQLSTATE_DATA_CORRUPTED, "a query does not fit the order of its joins");
        return NULL;
    }
    edit->group = group;
    return graft_for_order(&edit->graft, group, order) ? edit : NULL;
}

static bool is_covered(const Query *query, const Edit *edit)
{
    bool is_newer = true;
    for (const Edit *other = query->wiring.edits; other != NULL; other = other->next) {
        is_newer &= other != edit;
        bool is_over =
            other->tap.trunk != NULL &&
            subplan_has_node((Subplan){query->plan, other->graft.node}, edit->graft.node);
        if (other->graft.node == edit->graft.node ? is_newer : is_over) {
            return true;
        }
    }
    return false;
}

static Edit *take_covered_edits(Query *query)
{
    Edit *covered = NULL;
    for (Edit **link = &query->wiring.edits; *link != NULL;) {
        Edit *edit = *link;
        if (!is_covered(query, edit)) {
            link = &edit->next;
            continue;
        }
        *link = edit->next;
        edit->next = covered;
        covered = edit;
    }
    return covered;
}

static bool lay_out(Query *query, Blueprint *blueprint)
{
    Wiring *wiring = &query->wiring;
    const Planner *planner = &query->plan->planner;
    Arena *arena = &wiring->arena;
    size_t *inputs = arena_allocate(arena, planner->input_count * sizeof *inputs);
    Arrangement arrangement = {query_subplan(query), .inputs = inputs};
    bool is_done = inputs != NULL;
    for (size_t i = 0; is_done && i < planner->input_count; i++) {
        const Reader *reader = query_find_reader(query, planner->inputs[i]);
        inputs[i] = reader == NULL ? NO_INPUT : (size_t)(reader - query->readers);
    }
    for (Edit *edit = wiring->edits; is_done && edit != NULL; edit = edit->next) {
        const Graft *graft = &edit->graft;
        Tap *tap = &edit->tap;
        edit->graft.input = query->input_count + wiring->tap_count;
        is_done = arena_append(arena, &arrangement.grafts, &arrangement.graft_count, &graft,
                               sizeof(Graft *)) &&
                  (tap->trunk == NULL ||
                   arena_append(arena, &wiring->taps, &wiring->tap_count, &tap, sizeof(Tap *)));
    }
    if (query->trunk != NULL && query->trunk->slicing.shared_cuts != NULL) {
        arrangement.root_spec = &query->trunk->slicing;
    }
    if (!is_done || !arrangement_build(&arrangement, arena, blueprint)) {
        return false;
    }
    blueprint->profile = query->trunk == NULL ? query->plan->blueprint.profile : NULL;
    return query->environment.lane_count <= 1 || blueprint_divide(*blueprint, arena);
}

typedef struct JoinPart {
    GraphNode join;
    int part;
} JoinPart;

static bool load_join_part(void *context, const Batch *rows)
{
    const JoinPart *to = context;
    return graph_load_node(to->join.graph, to->join.index, to->part, rows);
}

/* A side that has come to be shared is left behind. */
static bool copy_join(GraphNode to, GraphNode from)
{
    const JoinSpec *new = to.graph->blueprint.nodes[to.index].spec;
    const JoinSpec *old = from.graph->blueprint.nodes[from.index].spec;
    bool is_done = true;
    for (int part = 0; is_done && part <= JOIN_PART_ROW_COUNT; part++) {
        bool is_left = part < 2 && new->sides[part].shared != old->sides[part].shared;
        is_done = is_left || operator_visit_state(
                                 from, part, (BatchVisitor){load_join_part, &(JoinPart){to, part}});
    }
    return is_done;
}

static bool take_state(GraphNode to, Graph *const donors[2], Error *error)
{
    const Node *node = &to.graph->blueprint.nodes[to.index];
    GraphNode from = {.index = NO_NODE};
    for (size_t i = 0; from.index == NO_NODE && i < 2 && donors[i] != NULL; i++) {
        from = (GraphNode){donors[i], blueprint_find_copy(&donors[i]->blueprint, node)};
    }
    if (from.index == NO_NODE) {
        return true;
    }
    if (operators_can_swap(to, from)) {
        operators_swap(to, from);
        return true;
    }
    return node->class == &JOIN_OPERATOR ? copy_join(to, from)
                                         : operator_copy_state(to, from, error);
}

/* The rows that a reader holds are for its own scans. */
static void mark_tapped_readers(Query *query)
{
    const Blueprint *blueprint = &query->graph.blueprint;
    for (size_t i = 0; i < query->input_count; i++) {
        Reader *reader = &query->readers[i];
        bool has_scan = false;
        for (size_t j = 0; j < blueprint->count; j++) {
            has_scan |= blueprint->nodes[j].input == i;
        }
        if (reader->is_scanned && !has_scan) {
            reader->is_scanned = false;
            reader->is_tapped = true;
            row_queue_release(&reader->unstamped);
            netter_release(&reader->early);
            netter_init(&reader->early, reader->unstamped.type, (SortOrder){0},
                        query->environment.hasher, query->environment.batch_rows, &query->memory);
        }
    }
}

bool query_rewire(Query *query, Graph *donor)
{
    Wiring *wiring = &query->wiring;
    Graph old = query->graph;
    Arena old_arena = wiring->arena;
    Edit *covered = take_covered_edits(query);
    query_remove_routes(query);
    arena_init(&wiring->arena, &query->engine->memory);
    wiring->taps = NULL;
    wiring->tap_count = 0;
    wiring->version++;
    wiring->sleeps_until = TIME_BEFORE_ALL;
    query->graph = (Graph){0};

    Blueprint blueprint;
    bool is_done =
        lay_out(query, &blueprint) && graph_init(&query->graph, blueprint, &query->environment);
    for (size_t i = 0; is_done && i < blueprint.count; i++) {
        is_done =
            take_state((GraphNode){&query->graph, i}, (Graph *[]){&old, donor}, &query->error);
    }
    graph_release(&old);
    arena_release(&old_arena);
    free_edits(covered);
    if (!is_done) {
        graph_release(&query->graph);
        query->graph.blueprint.count = 0;
        return false;
    }
    mark_tapped_readers(query);
    return query_add_routes(query);
}

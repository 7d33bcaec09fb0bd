/* Making one running part do for two. */
#include "engine/sharing/trunk.h"

static bool hold_early(void *context, const Batch *rows)
{
    Reader *reader = context;
    return netter_add(&reader->early, rows, &reader->input->engine->scratch);
}

static bool take_place_of(Reader *reader, Reader *model)
{
    Arena *scratch = &reader->input->engine->scratch;
    reader->position = model->position;
    reader->origin = model->origin;
    *reader->start = *model->start;
    return row_queue_visit(&model->unstamped, (BatchVisitor){reader_hold_unstamped, reader},
                           scratch) &&
           netter_read(&model->early, 0, (BatchVisitor){hold_early, reader}, scratch);
}

/* They keep their order. */
static void move_edits(Query *from, Trunk *trunk)
{
    Edit **end = &trunk->query.wiring.edits;
    for (Edit **link = &from->wiring.edits; *link != NULL;) {
        Edit *edit = *link;
        if (!subplan_has_node(trunk_subplan(trunk), edit->graft.node)) {
            link = &edit->next;
            continue;
        }
        *link = edit->next;
        edit->next = NULL;
        tap_dismiss_understudy(&edit->tap);
        edit->tap.member = &trunk->query;
        *end = edit;
        end = &edit->next;
    }
}

static bool fill_index(Trunk *trunk, const Query *query)
{
    const Node *port = subplan_node(trunk_subplan(trunk));
    return trunk_add_index(trunk) &&
           operator_visit_state(query_find_node(query, port->consumer), (int)port->consumer_port,
                                (BatchVisitor){trunk_index_rows, trunk});
}

Trunk *query_extract(Query *query, size_t node, TapKind kind)
{
    Trunk *trunk = trunk_create(query, node);
    if (trunk == NULL) {
        return NULL;
    }
    Query *own = &trunk->query;
    own->frontier = query->frontier;
    own->first_instant = query->first_instant;
    own->has_started = query->has_started;
    own->wiring.joined_at = query->wiring.joined_at;
    bool is_done = kind != TAP_INDEX || fill_index(trunk, query);
    for (size_t i = 0; is_done && i < own->input_count; i++) {
        Reader *reader = &own->readers[i];
        is_done = take_place_of(reader, query_find_reader(query, &reader->input->schema));
    }
    if (!is_done) {
        return NULL;
    }
    query_forget_watches(query);
    query_remove_routes(query);
    move_edits(query, trunk);
    is_done = query_add_tap(query, node, trunk, kind) != NULL && query_rewire(own, &query->graph) &&
              query_rewire(query, NULL);
    if (!is_done) {
        graph_release(&query->graph);
        query->graph.blueprint.count = 0;
        query->wiring.tap_count = 0;
    }
    return is_done ? trunk : NULL;
}

/* A part of a slice serves as well as the whole, so two slices agree once both have been ended. */
static bool end_slices(Query *query)
{
    query->wiring.sleeps_until = TIME_BEFORE_ALL;
    return !query->has_started ||
           graph_advance(&query->graph, (Step){query->frontier, .ends_slices = true});
}

/* What the graft gives meanwhile, the query has had already from the part that it replaces. */
static bool rewire_with_groups(Query *query, const Edit *edit)
{
    Query *trunk = &edit->tap.trunk->query;
    int64_t period = time_max(query->plan->forms[edit->graft.node].period, 1);
    Time boundary = time_round_up(query->frontier.closed + 1, period) - period;
    Rehearsal rehearsal;
    bool is_done = rehearsal_init(&rehearsal, query, edit->graft.blueprint, (BatchVisitor){0});
    rehearsal.time = boundary;
    is_done = is_done && graph_start(&rehearsal.graph, boundary) &&
              query_announce(trunk, trunk->graph.blueprint.count - 1, boundary,
                             (BatchVisitor){rehearsal_feed, &rehearsal}) &&
              graph_advance(&rehearsal.graph, (Step){.frontier = frontier_closed_at(boundary)}) &&
              query_rewire(query, &rehearsal.graph);
    graph_release(&rehearsal.graph);
    return is_done;
}

TapKind part_tap_kind(Part part)
{
    bool holds_rows = part.query->has_started && part_window_rows(part) > 0;
    return holds_rows ? TAP_CHANGES : subplan_tap_kind(part_subplan(part));
}

/* The offered part's own query gains what it can from the trunk too. */
Trunk *parts_merge(Part wanted, Part offered, TapKind kind)
{
    Query *member = wanted.query;
    if (subplan_origin(part_subplan(wanted))->kind == PLAN_SLICE &&
        (!end_slices(member) || !end_slices(offered.query))) {
        return NULL;
    }
    TapKind own_kind = part_tap_kind(offered);
    own_kind = own_kind == TAP_INDEX && kind != TAP_INDEX ? TAP_CHANGES : own_kind;
    Trunk *trunk = part_is_trunk(offered) ? offered.query->trunk
                                          : query_extract(offered.query, offered.node, own_kind);
    const Edit *edit = trunk == NULL ? NULL : query_add_tap(member, wanted.node, trunk, kind);
    if (edit == NULL) {
        return NULL;
    }
    query_forget_watches(member);
    bool needs_groups = edit->graft.derivation.regroups && member->has_started;
    return (needs_groups ? rewire_with_groups(member, edit) : query_rewire(member, NULL)) ? trunk
                                                                                          : NULL;
}

/* What EXPLAIN ANALYZE and the system tables show of sharing and adaptation. */
#include "engine/sharing/trunk.h"

#include "dataflow/profile.h"

/* The lowest tap at a node or above it. */
static const Edit *find_tap_over(const Query *query, size_t node)
{
    for (const Edit *edit = query->wiring.edits; edit != NULL; edit = edit->next) {
        if (edit->tap.trunk != NULL &&
            subplan_has_node((Subplan){query->plan, edit->graft.node}, node)) {
            return edit;
        }
    }
    return NULL;
}

/* The node of a trunk that is most like it: of its kind and family, and with its rows if any has.
 */
static size_t find_counterpart(const Trunk *trunk, Subplan wanted)
{
    Subplan whole = trunk_subplan(trunk);
    size_t found = NO_NODE;
    for (size_t node = subplan_form(whole)->first_node; node <= whole.node; node++) {
        Subplan other = {whole.plan, node};
        if (subplan_origin(other)->kind != subplan_origin(wanted)->kind ||
            subplan_form(other)->family != subplan_form(wanted)->family) {
            continue;
        }
        if (form_of_rows(subplan_form(other)) == form_of_rows(subplan_form(wanted))) {
            return node;
        }
        found = node;
    }
    return found;
}

static size_t count_users(const Query *query)
{
    size_t count = query->trunk == NULL;
    for (size_t i = 0; query->trunk != NULL && i < query->trunk->tap_count; i++) {
        count += count_users(query->trunk->taps[i]->member);
    }
    return count;
}

/* Where the work of a node is done. */
static Part find_worker(const Query *query, size_t node)
{
    const Edit *edit = find_tap_over(query, node);
    if (edit == NULL || (edit->graft.node == node && edit->graft.derivation.regroups)) {
        return (Part){(Query *)query, node};
    }
    const Trunk *trunk = edit->tap.trunk;
    size_t counterpart = find_counterpart(trunk, (Subplan){query->plan, node});
    return counterpart == NO_NODE ? (Part){(Query *)query, node}
                                  : find_worker(&trunk->query, counterpart);
}

/* The operator of a tap's graft that stands in for a node below its top, or NO_NODE. */
static size_t find_stand_in(Part part)
{
    const Edit *edit = find_tap_over(part.query, part.node);
    const Blueprint *running = &part.query->graph.blueprint;
    for (size_t i = 0; edit != NULL && i < running->count; i++) {
        if (running->nodes[i].position == edit->graft.node &&
            running->nodes[i].class == subplan_node(part_subplan(part))->class) {
            return i;
        }
    }
    return NO_NODE;
}

/* A graft of joins is measured as one, at its top. */
static Measurement measure_part(Part part)
{
    const Graph *graph = &part.query->graph;
    size_t top = query_find_node(part.query, part.node).index;
    top = top == NO_NODE ? find_stand_in(part) : top;
    if (top == NO_NODE) {
        return (Measurement){0};
    }
    Measurement whole = graph_measure(graph, top);
    for (size_t i = 0; query_find_edit(part.query, part.node) != NULL && i < top; i++) {
        const Node *node = &graph->blueprint.nodes[i];
        if (node->position == part.node && node->class->count_state != NULL) {
            Measurement own = graph_measure(graph, i);
            whole.state_rows += own.state_rows;
            whole.state_bytes += own.state_bytes;
        }
    }
    return whole;
}

Measurement query_measure_node(const Query *query, size_t node, size_t *sharer_count)
{
    Part worker =
        query->wiring.edits == NULL ? (Part){(Query *)query, node} : find_worker(query, node);
    Measurement measured = measure_part(worker);
    const Node *planned = subplan_node(part_subplan(worker));
    for (size_t side = 0; side < 2; side++) {
        const Edit *below = query_find_edit(worker.query, planned->producers[side]);
        if (below != NULL && below->tap.kind == TAP_WINDOW) {
            measured.state_rows += (size_t)(below->tap.position - below->tap.expiry);
        } else if (below != NULL && below->tap.kind == TAP_INDEX) {
            measured.state_rows += below->tap.trunk->index->index.entries.store.count;
        }
    }
    *sharer_count = count_users(worker.query);
    return measured;
}

NodeWorker query_find_worker(const Query *query, size_t node)
{
    Part worker = find_worker(query, node);
    const Form *planned = subplan_form((Subplan){query->plan, node});
    return (NodeWorker){worker.query->id, worker.node,
                        form_of_rows(subplan_form(part_subplan(worker))) != form_of_rows(planned)};
}

static double count_scanned(const Query *query, const QueryPlan *plan, size_t input)
{
    const Profile *profile = plan->blueprint.profile;
    uint64_t most = 0;
    for (size_t i = 0; i < plan->blueprint.count; i++) {
        size_t sharer_count;
        uint64_t count = 0;
        if (plan->blueprint.nodes[i].input == input) {
            count += profile == NULL ? 0 : profile->measurements[i].statistics.rows_out;
            count +=
                query == NULL ? 0 : query_measure_node(query, i, &sharer_count).statistics.rows_out;
        }
        most = count > most ? count : most;
    }
    const Reader *reader = query == NULL ? NULL : &query->readers[input];
    if (reader != NULL && reader->origin != UNIQUE_ORIGIN &&
        reader->position - reader->origin > most) {
        most = reader->position - reader->origin;
    }
    return (double)most;
}

const Estimate *query_estimate_so_far(const Query *query, const QueryPlan *plan, Arena *arena)
{
    const Planner *planner = &plan->planner;
    InputFacts *inputs = arena_allocate(arena, planner->input_count * sizeof *inputs);
    for (size_t i = 0; inputs != NULL && i < planner->input_count; i++) {
        const Input *input = input_of(planner->inputs[i]);
        inputs[i] = (InputFacts){count_scanned(query, plan, i), (double)input->table.rows.count,
                                 .samples = input->fanout.samples};
    }
    Facts facts = {.inputs = inputs, .ticks = 1};
    if (query != NULL && query->has_started) {
        facts.ticks += (double)query->frontier.released - (double)query->first_instant;
    }
    return inputs == NULL ? NULL : estimate_nodes(&plan->blueprint, facts, arena);
}

static void explain_tap(const Edit *edit, int indent, Buffer *text)
{
    static const char *const shared[] = {
        [TAP_CHANGES] = "this part runs once",
        [TAP_WINDOW] = "this part runs once, and one buffer holds its rows",
        [TAP_INDEX] = "this part runs once, and one index holds its rows",
    };
    const Derivation *derivation = &edit->graft.derivation;
    size_t count = count_users(&edit->tap.trunk->query);
    if (count == 1 && edit->tap.trunk->query.plan == edit->tap.member->plan) {
        return;
    }
    if (count == 1) {
        buffer_format(text, "%*sKept: this part goes on from an earlier query", indent, "");
    } else {
        buffer_format(text, "%*sShared: %s, for %zu readers", indent, "", shared[edit->tap.kind],
                      count);
    }
    const char *steps[] = {derivation->conditions.count > 0 ? "filters" : NULL,
                           derivation->regroups ? "regroups" : NULL,
                           derivation->coarsens ? "coarsens" : NULL};
    const char *lead = "; this query";
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        buffer_format(text, "%s%s%s", steps[i] ? lead : "", steps[i] ? " " : "",
                      steps[i] ? steps[i] : "");
        lead = steps[i] != NULL ? " and" : lead;
    }
    buffer_append_text(text, derivation_only_picks(derivation) ? "\n" : " a wider result\n");
    if (edit->tap.understudy != NULL) {
        buffer_format(text, "%*sLeaving: its own part takes over once that has caught up\n", indent,
                      "");
    }
}

static void explain_route(const Route *route, int indent, Buffer *text)
{
    if (route->router != NULL && router_is_active(route->router)) {
        buffer_format(text, "%*sShared: a predicate index picks its rows, among %zu filters\n",
                      indent, "", route->router->route_count);
    }
}

/* A leaf goes by the first input that it reads. */
static void write_joins(const JoinGroup *group, const JoinOrder *order, LeafSet set, Buffer *text)
{
    for (size_t i = 0; i < order->count; i++) {
        if ((order->sides[i][0] | order->sides[i][1]) == set) {
            buffer_append_text(text, i + 1 < order->count ? "(" : "");
            write_joins(group, order, order->sides[i][0], text);
            buffer_append_text(text, " JOIN ");
            write_joins(group, order, order->sides[i][1], text);
            buffer_append_text(text, i + 1 < order->count ? ")" : "");
            return;
        }
    }
    const QueryPlan *plan = group->top.plan;
    size_t first = plan->forms[group->leaves[__builtin_ctz(set)].node].first_node;
    size_t input = plan->blueprint.nodes[first].input;
    buffer_append_text(text, input == NO_INPUT ? "VALUES" : plan->planner.inputs[input]->name);
}

static void explain_join_changes(Part part, int indent, Buffer *text)
{
    const Wiring *wiring = &part.query->wiring;
    const Edit *edit = query_find_edit(part.query, part.node);
    if (edit == NULL || edit->group == NULL) {
        return;
    }
    LeafSet all = (LeafSet)((1U << edit->group->leaf_count) - 1);
    size_t count = wiring->join_change_count;
    for (size_t i = count > REMEMBERED_JOIN_ORDERS ? count - REMEMBERED_JOIN_ORDERS : 0; i < count;
         i++) {
        const JoinChange *change = &wiring->join_changes[i % REMEMBERED_JOIN_ORDERS];
        if (change->top == part.node) {
            buffer_format(text, "%*sPlan change %zu, at row %llu: ", indent, "", i + 1,
                          (unsigned long long)change->row);
            write_joins(edit->group, &change->order, all, text);
            buffer_append_byte(text, '\n');
        }
    }
    buffer_format(text, "%*sRuns as: ", indent, "");
    write_joins(edit->group, &edit->group->order, all, text);
    buffer_append_text(text, "; this line counts all those joins\n");
}

/* A trunk may have taps of its own, at the same node. */
static void explain_taps(const Query *query, size_t node, int indent, Buffer *text)
{
    const Edit *edit = find_tap_over(query, node);
    if (edit == NULL) {
        return;
    }
    if (edit->graft.node == node) {
        explain_tap(edit, indent, text);
        explain_route(&edit->tap.route, indent, text);
    }
    size_t counterpart = find_counterpart(edit->tap.trunk, (Subplan){query->plan, node});
    if (counterpart != NO_NODE) {
        explain_taps(&edit->tap.trunk->query, counterpart, indent, text);
    }
}

void query_explain_wiring(const Query *query, const PlanLine *line, Buffer *text)
{
    const Node *nodes = query->plan->blueprint.nodes;
    int indent = 2 * line->depth + 4;
    for (size_t node = line->position; node <= line->top; node = nodes[node].consumer) {
        explain_taps(query, node, indent, text);
    }
    Part worker = query->wiring.edits == NULL ? (Part){(Query *)query, line->position}
                                              : find_worker(query, line->position);
    GraphNode running = query_find_node(worker.query, worker.node);
    if (running.index == NO_NODE) {
        return;
    }
    size_t input = running.graph->blueprint.nodes[running.index].input;
    if (input < worker.query->input_count) {
        explain_route(&worker.query->readers[input].route, indent, text);
    }
    operator_explain(running, indent, text);
    explain_join_changes(worker, indent, text);
}

/* Graphs that run aside, to learn what a query's own hold or would give, without changing those. */
#include "engine/sharing/trunk.h"

static bool drop_rows(void *context, const Batch *rows)
{
    (void)context;
    (void)rows;
    return true;
}

static bool always_continue(void *context)
{
    (void)context;
    return true;
}

bool rehearsal_init(Rehearsal *rehearsal, Query *query, Blueprint blueprint, BatchVisitor output)
{
    *rehearsal = (Rehearsal){.environment = query->environment};
    Environment *environment = &rehearsal->environment;
    environment->failures = failure_handler_that_ignores();
    environment->output = output.visit != NULL ? output : (BatchVisitor){drop_rows, NULL};
    environment->lane_count = 1;
    environment->may_continue = always_continue;
    size_t first = blueprint.count - 1;
    while (blueprint.nodes[first].producers[0] != NO_NODE) {
        first = blueprint.nodes[first].producers[0];
    }
    blueprint.profile = NULL;
    return graph_init_part(&rehearsal->graph, blueprint, first, environment);
}

bool rehearsal_feed(void *context, const Batch *rows)
{
    Rehearsal *rehearsal = context;
    Batch timed = *rows;
    timed.times = (Series){.all = rehearsal->time};
    return graph_feed(&rehearsal->graph, rehearsal->input, &timed) &&
           graph_advance(&rehearsal->graph, (Step){.frontier = frontier_open_at(rehearsal->time)});
}

/* A netting that sorts has an order to keep, which a sum does not. */
static bool passes_contents(const Node *node)
{
    const Plan *plan = node->origin;
    return node_is_row_step(node) || (node->class == &NET_OPERATOR && plan->order.count == 0 &&
                                      plan->properties.expiry == EXPIRY_ANY);
}

bool subplan_can_announce(Subplan subplan)
{
    while (passes_contents(subplan_node(subplan))) {
        subplan = subplan_input(subplan, 0);
    }
    return subplan_node(subplan)->class->announce != NULL && !subplan_form(subplan)->is_sliced;
}

/* NULL unless the node scans one. */
static Tap *tap_of(const Query *query, const Node *node)
{
    bool is_tap = node->input != NO_INPUT && node->input >= query->input_count;
    return is_tap ? query->wiring.taps[node->input - query->input_count] : NULL;
}

static bool is_fed_removals(const Node *node)
{
    if (node->class == &RANK_OPERATOR) {
        return ((const RankSpec *)node->spec)->is_fed_removals;
    }
    return node->class == &LIFETIME_OPERATOR && ((const LifetimeSpec *)node->spec)->is_fed_removals;
}

bool query_can_announce(const Query *query, size_t index)
{
    const Node *nodes = query->graph.blueprint.nodes;
    while (passes_contents(&nodes[index])) {
        index = nodes[index].producers[0];
    }
    const Tap *tap = tap_of(query, &nodes[index]);
    if (tap == NULL) {
        return nodes[index].class->announce != NULL;
    }
    const Query *trunk = &tap->trunk->query;
    return tap->kind == TAP_CHANGES && tap->position == tap->trunk->log.end &&
           query_can_announce(trunk, trunk->graph.blueprint.count - 1);
}

typedef struct Announcement {
    Query *query;
    Rehearsal rehearsal;
    Netter netter;
    size_t source; /* the node that the rows enter at, or come out of */
    int64_t sign;
    Time time;
} Announcement;

static bool feed_source(void *context, const Batch *rows)
{
    Announcement *announcement = context;
    Graph *graph = &announcement->rehearsal.graph;
    Batch timed = *rows;
    timed.times = (Series){.all = announcement->time};
    return graph_feed(graph, graph->blueprint.nodes[announcement->source].input, &timed);
}

static bool add_to_sum(void *context, const Batch *rows)
{
    Announcement *announcement = context;
    Arena *scratch = &announcement->query->engine->scratch;
    Batch changes;
    return batch_as_changes(&changes, rows, announcement->time, announcement->sign, scratch) &&
           netter_add(&announcement->netter, &changes, scratch);
}

/* A netting holds what its input does, less the changes that wait in it. */
static bool announce_netting(Announcement *announcement)
{
    Query *query = announcement->query;
    Operator *net = announcement->rehearsal.graph.operators[announcement->source];
    BatchVisitor adder = {add_to_sum, announcement};
    netter_init(&announcement->netter, net->node->output, (SortOrder){0}, query->environment.hasher,
                query->environment.batch_rows, &query->memory);
    announcement->sign = 1;
    bool is_done = query_announce(query, net->node->producers[0], announcement->time, adder);
    announcement->sign = -1;
    is_done = is_done &&
              operator_visit_state((GraphNode){&query->graph, announcement->source}, 0, adder) &&
              netter_drain(&announcement->netter, announcement->time, operator_emitter(net),
                           &query->engine->scratch);
    netter_release(&announcement->netter);
    return is_done;
}

/* The operator is borrowed for it if it can be, and else copied. */
static bool announce_state(Announcement *announcement)
{
    Query *query = announcement->query;
    GraphNode own = {&query->graph, announcement->source};
    GraphNode aside = {&announcement->rehearsal.graph, announcement->source};
    bool borrows = operators_can_swap(aside, own);
    if (borrows) {
        operators_swap(aside, own);
    } else if (!operator_copy_state(aside, own, &query->error)) {
        return false;
    }
    Operator *holder = aside.graph->operators[aside.index];
    OperatorStatistics statistics = holder->statistics;
    bool is_done = holder->class->announce(holder, announcement->time);
    holder->statistics = statistics;
    if (borrows) {
        operators_swap(aside, own);
    }
    return is_done;
}

static bool announce_shared_buffer(Announcement *announcement)
{
    Query *query = announcement->query;
    const Node *nodes = query->graph.blueprint.nodes;
    while (nodes[announcement->source].input == NO_INPUT) {
        announcement->source = nodes[announcement->source].producers[0];
    }
    return window_visit(tap_of(query, &nodes[announcement->source]),
                        (BatchVisitor){feed_source, announcement});
}

bool query_announce(Query *query, size_t index, Time time, BatchVisitor visitor)
{
    const Node *nodes = query->graph.blueprint.nodes;
    Announcement announcement = {query, .source = index, .time = time};
    while (node_is_row_step(&nodes[announcement.source])) {
        announcement.source = nodes[announcement.source].producers[0];
    }
    const Node *source = &nodes[announcement.source];
    const Tap *tap = tap_of(query, source);
    Rehearsal *rehearsal = &announcement.rehearsal;
    bool is_done =
        rehearsal_init(rehearsal, query, (Blueprint){(Node *)nodes, index + 1, NULL}, visitor);
    if (is_done && tap != NULL) {
        Query *trunk = &tap->trunk->query;
        is_done = query_announce(trunk, trunk->graph.blueprint.count - 1, time,
                                 (BatchVisitor){feed_source, &announcement});
    } else if (is_done && source->class == &NET_OPERATOR) {
        is_done = announce_netting(&announcement);
    } else if (is_done) {
        is_done = announce_state(&announcement) &&
                  (!is_fed_removals(source) || announce_shared_buffer(&announcement));
    }
    graph_release(&rehearsal->graph);
    return is_done;
}

typedef struct Inlay {
    Graph *graph;
    size_t input;
} Inlay;

static bool feed_inlay(void *context, const Batch *rows)
{
    const Inlay *inlay = context;
    return graph_feed(inlay->graph, inlay->input, rows);
}

/* `graph` is the query's own, or a copy of it. */
static bool feed_closing(Query *query, Graph *graph, Time instant)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < query->wiring.tap_count; i++) {
        Query *trunk = &query->wiring.taps[i]->trunk->query;
        if (trunk->trunk->is_bequeathed || trunk->frontier.closed >= instant ||
            query_next_wake(trunk) > instant) {
            continue;
        }
        Rehearsal rehearsal;
        is_done =
            rehearsal_init(&rehearsal, trunk, trunk->graph.blueprint,
                           (BatchVisitor){feed_inlay, &(Inlay){graph, query->input_count + i}});
        for (size_t node = 0; is_done && node < trunk->graph.blueprint.count; node++) {
            is_done = operator_copy_state((GraphNode){&rehearsal.graph, node},
                                          (GraphNode){&trunk->graph, node}, &query->error);
        }
        is_done =
            is_done && feed_closing(trunk, &rehearsal.graph, instant) &&
            graph_advance(&rehearsal.graph, (Step){frontier_closed_at(instant), .publishes = true});
        graph_release(&rehearsal.graph);
    }
    return is_done;
}

bool taps_rehearse_close(Query *query)
{
    query->wiring.left_at = query->frontier.released;
    return feed_closing(query, &query->graph, query->frontier.released);
}

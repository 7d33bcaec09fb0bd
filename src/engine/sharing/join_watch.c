/*
 * Keeping the joins of a query in a good order.
 *
 * Their counts are looked at now and then. Only where much passes between them are the inputs
 * studied, which reads all their rows: at once if that traffic has just risen, and then ever more
 * seldom. An order gives way only to one that is clearly cheaper, and only if that would have paid
 * for the change in the time since the last one. So a plan does not flap.
 */
#include "engine/sharing/trunk.h"

#include "base/random.h"
#include "engine/sharing/join_study.h"

#define HARMLESS_TRAFFIC 0.2 /* changes between the joins, for each that comes to them */
#define SUSPICIOUS_RISE 1.5
#define WORTHWHILE_SHARE 0.8
#define TRAFFIC_WEIGHT 1.5 /* such a change is gathered as well as stored */

enum {
    ROWS_BETWEEN_LOOKS = 4096,
    LONGEST_GAP_IN_STUDIES = 128, /* as a multiple of the rows that one reads */
};

typedef struct JoinCounts {
    uint64_t leaves[MAX_JOIN_LEAVES];
    uint64_t joined; /* all the rows that came to any of the joins */
    uint64_t given;  /* by the top */
    size_t state_rows;
} JoinCounts;

struct JoinWatch {
    JoinWatch *next;
    Arena arena;
    JoinGroup planned;
    JoinCounts counts; /* at the last look */
    double since_change;
    double since_study;
    double gap;
    double studied_traffic;
};

void query_forget_watches(Query *query)
{
    Wiring *wiring = &query->wiring;
    while (wiring->watches != NULL) {
        JoinWatch *watch = wiring->watches;
        wiring->watches = watch->next;
        arena_release(&watch->arena);
        memory_free(watch);
    }
    wiring->next_look = 0;
}

/* It must have all its joins to itself. */
static bool can_be_reordered(const Query *query, const JoinGroup *group)
{
    bool can = group->leaf_count > 2;
    for (size_t i = 0; can && i < group->leaf_count; i++) {
        const Edit *edit = query_find_edit(query, group->leaves[i].node);
        can = query_find_node(query, group->leaves[i].node).index != NO_NODE &&
              (edit == NULL || edit->tap.kind != TAP_INDEX);
    }
    return can;
}

static bool watch_group(Query *query, Subplan top)
{
    JoinWatch *watch = memory_allocate_zeroed(&query->engine->memory, 1, sizeof *watch);
    if (watch == NULL) {
        return false;
    }
    arena_init(&watch->arena, &query->engine->memory);
    bool is_done = join_group_init(&watch->planned, top, &watch->arena, &query->error);
    if (!is_done || !can_be_reordered(query, &watch->planned)) {
        arena_release(&watch->arena);
        memory_free(watch);
        return is_done;
    }
    watch->next = query->wiring.watches;
    query->wiring.watches = watch;
    return true;
}

static bool make_watches(Query *query)
{
    Subplan whole = query_subplan(query);
    bool is_done = true;
    for (size_t node = subplan_form(whole)->first_node; is_done && node <= whole.node; node++) {
        Subplan top = {query->plan, node};
        is_done = !subplan_tops_joins(top) || watch_group(query, top);
    }
    return is_done;
}

static const JoinGroup *running_group(const Query *query, const JoinWatch *watch)
{
    const Edit *edit = query_find_edit(query, watch->planned.top.node);
    return edit != NULL ? edit->group : &watch->planned;
}

static void count_below(const Query *query, const JoinGroup *group, size_t index,
                        JoinCounts *counts)
{
    const Node *node = &query->graph.blueprint.nodes[index];
    Measurement measured = graph_measure(&query->graph, index);
    for (size_t i = 0; i < group->leaf_count; i++) {
        if (node->position == group->leaves[i].node) {
            counts->leaves[i] = measured.statistics.rows_out;
            return;
        }
    }
    if (node->class == &JOIN_OPERATOR) {
        counts->joined += measured.statistics.rows_in;
        counts->state_rows += measured.state_rows;
    }
    for (size_t side = 0; side < 2 && node->producers[side] != NO_NODE; side++) {
        count_below(query, group, node->producers[side], counts);
    }
}

static JoinCounts take_counts(const Query *query, const JoinGroup *group)
{
    size_t top = query_find_node(query, group->top.node).index;
    JoinCounts counts = {.given = graph_measure(&query->graph, top).statistics.rows_out};
    count_below(query, group, top, &counts);
    return counts;
}

/* A count starts again where an operator is made anew. */
static double growth(uint64_t now, uint64_t before)
{
    return (double)(now >= before ? now - before : now);
}

static bool note_change(Query *query, size_t top, const JoinOrder *order)
{
    Wiring *wiring = &query->wiring;
    if (wiring->join_changes == NULL) {
        wiring->join_changes = memory_allocate_zeroed(&query->engine->memory,
                                                      REMEMBERED_JOIN_ORDERS, sizeof(JoinChange));
    }
    if (wiring->join_changes != NULL) {
        wiring->join_changes[wiring->join_change_count++ % REMEMBERED_JOIN_ORDERS] =
            (JoinChange){top, wiring->fed_rows, *order};
    }
    return wiring->join_changes != NULL;
}

static bool can_read_leaves(const Query *query, const JoinGroup *group)
{
    bool can = true;
    for (size_t i = 0; can && i < group->leaf_count; i++) {
        const JoinLeaf *leaf = &group->leaves[i];
        can =
            !leaf->is_window || query_can_announce(query, query_find_node(query, leaf->node).index);
    }
    return can;
}

/* The new joins are filled aside. What they give meanwhile, the old ones have given already. */
static bool change_order(Query *query, JoinWatch *watch, const JoinOrder *order)
{
    const JoinGroup *old = running_group(query, watch);
    if (!can_read_leaves(query, old)) {
        return true;
    }
    const Edit *edit = query_add_join_order(query, old->top.node, order);
    if (edit == NULL) {
        return false;
    }
    Rehearsal rehearsal;
    BatchVisitor feeder = {rehearsal_feed, &rehearsal};
    bool is_done = rehearsal_init(&rehearsal, query, edit->graft.blueprint, (BatchVisitor){0});
    rehearsal.time = query->frontier.closed;
    for (; is_done && rehearsal.input < old->leaf_count; rehearsal.input++) {
        const JoinLeaf *leaf = &old->leaves[rehearsal.input];
        is_done = leaf->is_window ? query_announce(query, query_find_node(query, leaf->node).index,
                                                   rehearsal.time, feeder)
                                  : join_visit_leaf(query, old, rehearsal.input, feeder);
    }
    is_done = is_done && query_rewire(query, &rehearsal.graph);
    graph_release(&rehearsal.graph);
    if (is_done) {
        watch->counts = take_counts(query, edit->group);
        watch->since_change = 0;
        watch->studied_traffic = 0;
    }
    return is_done && note_change(query, watch->planned.top.node, order);
}

static bool change_at_random(Query *query, JoinWatch *watch)
{
    const JoinGroup *group = &watch->planned;
    uint64_t random = query->wiring.fed_rows + query->engine->sequencer.event_count;
    JoinFacts facts;
    JoinOrder order;
    for (size_t i = 0; i < group->leaf_count; i++) {
        facts.changes[i] = 1;
        facts.rows[i] = 1;
        for (size_t j = 0; j <= i; j++) {
            facts.shares[i][j] = 1 / (double)(1 + random_below(&random, 100));
            facts.shares[j][i] = facts.shares[i][j];
        }
    }
    return random_below(&random, 4) != 0 || !join_order_find_best(group, &facts, &order) ||
           change_order(query, watch, &order);
}

static bool is_due_for_study(JoinWatch *watch, double traffic, double state_rows)
{
    bool has_risen = traffic > SUSPICIOUS_RISE * watch->studied_traffic;
    double longest_gap = LONGEST_GAP_IN_STUDIES * (state_rows + ROWS_BETWEEN_LOOKS);
    if (traffic < HARMLESS_TRAFFIC ||
        watch->since_study < (has_risen ? state_rows / 4 : watch->gap)) {
        return false;
    }
    watch->gap = has_risen ? (state_rows + ROWS_BETWEEN_LOOKS) / 2 : 4 * watch->gap;
    watch->gap = watch->gap < longest_gap ? watch->gap : longest_gap;
    watch->studied_traffic = traffic;
    watch->since_study = 0;
    return true;
}

static bool look_at(Query *query, JoinWatch *watch)
{
    const JoinGroup *group = running_group(query, watch);
    JoinCounts counts = take_counts(query, group);
    JoinFacts facts = {0};
    double arrived = 0;
    for (size_t i = 0; i < group->leaf_count; i++) {
        facts.changes[i] = growth(counts.leaves[i], watch->counts.leaves[i]);
        arrived += facts.changes[i];
    }
    if (arrived < (double)ROWS_BETWEEN_LOOKS / 4) {
        return true;
    }
    double passed = growth(counts.joined, watch->counts.joined) - arrived;
    double fixed = arrived + growth(counts.given, watch->counts.given);
    watch->counts = counts;
    watch->since_change += arrived + passed;
    watch->since_study += arrived + passed;
    JoinOrder best;
    if (!is_due_for_study(watch, passed / arrived, (double)counts.state_rows)) {
        return true;
    }
    if (!join_study_leaves(query, group, &facts)) {
        return false;
    }
    if (!join_order_find_best(group, &facts, &best)) {
        return true;
    }
    JoinCost new = join_order_cost(group, &facts, &best);
    double old_cost =
        fixed + TRAFFIC_WEIGHT * join_order_cost(group, &facts, &group->order).changes;
    double share = (fixed + TRAFFIC_WEIGHT * new.changes) / old_cost;
    bool pays = (1 - share) * watch->since_change > (double)counts.state_rows + new.rows;
    if (share <= WORTHWHILE_SHARE && !pays) {
        watch->gap = (double)counts.state_rows / 2;
    }
    return share > WORTHWHILE_SHARE || !pays || change_order(query, watch, &best);
}

bool query_adapt_joins(Query *query)
{
    Wiring *wiring = &query->wiring;
    Adaptation adaptation = query->environment.adaptation;
    uint64_t gap = adaptation == ADAPTATION_RANDOM ? 1 : ROWS_BETWEEN_LOOKS;
    if (wiring->fed_rows < gap || wiring->fed_rows < wiring->next_look) {
        return true;
    }
    bool can_adapt = adaptation != ADAPTATION_NEVER && query->plan->forms != NULL;
    bool is_done = wiring->next_look > 0 || !can_adapt || make_watches(query);
    wiring->next_look = wiring->watches == NULL ? UINT64_MAX : wiring->fed_rows + gap;
    for (JoinWatch *watch = wiring->watches; is_done && watch != NULL; watch = watch->next) {
        is_done = (adaptation == ADAPTATION_RANDOM ? change_at_random : look_at)(query, watch);
    }
    return is_done;
}

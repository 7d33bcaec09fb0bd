/*
 * A view's new query goes on with the parts of the old one that contain its own. They become trunks
 * that it taps, and what is new above them is first given all that they hold.
 *
 * Whether a part is kept follows from the two plans, and not from what the old query shares.
 */
#include "engine/sharing/trunk.h"

#include "engine/queries/view.h"

typedef struct Testament {
    Query *old;
    QueryPlan *plan;
    Arena *arena;
    Inheritance *inheritance;
} Testament;

static bool has_state(Subplan subplan)
{
    bool has = false;
    for (size_t i = subplan_form(subplan)->first_node; !has && i <= subplan.node; i++) {
        const Plan *plan = subplan.plan->blueprint.nodes[i].origin;
        has = subplan.plan->blueprint.nodes[i].class->save != NULL && plan->kind != PLAN_UNION &&
              (plan->kind != PLAN_NET || plan->period > 0);
    }
    return has;
}

static bool has_dropped_rows(Subplan subplan)
{
    while (subplan_node(subplan)->class->announce == NULL) {
        subplan = subplan_input(subplan, 0);
    }
    const Node *node = subplan_node(subplan);
    return (node->class == &AGGREGATE_OPERATOR &&
            retention_is_limited(((const AggregateSpec *)node->spec)->retention)) ||
           (node->class == &TOP_OPERATOR &&
            retention_is_limited(((const TopSpec *)node->spec)->sorted.retention));
}

/* What has been dropped as dead was in windows that have closed, and is not given again. */
static bool goes_to_closing_timer(Subplan subplan)
{
    do {
        subplan.node = subplan_node(subplan)->consumer;
    } while (subplan.node != NO_NODE && node_is_row_step(subplan_node(subplan)));
    return subplan.node != NO_NODE && subplan_origin(subplan)->kind == PLAN_TIMER &&
           subplan_origin(subplan)->timer_mode == TIMER_CLOSE;
}

/* A part that changes only at the boundaries of a period holds what it did at the last one. */
static bool can_meet_need(Subplan wanted, Need need, Heirloom *heirloom)
{
    int64_t period = subplan_form(wanted)->period;
    bool is_coarse = period > 0 && need.past.ticks > 0 &&
                     need.past.ticks == subplan_period_above(wanted) &&
                     period % need.past.ticks == 0;
    *heirloom = (Heirloom){wanted.node, .is_announced = need.is_whole, is_coarse ? period : 0};
    if (need.past.rows > 0 || (need.past.ticks > 0 && !is_coarse)) {
        return false;
    }
    return !need.is_whole || (subplan_can_announce(wanted) &&
                              (!has_dropped_rows(wanted) || goes_to_closing_timer(wanted)));
}

/* A join below the top of its group is not there in every order. */
static bool contains(Subplan offered, Subplan wanted, const Heirloom *heirloom, Arena *scratch,
                     bool *does)
{
    Derivation derivation;
    bool is_done = derive(wanted, offered, scratch, &derivation);
    *does = is_done && derivation.is_possible && !derivation.coarsens &&
            !subplan_form(offered)->is_sliced && !subplan_is_inside_join_group(offered) &&
            (heirloom->is_announced ? subplan_can_announce(offered) : !derivation.regroups);
    return is_done;
}

static bool is_planned(const Testament *testament, Subplan wanted, const Heirloom *heirloom,
                       bool *is_found)
{
    const QueryPlan *old = testament->old->plan;
    bool is_done = true;
    *is_found = false;
    for (size_t node = old->blueprint.count; is_done && !*is_found && node-- > 0;) {
        is_done = contains((Subplan){old, node}, wanted, heirloom, &testament->old->engine->scratch,
                           is_found);
    }
    return is_done;
}

/* A trunk that another member has run on past the end of input holds too late a state. */
static bool stands_with(const Query *query, const Query *old, const Heirloom *heirloom)
{
    return query->frontier.closed == old->frontier.closed &&
           (heirloom->is_announced || query->frontier.released == old->frontier.released);
}

/* What is known of the part that is looked for. */
typedef struct Search {
    const Query *old;
    Subplan wanted;
    const Heirloom *heirloom;
} Search;

static bool can_serve(const Search *search, Part part, bool *can)
{
    Query *query = part.query;
    *can = false;
    if (query_can_part_with(query, part.node) &&
        !contains(part_subplan(part), search->wanted, search->heirloom, &query->engine->scratch,
                  can)) {
        return false;
    }
    *can = *can && stands_with(query, search->old, search->heirloom) &&
           (!search->heirloom->is_announced ||
            query_can_announce(query, query_find_node(query, part.node).index));
    return true;
}

/* What a part only filters or maps. Its query is NULL if the part does more. */
static Part find_source(Part part)
{
    const Edit *edit = query_find_edit(part.query, part.node);
    const Node *node = subplan_node(part_subplan(part));
    if (edit == NULL) {
        return (Part){node_is_row_step(node) ? part.query : NULL, node->producers[0]};
    }
    Trunk *trunk = edit->tap.trunk;
    const Derivation *derivation = &edit->graft.derivation;
    return trunk == NULL || derivation->regroups || derivation->coarsens
               ? (Part){0}
               : (Part){&trunk->query, trunk->root};
}

/* Else each replacement that narrows a condition would add a trunk on top of the last. */
static bool leave_out_filters(const Search *search, Part *part)
{
    for (Part source = find_source(*part); source.query != NULL; source = find_source(source)) {
        bool can;
        if (!can_serve(search, source, &can)) {
            return false;
        }
        *part = can ? source : *part;
    }
    return true;
}

/* In the query or its trunks. `part->query` stays NULL if there is none. */
static bool find_running(const Search *search, Query *query, Part *part)
{
    Subplan whole = query_subplan(query);
    for (size_t node = whole.node + 1; node-- > subplan_form(whole)->first_node;) {
        bool can;
        if (!can_serve(search, (Part){query, node}, &can)) {
            return false;
        }
        if (can) {
            *part = (Part){query, node};
            return leave_out_filters(search, part);
        }
    }
    bool is_done = true;
    for (size_t i = 0; is_done && part->query == NULL && i < query->wiring.tap_count; i++) {
        is_done = find_running(search, &query->wiring.taps[i]->trunk->query, part);
    }
    return is_done;
}

static bool try_to_keep(const Testament *testament, Subplan wanted, Need need, bool *is_kept)
{
    Inheritance *inheritance = testament->inheritance;
    const Form *form = subplan_form(wanted);
    Heirloom heirloom;
    Part part = {0};
    *is_kept = false;
    if (!form->is_shareable || form->is_sliced || !has_state(wanted) ||
        !can_meet_need(wanted, need, &heirloom)) {
        return true;
    }
    if (!is_planned(testament, wanted, &heirloom, is_kept) ||
        (*is_kept &&
         !find_running(&(Search){testament->old, wanted, &heirloom}, testament->old, &part))) {
        return false;
    }
    *is_kept = part.query != NULL;
    if (!*is_kept) {
        return true;
    }
    heirloom.trunk =
        part_is_trunk(part) ? part.query->trunk : query_extract(part.query, part.node, TAP_CHANGES);
    if (heirloom.trunk == NULL) {
        engine_fail(testament->old->engine, ENGINE_BROKEN);
        return engine_refuse_input(testament->old->engine);
    }
    return arena_append(testament->arena, &inheritance->heirlooms, &inheritance->count, &heirloom,
                        sizeof heirloom);
}

static bool divide_estate(const Testament *testament, Subplan wanted, Need need)
{
    const Node *node = subplan_node(wanted);
    bool is_kept;
    if (node->input != NO_INPUT) {
        Past *past = &testament->inheritance->needs[node->input];
        *past = past_of_both(*past, need_of_stream(need));
        return true;
    }
    bool is_done = try_to_keep(testament, wanted, need, &is_kept);
    for (size_t side = 0; is_done && !is_kept && side < 2 && node->producers[side] != NO_NODE;
         side++) {
        is_done = divide_estate(testament, subplan_input(wanted, side),
                                plan_need_of_input(node->origin, side, need));
    }
    return is_done;
}

/* An heir starts at once, on the clock of the old query. */
static bool can_be_heir(const Query *old, const QueryPlan *plan)
{
    const Planner *planner = &plan->planner;
    bool can = planner->clock == old->clock;
    size_t timed_count = 0;
    for (size_t i = 0; can && i < planner->input_count; i++) {
        const Input *input = input_of(planner->inputs[i]);
        bool is_timed = input->schema.time_kind != TIME_SYSTEM;
        timed_count += is_timed;
        can = query_find_reader(old, &input->schema) != NULL ||
              (!is_timed && (input->source == NULL || input->is_loaded || input->has_ended));
    }
    for (size_t i = 0; i < old->input_count; i++) {
        timed_count -= old->readers[i].input->schema.time_kind != TIME_SYSTEM;
    }
    for (size_t i = 0; can && i < plan->blueprint.count; i++) {
        can = ((const Plan *)plan->blueprint.nodes[i].origin)->kind != PLAN_INITIAL;
    }
    return can && timed_count == 0;
}

bool inheritance_find(Query *old, QueryPlan *plan, Arena *arena, Inheritance *inheritance)
{
    weir *engine = old->engine;
    *inheritance = (Inheritance){0};
    if (rule_set_has(plan->planner.disabled_rules, RULE_KEPT_STATE) || old->plan->forms == NULL ||
        !old->has_started || old->target->has_ended || old->wiring.left_at != TIME_NEVER ||
        !can_be_heir(old, plan) || !query_can_host(old)) {
        return true;
    }
    if (!plan_make_forms(plan, engine->hash_seed) ||
        !sequencer_submit(engine, (Event){.kind = EVENT_READ, .input = old->target})) {
        return false;
    }
    if (plan->forms == NULL || old->has_ended) {
        return true;
    }
    inheritance->needs = arena_allocate_zeroed(arena, plan->planner.input_count, sizeof(Past));
    return inheritance->needs != NULL && divide_estate(&(Testament){old, plan, arena, inheritance},
                                                       (Subplan){plan, plan->blueprint.count - 1},
                                                       (Need){.is_whole = !plan->bound.is_stream});
}

static void mark_bequeathed(const Inheritance *inheritance, bool is_bequeathed)
{
    for (size_t i = 0; i < inheritance->count; i++) {
        inheritance->heirlooms[i].trunk->is_bequeathed = is_bequeathed;
    }
}

bool query_bequeath(Query *old, const Inheritance *inheritance)
{
    mark_bequeathed(inheritance, true);
    bool is_done = sequencer_submit(old->engine, (Event){.kind = EVENT_HAND_OVER, .query = old});
    mark_bequeathed(inheritance, false);
    return is_done;
}

bool query_inherit(Query *query, const Inheritance *inheritance)
{
    if (inheritance->count == 0) {
        return true;
    }
    for (size_t i = 0; i < inheritance->count; i++) {
        const Heirloom *heirloom = &inheritance->heirlooms[i];
        if (heirloom->trunk->query.has_ended) {
            return error_set(&query->engine->error, SQLSTATE_WRONG_STATE,
                             "the old query has stopped, and its state is gone");
        }
        if (query_add_tap(query, heirloom->node, heirloom->trunk, TAP_CHANGES) == NULL) {
            return false;
        }
    }
    query->inheritance = *inheritance;
    return query_rewire(query, NULL);
}

typedef struct Delivering {
    Query *query;
    size_t input;
} Delivering;

static bool deliver_contents(void *context, const Batch *rows)
{
    const Delivering *delivering = context;
    Query *query = delivering->query;
    return graph_feed(&query->graph, delivering->input, rows) &&
           graph_advance(&query->graph, (Step){.frontier = query->frontier});
}

/*
 * It begins in an instant that has closed, so that what it is given there is not new to a stream.
 * A relation on the system clock begins at its own stamp, and skips the changes up to that.
 */
static bool find_first_instant(Query *query, Time stamp, Time *first)
{
    bool skips = query->clock == TIME_SYSTEM && !query->plan->bound.is_stream;
    for (size_t i = 0; i < query->input_count; i++) {
        skips &= !input_has_own_clock(query->readers[i].input);
    }
    *first = query_first_instant(query);
    for (size_t i = 0; i < query->inheritance.count; i++) {
        skips &= query->inheritance.heirlooms[i].is_announced;
    }
    if (skips && !taps_pull(query, frontier_closed_at(stamp - 1), true)) {
        return false;
    }
    for (size_t i = 0; i < query->inheritance.count; i++) {
        const Heirloom *heirloom = &query->inheritance.heirlooms[i];
        const Query *trunk = &heirloom->trunk->query;
        Time own = skips ? stamp : trunk->frontier.closed;
        if (heirloom->period > 0) {
            Time boundary =
                time_round_up(trunk->frontier.closed + 1, heirloom->period) - heirloom->period;
            own = time_max(boundary, time_min(trunk->first_instant, own));
        }
        query_find_edit(query, heirloom->node)->tap.position = heirloom->trunk->log.end;
        *first = time_min(*first, own);
    }
    return true;
}

/* It has more history than its readers began with, so they are like no others. */
bool query_start_as_heir(Query *query, Time stamp)
{
    Time first;
    if (!find_first_instant(query, stamp, &first)) {
        return false;
    }
    for (size_t i = 0; i < query->input_count; i++) {
        Reader *reader = &query->readers[i];
        reader->origin = UNIQUE_ORIGIN;
        *reader->start = query_restamps(query, reader->input) ? *reader->start : first;
    }
    bool is_done = query_start(query, first);
    for (size_t i = 0; is_done && i < query->inheritance.count; i++) {
        const Heirloom *heirloom = &query->inheritance.heirlooms[i];
        Query *trunk = &heirloom->trunk->query;
        Delivering delivering = {query, query_find_edit(query, heirloom->node)->graft.input};
        is_done = !heirloom->is_announced ||
                  query_announce(trunk, trunk->graph.blueprint.count - 1, first,
                                 (BatchVisitor){deliver_contents, &delivering});
    }
    query->inheritance = (Inheritance){0};
    return is_done;
}

/*
 * Whether two running parts can be made one now. A query sees only the history that it would have
 * had by itself, so a late one runs apart until what it has missed no longer counts.
 */
#include "engine/sharing/trunk.h"

#include "engine/outputs/outlet.h"
#include "plan/sharing/agreement.h"

bool query_takes_part(const Query *query)
{
    if (query->has_ended || query->plan->forms == NULL || query->is_halted ||
        query_is_feeder(query) || query->wiring.left_at != TIME_NEVER || query_is_watched(query)) {
        return false;
    }
    bool is_apart = query->trunk != NULL ? query->trunk->has_failed || query->trunk->is_understudy
                                         : query_is_view(query) && query->target->has_ended;
    bool acts_for_rule = query->outlet != NULL && query->outlet->kind == AST_OBJECT_RULE;
    return !is_apart && !acts_for_rule && !(query->awaits_loads && query->clock == TIME_SYSTEM);
}

Digest query_clock_digest(const Query *query)
{
    Digest inputs = 0;
    for (size_t i = 0; query->clock != TIME_SYSTEM && i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        inputs += input->schema.time_kind == TIME_SYSTEM ? 0 : digest_add(input->id, 0);
    }
    return digest_add(inputs, query->clock);
}

static bool calls_routine(const Query *query)
{
    References used = query->plan->survey.all_references;
    for (size_t i = 0; i < used.count; i++) {
        const Definition *definition =
            catalog_find_definition(&query->engine->catalog, used.items[i]);
        if (used.items[i].is_function && definition != NULL && definition->routine != NULL) {
            return true;
        }
    }
    return false;
}

/* A trunk is stored as its host's recipe, which could outlast a routine that it names. */
bool query_can_host(const Query *query)
{
    return query->trunk != NULL || !query->is_stored || !calls_routine(query);
}

static bool is_stored(const Query *query)
{
    return (query->trunk != NULL ? query->trunk->host : query)->recipe != NULL;
}

static bool is_read_by(const Query *query, const Query *reader)
{
    bool is_read = query == reader;
    for (size_t i = 0; !is_read && i < reader->wiring.tap_count; i++) {
        is_read = is_read_by(query, &reader->wiring.taps[i]->trunk->query);
    }
    return is_read;
}

static bool can_ever_merge(Part wanted, Part offered)
{
    bool overlaps = wanted.query == offered.query
                        ? subplan_has_node(part_subplan(wanted), offered.node) ||
                              subplan_has_node(part_subplan(offered), wanted.node)
                        : is_read_by(wanted.query, offered.query);
    return !overlaps && (!is_stored(wanted.query) || is_stored(offered.query)) &&
           query_can_host(offered.query);
}

/* Whether rows of the open instant wait in it only for the next publishing. */
static bool holds_unpublished(const Query *query)
{
    const Blueprint *blueprint = &query->graph.blueprint;
    bool holds = false;
    for (size_t i = 0; !holds && i + (query->trunk == NULL) < blueprint->count; i++) {
        const Plan *plan = blueprint->nodes[i].origin;
        holds = (plan->kind == PLAN_NET || plan->kind == PLAN_UNION) && !plan->waits_for_close &&
                graph_measure(&query->graph, i).state_rows > 0;
    }
    return holds;
}

bool query_is_at_rest(const Query *query, Frontier now)
{
    if (query->has_started && !frontier_equals(query->frontier, now) &&
        query_next_wake(query) <= now.released) {
        return false;
    }
    for (size_t i = 0; query->has_started && i < query->input_count; i++) {
        const Reader *reader = &query->readers[i];
        if (reader->has_news || row_queue_count(&reader->unstamped) > 0 ||
            row_queue_time_at(&reader->input->backlog, reader->position) <= now.released) {
            return false;
        }
    }
    for (size_t i = 0; i < query->wiring.tap_count; i++) {
        const Tap *tap = query->wiring.taps[i];
        const Query *trunk = &tap->trunk->query;
        if (trunk->has_started != query->has_started || tap->trunk->has_failed ||
            trunk->frontier.closed > now.closed || trunk->frontier.released > now.released ||
            row_queue_time_at(&tap->trunk->log, tap->position) <= now.released ||
            !query_is_at_rest(trunk, now)) {
            return false;
        }
    }
    return !holds_unpublished(query);
}

static bool have_same_inputs(const Query *left, const Query *right)
{
    bool have = left->input_count == right->input_count;
    for (size_t i = 0; have && i < left->input_count; i++) {
        have = query_find_reader(right, &left->readers[i].input->schema) != NULL;
    }
    return have;
}

/* The first to start starts the trunk, and its tables' changes enter at that one's instants. */
static bool will_start_together(Query *wanted, Query *offered)
{
    const Query *left = query_find_user(wanted);
    const Query *right = query_find_user(offered);
    bool depends_on_all = left->clock == TIME_SYSTEM || left->awaits_loads || right->awaits_loads;
    return query_first_instant(left) == query_first_instant(right) &&
           (!depends_on_all || have_same_inputs(left, right));
}

/* False if the two stand at different rows of an input. */
static bool compare_readers(Part wanted, Part offered, bool *are_alike)
{
    Subplan subplan = part_subplan(wanted);
    for (size_t i = subplan_form(subplan)->first_node; i <= wanted.node; i++) {
        size_t input = subplan.plan->blueprint.nodes[i].input;
        if (input == NO_INPUT) {
            continue;
        }
        const InputSchema *schema = subplan.plan->planner.inputs[input];
        const Reader *own = query_find_reader(wanted.query, schema);
        const Reader *other = query_find_reader(offered.query, schema);
        if (own->position != other->position) {
            return false;
        }
        bool has_only_its_sum = !wanted.query->has_started && schema->is_table &&
                                query_restamps(wanted.query, own->input);
        are_alike[input] =
            has_only_its_sum || (own->origin == other->origin && own->origin != UNIQUE_ORIGIN);
    }
    return true;
}

static Time last_boundary(Frontier frontier, int64_t period)
{
    return period == 0 ? frontier.released : time_round_up(frontier.closed + 1, period) - period;
}

/* Parts with different periods hold the same only just after a boundary of both. */
static bool show_one_instant(Part wanted, Part offered, Frontier now)
{
    const Form *own = subplan_form(part_subplan(wanted));
    const Form *other = subplan_form(part_subplan(offered));
    Time boundary = last_boundary(now, own->period);
    return (own->period == other->period && own->is_early == other->is_early) ||
           (boundary == last_boundary(now, other->period) &&
            boundary >= time_max(wanted.query->first_instant, offered.query->first_instant));
}

static Time beginning_of(const Query *query)
{
    return time_max(query->first_instant, query->wiring.joined_at);
}

static bool are_in_step(Part wanted, Part offered, const Derivation *derivation, Frontier now)
{
    Query *own = wanted.query;
    Query *other = offered.query;
    if (own->has_started != other->has_started || !query_is_at_rest(own, now) ||
        !query_is_at_rest(other, now)) {
        return false;
    }
    if (!own->has_started) {
        return will_start_together(own, other);
    }
    return show_one_instant(wanted, offered, now) &&
           (own->clock == TIME_SYSTEM || own->frontier.closed == other->frontier.closed) &&
           (!derivation->regroups ||
            query_can_announce(other, query_find_node(other, offered.node).index));
}

bool parts_find_readiness(Part wanted, Part offered, const Derivation *derivation, TapKind kind,
                          Readiness *readiness)
{
    Query *own = wanted.query;
    Query *other = offered.query;
    *readiness = READY_NEVER;
    if (!can_ever_merge(wanted, offered)) {
        return true;
    }
    bool *are_alike =
        arena_allocate_zeroed(&own->engine->scratch, own->plan->planner.input_count, sizeof(bool));
    if (are_alike == NULL) {
        return false;
    }
    Frontier now = frontier_max(own->frontier, other->frontier);
    *readiness = READY_LATER;
    if (!compare_readers(wanted, offered, are_alike) ||
        !are_in_step(wanted, offered, derivation, now)) {
        return true;
    }
    bool have_one_first = !own->has_started || own->first_instant == other->first_instant;
    int64_t ticks = ticks_to_agree(part_subplan(wanted), (Beginnings){are_alike, have_one_first},
                                   kind == TAP_INDEX);
    Time agreed = time_add(time_max(beginning_of(own), beginning_of(other)), ticks);
    if (ticks == AGREES_ALWAYS || (own->has_started && (ticks == 0 || agreed <= now.closed))) {
        *readiness = READY_NOW;
    } else if (ticks == TIME_NEVER) {
        *readiness = READY_NEVER;
    }
    return true;
}

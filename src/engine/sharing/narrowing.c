/*
 * Ending a trunk that is wider than any of its members needs, as when its host has been dropped.
 *
 * Each member begins to run its own part beside it, as a late query would: an understudy. That
 * takes over once what it has missed no longer counts, and the trunk ends with its last tap.
 * Understudies are not stored, so after a restart they begin again.
 */
#include "engine/sharing/trunk.h"

#include "plan/sharing/agreement.h"

bool part_could_burden(Part offered, Part wanted)
{
    Subplan whole = part_subplan(offered);
    bool grows = false;
    for (size_t node = subplan_form(whole)->first_node; node <= whole.node; node++) {
        const Plan *plan = subplan_origin((Subplan){whole.plan, node});
        grows |= plan->properties.state.growth == GROWTH_UNBOUNDED;
    }
    return grows && subplan_has_surplus(whole, part_subplan(wanted)) &&
           !subplan_can_be_caught_up(part_subplan(wanted));
}

void tap_dismiss_understudy(Tap *tap)
{
    if (tap->understudy != NULL) {
        trunk_remove_tap(tap->understudy);
        memory_free(tap->understudy);
        tap->understudy = NULL;
    }
}

/* All that the trunk does for it. */
static Part find_role(const Tap *tap)
{
    const Node *node = &tap->member->plan->blueprint.nodes[tap->node];
    return (Part){tap->member, tap->kind == TAP_WINDOW ? node->consumer : tap->node};
}

static bool can_do_without(const Tap *tap)
{
    Part role = find_role(tap);
    return tap->kind != TAP_INDEX && query_takes_part(role.query) && query_can_host(role.query) &&
           subplan_has_surplus(trunk_subplan(tap->trunk), (Subplan){role.query->plan, tap->node}) &&
           query_can_part_with(role.query, role.node) &&
           subplan_can_be_caught_up(part_subplan(role));
}

/* Many narrow members may still be better off with one wide part. */
static bool weigh_retirement(const Trunk *trunk, bool *pays)
{
    Arena *scratch = &trunk->query.engine->scratch;
    ArenaMark mark = arena_mark(scratch);
    const Estimate *estimates = query_estimate(&trunk->query);
    double saving_ns = estimates == NULL ? 0 : estimates[trunk->root].cost_ns;
    for (size_t i = 0; estimates != NULL && saving_ns > 0 && i < trunk->tap_count; i++) {
        Part role = find_role(trunk->taps[i]);
        estimates = query_estimate(role.query);
        saving_ns -= estimates == NULL ? 0 : estimates[role.node].cost_ns;
    }
    arena_rewind(scratch, mark);
    *pays = saving_ns > 0;
    return estimates != NULL;
}

static bool decide_retirement(Trunk *trunk)
{
    bool can = query_takes_part(&trunk->query) && trunk->tap_count > 0;
    for (size_t i = 0; can && i < trunk->tap_count; i++) {
        can = can_do_without(trunk->taps[i]);
    }
    if (can && !trunk->is_retiring && trunk->tap_count > 1 &&
        trunk->query.engine->settings.sharing != SHARING_ALWAYS && !weigh_retirement(trunk, &can)) {
        return false;
    }
    for (size_t i = 0; trunk->is_retiring && !can && i < trunk->tap_count; i++) {
        tap_dismiss_understudy(trunk->taps[i]);
    }
    trunk->is_retiring = can;
    return true;
}

/* It reads on from where the member stands, with the tables as they are there. */
static bool start_beside(Tap *understudy)
{
    Query *member = understudy->member;
    Query *own = &understudy->trunk->query;
    for (size_t i = 0; i < own->input_count; i++) {
        Reader *reader = &own->readers[i];
        const Reader *model = query_find_reader(member, &reader->input->schema);
        reader->position = model->position;
        reader->origin = UNIQUE_ORIGIN;
        *reader->start = *model->start;
        if (reader->input->schema.is_table && !reader_hold_table(reader)) {
            return false;
        }
    }
    own->wiring.joined_at = member->frontier.released;
    return query_rewire(own, NULL) && trunk_start(understudy->trunk, member->frontier.released) &&
           tap_pull(understudy, member->frontier, true);
}

static bool cast_understudy(Tap *tap)
{
    Part role = find_role(tap);
    Trunk *trunk = trunk_create(role.query, role.node);
    Tap *understudy = memory_allocate_zeroed(&role.query->engine->memory, 1, sizeof *understudy);
    if (understudy != NULL) {
        *understudy = (Tap){role.query, .node = role.node};
    }
    if (trunk == NULL || understudy == NULL || !trunk_add_tap(trunk, understudy)) {
        memory_free(understudy);
        return false;
    }
    trunk->is_understudy = true;
    tap->understudy = understudy;
    return start_beside(understudy);
}

/* The tap is freed if its understudy takes over. */
static bool try_to_hand_over(Tap *tap)
{
    Trunk *trunk = tap->understudy->trunk;
    Part wanted = find_role(tap);
    Part offered = {&trunk->query, trunk->root};
    Readiness readiness;
    if (!parts_find_readiness(wanted, offered, &(Derivation){.is_possible = true}, TAP_CHANGES,
                              &readiness)) {
        return false;
    }
    if (readiness != READY_NOW) {
        return true;
    }
    trunk->is_understudy = false;
    return parts_merge(wanted, offered, TAP_CHANGES) != NULL;
}

static bool relieve(Tap *tap)
{
    const Query *member = tap->member;
    if (tap->understudy == NULL && member->has_started &&
        query_is_at_rest(member, member->frontier) && !cast_understudy(tap)) {
        return false;
    }
    return tap->understudy == NULL || try_to_hand_over(tap);
}

/* A tap that leaves gives its place to the last one, so they are taken from the end. */
bool trunks_narrow(weir *engine, bool *must_return)
{
    bool is_done = true;
    for (Trunk *trunk = engine->sharing.trunks; is_done && trunk != NULL; trunk = trunk->next) {
        ArenaMark mark = arena_mark(&engine->scratch);
        is_done = decide_retirement(trunk);
        for (size_t i = trunk->tap_count; is_done && trunk->is_retiring && i-- > 0;) {
            is_done = i >= trunk->tap_count || relieve(trunk->taps[i]);
        }
        *must_return |= trunk->is_retiring && !trunk->query.has_ended;
        arena_rewind(&engine->scratch, mark);
    }
    return is_done;
}

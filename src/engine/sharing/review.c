/*
 * Finding what the running queries can share.
 *
 * Every node that a query or a trunk runs is an offer. Offers are sorted into families, the tallest
 * first, so that the largest parts are merged before their pieces. Each is compared with a few of
 * its equals and a few of its family's most general, which keeps a review near linear.
 */
#include <stdlib.h>

#include "engine/sharing/trunk.h"

enum {
    CANDIDATE_COUNT = 6, /* of each of those two kinds */
    SOUGHT_BITS = 1 << 14,
    LONGEST_GAP = 256, /* in events, before parts that did not agree yet are looked at again */
};

typedef struct Offer {
    Part part;
    const Form *form;
    Digest family; /* with its clock */
    Digest rows;
    uint64_t age;
    size_t steps_above; /* to the top of its family in its own query */
    TapKind kind;
    size_t first_equal; /* among the family's offers, in the order of `by_rows` */
} Offer;

typedef struct Review {
    weir *engine;
    Arena arena;
    uint8_t sought[SOUGHT_BITS / 8]; /* a filter for the families of queries that are not settled */
    Offer *offers;
    size_t count;
    bool has_merged;
    bool must_return;
} Review;

typedef struct Family {
    Offer **by_generality;
    Offer **by_rows;
    size_t count;
} Family;

typedef struct Choice {
    Offer *offer;
    TapKind kind;
    double gain_ns;
} Choice;

static Digest digest_circumstances(Query *query)
{
    const Query *user = query_find_user(query);
    Digest digest = digest_add(query_clock_digest(user), user->until);
    return digest_add(digest, 2U * query->merges_instants + query->environment.hasher.is_constant);
}

static bool is_on_offer(const Query *query, size_t node)
{
    const Edit *edit = query_find_edit(query, node);
    bool is_leaving = query->trunk != NULL && query->trunk->is_retiring;
    return (edit == NULL || edit->tap.trunk == NULL) && !is_leaving &&
           query_can_part_with(query, node);
}

static bool add_offers(Review *review, Query *query, bool only_marks)
{
    Subplan whole = query_subplan(query);
    Digest circumstances = digest_circumstances(query);
    for (size_t node = subplan_form(whole)->first_node; node <= whole.node; node++) {
        Part part = {query, node};
        const Form *form = subplan_form(part_subplan(part));
        Digest family = digest_add(form->family, circumstances);
        uint8_t *byte = &review->sought[family % SOUGHT_BITS / 8];
        *byte |= (uint8_t)(only_marks << family % 8);
        if (only_marks || (*byte >> family % 8 & 1U) == 0 || !is_on_offer(query, node)) {
            continue;
        }
        Offer offer = {
            part, form, family, form_of_rows(form), review->count, .kind = part_tap_kind(part)};
        for (size_t above = node; above != whole.node; offer.steps_above++) {
            above = query->plan->blueprint.nodes[above].consumer;
            if (query->plan->forms[above].family != form->family) {
                break;
            }
        }
        if (!arena_append(&review->arena, &review->offers, &review->count, &offer, sizeof offer)) {
            return false;
        }
    }
    return true;
}

/* Trunks come first, and then queries from the oldest on: those are preferred as hosts. */
static bool list_offers(Review *review, bool only_marks)
{
    weir *engine = review->engine;
    Trunk *trunk = engine->sharing.trunks;
    Query *next = engine->queries;
    bool is_done = true;
    while (is_done && (trunk != NULL || next != NULL)) {
        Query *query = trunk != NULL ? &trunk->query : next;
        next = trunk != NULL ? next : next->next;
        trunk = trunk != NULL ? trunk->next : NULL;
        if (query_takes_part(query) && (!only_marks || !query->wiring.has_settled)) {
            is_done = add_offers(review, query, only_marks);
            query->wiring.has_settled = true;
        }
    }
    return is_done;
}

static int compare_lists(const uint64_t *left, const uint64_t *right, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (left[i] != right[i]) {
            return left[i] < right[i] ? -1 : 1;
        }
    }
    return 0;
}

static int by_family(const void *left, const void *right)
{
    const Offer *first = left;
    const Offer *second = right;
    const uint64_t own[] = {second->form->height, first->family, first->steps_above, second->age};
    const uint64_t other[] = {first->form->height, second->family, second->steps_above, first->age};
    return compare_lists(own, other, 4);
}

static void rank_generality(const Offer *offer, uint64_t ranks[5])
{
    ranks[0] = offer->form->condition_count;
    ranks[1] = (uint64_t)offer->form->period;
    ranks[2] = !part_is_trunk(offer->part) + (offer->kind == TAP_CHANGES);
    ranks[3] = SIZE_MAX - subplan_node(part_subplan(offer->part))->output.count;
    ranks[4] = offer->age;
}

static int by_generality(const void *left, const void *right)
{
    uint64_t own[5];
    uint64_t other[5];
    rank_generality(*(Offer *const *)left, own);
    rank_generality(*(Offer *const *)right, other);
    return compare_lists(own, other, 5);
}

static int by_rows(const void *left, const void *right)
{
    int order = compare_lists(&(*(Offer *const *)left)->rows, &(*(Offer *const *)right)->rows, 1);
    return order != 0 ? order : by_generality(left, right);
}

/* An earlier merge may have taken the node away. */
static bool still_stands(const Offer *offer)
{
    const Query *query = offer->part.query;
    return !query->has_ended && is_on_offer(query, offer->part.node);
}

static bool shares_other_side(Part port)
{
    const Node *node = subplan_node(part_subplan(port));
    const Node *join = &port.query->plan->blueprint.nodes[node->consumer];
    const Edit *other = query_find_edit(port.query, join->producers[1 - node->consumer_port]);
    GraphNode running = query_find_node(port.query, node->consumer);
    return (other != NULL && other->tap.kind == TAP_INDEX) || running.index == NO_NODE ||
           running.graph->blueprint.nodes[running.index].origin != join->origin;
}

/* A join shares the index of one side at most, and only while it is as it was planned. */
static bool can_share_index(const Offer *wanted, const Offer *offered, const Derivation *derivation)
{
    if (!derivation_suits_index(derivation, part_subplan(wanted->part),
                                part_subplan(offered->part)) ||
        shares_other_side(wanted->part)) {
        return false;
    }
    if (part_is_trunk(offered->part)) {
        const Trunk *trunk = offered->part.query->trunk;
        return trunk->index != NULL && trunk->absorbed == trunk->log.end;
    }
    bool are_of_one_join = wanted->part.query == offered->part.query &&
                           subplan_node(part_subplan(wanted->part))->consumer ==
                               subplan_node(part_subplan(offered->part))->consumer;
    return !are_of_one_join && !shares_other_side(offered->part);
}

/* A window that is alone with a wider log is better off with its own buffer. */
static TapKind choose_kind(const Offer *wanted, const Offer *offered, const Derivation *derivation)
{
    if (part_is_trunk(wanted->part) || wanted->kind == TAP_CHANGES) {
        return TAP_CHANGES;
    }
    if (wanted->kind == TAP_INDEX) {
        return can_share_index(wanted, offered, derivation) ? TAP_INDEX : TAP_CHANGES;
    }
    bool has_window = part_is_trunk(offered->part) ? offered->part.query->trunk->window_count > 0
                                                   : offered->kind == TAP_WINDOW;
    bool is_as_narrow = derivation->conditions.count == 0 &&
                        subplan_node(part_subplan(offered->part))->output.count <=
                            subplan_node(part_subplan(wanted->part))->output.count;
    bool only_maps = !derivation->regroups && !derivation->coarsens;
    only_maps &= derivation->conditions.count == 0 || part_window_rows(wanted->part) == 0;
    return only_maps && (has_window || is_as_narrow) ? TAP_WINDOW : TAP_CHANGES;
}

static bool weigh(const Offer *wanted, const Derivation *derivation, Choice *choice)
{
    const Offer *offered = choice->offer;
    Bargain bargain = {part_subplan(wanted->part),
                       part_subplan(offered->part),
                       query_estimate(wanted->part.query),
                       query_estimate(offered->part.query),
                       derivation,
                       choice->kind,
                       !part_is_trunk(offered->part)};
    if (bargain.wanted_estimates == NULL || bargain.offered_estimates == NULL) {
        return false;
    }
    choice->gain_ns = bargain_gain_ns(&bargain);
    return true;
}

static bool only_scans(const Offer *offer)
{
    return offer->form->height == 0 && offer->form->condition_count == 0 &&
           offer->form->period == 0;
}

static bool consider(Review *review, const Offer *wanted, Offer *offered, Choice *best)
{
    Derivation derivation;
    if (offered == wanted || offered == best->offer || !still_stands(offered)) {
        return true;
    }
    if (!derive(part_subplan(wanted->part), part_subplan(offered->part), &review->engine->scratch,
                &derivation)) {
        return false;
    }
    if (!derivation.is_possible) {
        return true;
    }
    Choice choice = {.offer = offered, choose_kind(wanted, offered, &derivation)};
    bool is_forced = review->engine->settings.sharing == SHARING_ALWAYS;
    if ((choice.kind == TAP_CHANGES && only_scans(offered)) ||
        (!is_forced && part_could_burden(offered->part, wanted->part))) {
        return true;
    }
    if (!weigh(wanted, &derivation, &choice)) {
        return false;
    }
    Readiness readiness = READY_NEVER;
    bool is_better =
        best->offer == NULL ? is_forced || choice.gain_ns > 0 : choice.gain_ns > best->gain_ns;
    if (is_better &&
        !parts_find_readiness(wanted->part, offered->part, &derivation, choice.kind, &readiness)) {
        return false;
    }
    *best = readiness == READY_NOW ? choice : *best;
    if (readiness == READY_LATER) {
        wanted->part.query->wiring.has_settled = false;
        review->must_return = true;
    }
    return true;
}

/* The members of a trunk with slices or an index count on more than its output. */
static bool can_give_way(const Offer *offer)
{
    const Trunk *trunk = offer->part.query->trunk;
    return still_stands(offer) && (!part_is_trunk(offer->part) ||
                                   (trunk->index == NULL && trunk->slicing.shared_cuts == NULL));
}

static bool place_offer(Review *review, const Family *family, const Offer *wanted)
{
    Arena *scratch = &review->engine->scratch;
    ArenaMark mark = arena_mark(scratch);
    Choice best = {0};
    bool is_done = true;
    for (size_t i = 0; is_done && i < CANDIDATE_COUNT && i < family->count; i++) {
        size_t equal = wanted->first_equal + i;
        is_done = consider(review, wanted, family->by_generality[i], &best) &&
                  (equal >= family->count || family->by_rows[equal]->rows != wanted->rows ||
                   consider(review, wanted, family->by_rows[equal], &best));
    }
    if (is_done && best.offer != NULL) {
        Trunk *trunk = parts_merge(wanted->part, best.offer->part, best.kind);
        is_done = trunk != NULL;
        review->has_merged = true;
        if (is_done) {
            best.offer->part.query = &trunk->query;
        }
    }
    arena_rewind(scratch, mark);
    return is_done;
}

static bool review_family(Review *review, Offer *offers, size_t count)
{
    Family family = {arena_allocate(&review->arena, count * sizeof(Offer *)),
                     arena_allocate(&review->arena, count * sizeof(Offer *)), count};
    if (family.by_generality == NULL || family.by_rows == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        family.by_generality[i] = &offers[i];
        family.by_rows[i] = &offers[i];
    }
    qsort(family.by_generality, count, sizeof(Offer *), by_generality);
    qsort(family.by_rows, count, sizeof(Offer *), by_rows);
    for (size_t i = 0; i < count; i++) {
        bool repeats = i > 0 && family.by_rows[i]->rows == family.by_rows[i - 1]->rows;
        family.by_rows[i]->first_equal = repeats ? family.by_rows[i - 1]->first_equal : i;
    }
    bool is_done = true;
    for (size_t i = 0; is_done && i < count; i++) {
        is_done = !can_give_way(&offers[i]) || place_offer(review, &family, &offers[i]);
    }
    return is_done;
}

static bool review_once(Review *review)
{
    review->offers = NULL;
    review->count = 0;
    review->has_merged = false;
    if (!list_offers(review, true) || !list_offers(review, false)) {
        return false;
    }
    if (review->count < 2) {
        return true;
    }
    qsort(review->offers, review->count, sizeof *review->offers, by_family);
    for (size_t start = 0, end = 0; start < review->count; start = end) {
        while (end < review->count && review->offers[end].family == review->offers[start].family) {
            end++;
        }
        if (end - start > 1 && !review_family(review, review->offers + start, end - start)) {
            return false;
        }
    }
    return true;
}

void sharing_ask_review(weir *engine)
{
    engine->sharing.next_review = 0;
    engine->sharing.review_gap = 1;
}

/* A merge makes new offers, those of its trunk, so it is followed by another round. */
bool sharing_review(weir *engine)
{
    SharingState *sharing = &engine->sharing;
    sharing->next_review = UINT64_MAX;
    if (engine->settings.sharing == SHARING_NEVER || engine->health != ENGINE_WELL) {
        return true;
    }
    Review review = {.engine = engine, .has_merged = true};
    arena_init(&review.arena, &engine->memory);
    sharing->is_rewiring = true;
    bool is_done = trunks_narrow(engine, &review.must_return);
    while (is_done && review.has_merged) {
        is_done = review_once(&review);
        arena_clear(&review.arena);
    }
    sharing->is_rewiring = false;
    arena_release(&review.arena);
    if (review.must_return) {
        bool is_eager = engine->settings.sharing == SHARING_ALWAYS;
        sharing->next_review = engine->sequencer.event_count + sharing->review_gap;
        sharing->review_gap += is_eager || sharing->review_gap >= LONGEST_GAP + review.count
                                   ? 0
                                   : 1 + sharing->review_gap / 2;
    }
    return is_done;
}

/*
 * Trunks, and the edits of stored queries, in a checkpoint. A trunk is stored as its host's recipe
 * and a node, and an edit as a node and what it reads there. The grafts follow from those.
 */
#include "engine/durable/image.h"

#include "engine/sharing/trunk.h"

static size_t find_trunk(const StoredSharing *sharing, const Trunk *trunk)
{
    size_t index = 0;
    while (index < sharing->trunk_count && sharing->trunks[index] != trunk) {
        index++;
    }
    return index;
}

static bool list_trunks(StoredSharing *sharing, const Query *query, Arena *arena)
{
    for (size_t i = 0; i < query->wiring.tap_count; i++) {
        Trunk *trunk = query->wiring.taps[i]->trunk;
        if (find_trunk(sharing, trunk) == sharing->trunk_count &&
            (!list_trunks(sharing, &trunk->query, arena) ||
             !arena_append(arena, &sharing->trunks, &sharing->trunk_count, &trunk,
                           sizeof(Trunk *)))) {
            return false;
        }
    }
    return true;
}

typedef struct StoredEdit {
    size_t node;
    size_t trunk;
    TapKind kind;
    JoinOrder order; /* it has no joins in a tap */
} StoredEdit;

static void transfer_edit(Transfer *root, StoredEdit *edit)
{
    JoinOrder *order = &edit->order;
    transfer_size(root, &edit->node);
    transfer_size(root, &edit->trunk);
    edit->kind = (TapKind)transfer_choice(root, (int)edit->kind, TAP_INDEX);
    order->count = (size_t)transfer_choice(root, (int)order->count, MAX_JOIN_LEAVES - 1);
    for (size_t i = 0; i < 2 * order->count; i++) {
        LeafSet *side = &order->sides[i / 2][i % 2];
        *side = (LeafSet)transfer_choice(root, *side, UINT8_MAX);
    }
}

/* `known` has just the trunks that have been made so far. */
static bool apply_edit(Image *image, const StoredSharing *known, Query *query,
                       const StoredEdit *edit)
{
    if (query->plan->forms == NULL || !subplan_has_node(query_subplan(query), edit->node)) {
        return transfer_reject(image->root);
    }
    if (edit->order.count > 0) {
        return subplan_tops_joins((Subplan){query->plan, edit->node})
                   ? query_add_join_order(query, edit->node, &edit->order) != NULL
                   : transfer_reject(image->root);
    }
    if (edit->trunk >= known->trunk_count ||
        (edit->kind == TAP_INDEX && known->trunks[edit->trunk]->index == NULL)) {
        return transfer_reject(image->root);
    }
    return query_add_tap(query, edit->node, known->trunks[edit->trunk], edit->kind) != NULL;
}

/* They are added from the last on, and so come to stand in the order that they had. */
static bool transfer_edits(Image *image, const StoredSharing *known, Query *query)
{
    StoredEdit *edits = NULL;
    size_t count = 0;
    for (const Edit *edit = query->wiring.edits; edit != NULL; edit = edit->next) {
        StoredEdit stored = {edit->graft.node, find_trunk(known, edit->tap.trunk), edit->tap.kind,
                             edit->group != NULL ? edit->group->order : (JoinOrder){.count = 0}};
        if (!arena_append(&image->engine->scratch, &edits, &count, &stored, sizeof stored)) {
            return false;
        }
    }
    transfer_array(image->root, &edits, &count, sizeof *edits);
    for (size_t i = 0; i < count; i++) {
        transfer_edit(image->root, &edits[i]);
    }
    if (!image_is_loading(image) || (count == 0 && query->trunk == NULL)) {
        return true;
    }
    bool is_done = transfer_check(image->root, &image->engine->error);
    while (is_done && count > 0) {
        is_done = apply_edit(image, known, query, &edits[--count]);
    }
    return is_done && query_rewire(query, NULL);
}

typedef struct StoredTrunk {
    uint64_t id;
    const char *recipe;
    size_t recipe_length;
    size_t root;
    bool merges_instants;
    bool has_index;
} StoredTrunk;

static bool fits_host(const StoredTrunk *stored, const Query *host)
{
    const QueryPlan *plan = host->plan;
    if (plan->forms == NULL || stored->root >= plan->blueprint.count) {
        return false;
    }
    Subplan whole = {plan, stored->root};
    bool fits = !stored->has_index || subplan_tap_kind(whole) == TAP_INDEX;
    for (size_t i = subplan_form(whole)->first_node; fits && i <= whole.node; i++) {
        size_t input = plan->blueprint.nodes[i].input;
        fits = input == NO_INPUT || query_find_reader(host, plan->planner.inputs[input]) != NULL;
    }
    return fits;
}

static Trunk *remake_trunk(Image *image, const StoredTrunk *stored)
{
    weir *engine = image->engine;
    Query *host = recipe_follow_for_host(engine, stored->recipe, stored->recipe_length);
    if (host == NULL) {
        return NULL;
    }
    host->merges_instants = stored->merges_instants;
    Trunk *trunk = fits_host(stored, host) || transfer_reject(image->root)
                       ? trunk_create(host, stored->root)
                       : NULL;
    query_let_go(host);
    if (trunk != NULL) {
        trunk->query.id = stored->id;
    }
    return trunk != NULL && (!stored->has_index || trunk_add_index(trunk)) ? trunk : NULL;
}

static bool transfer_trunk(Image *image, Trunk **trunk)
{
    const Trunk *own = *trunk;
    StoredTrunk stored = {0};
    if (own != NULL) {
        stored = (StoredTrunk){own->query.id, own->host->recipe,          own->host->recipe_length,
                               own->root,     own->query.merges_instants, own->index != NULL};
    }
    transfer_unsigned(image->root, &stored.id);
    transfer_bytes(image->root, &stored.recipe, &stored.recipe_length);
    transfer_size(image->root, &stored.root);
    transfer_flag(image->root, &stored.merges_instants);
    transfer_flag(image->root, &stored.has_index);
    if (own == NULL && transfer_check(image->root, &image->engine->error)) {
        *trunk = remake_trunk(image, &stored);
    }
    return *trunk != NULL;
}

bool image_sharing_definition(Image *image, StoredSharing *sharing)
{
    weir *engine = image->engine;
    if (image->version < FIRST_VERSION_WITH_SHARING) {
        return true;
    }
    bool is_done = true;
    for (size_t i = 0; is_done && i < sharing->query_count; i++) {
        is_done = list_trunks(sharing, sharing->queries[i], &engine->scratch);
    }
    uint64_t last_number = engine->sharing.last_trunk_number;
    transfer_unsigned(image->root, &last_number);
    transfer_array(image->root, &sharing->trunks, &sharing->trunk_count, sizeof(Trunk *));
    StoredSharing known = {.trunks = sharing->trunks};
    for (; is_done && known.trunk_count < sharing->trunk_count; known.trunk_count++) {
        Trunk **trunk = &sharing->trunks[known.trunk_count];
        is_done = transfer_trunk(image, trunk) && transfer_edits(image, &known, &(*trunk)->query);
    }
    engine->sharing.last_trunk_number = last_number;
    for (size_t i = 0; is_done && i < sharing->query_count; i++) {
        is_done = transfer_edits(image, sharing, sharing->queries[i]);
    }
    return is_done;
}

static bool transfer_position(Transfer *root, const RowQueue *log, uint64_t *position)
{
    transfer_unsigned(root, position);
    return (*position >= log->head && *position <= log->end) || transfer_reject(root);
}

static bool transfer_tally(Transfer *root, Tap *tap)
{
    Tally *tally = &tap->tally;
    transfer_integer(root, &tally->held);
    transfer_integer(root, &tally->taken);
    transfer_integer(root, &tally->spent);
    return (tally->held >= 0 && tally->held <= tap->rows && tally->taken >= 0 &&
            tally->spent >= 0) ||
           transfer_reject(root);
}

static bool transfer_cursors(Transfer *root, Query *query)
{
    bool is_done = true;
    transfer_integer(root, &query->wiring.joined_at);
    for (size_t i = 0; i < query->input_count; i++) {
        transfer_unsigned(root, &query->readers[i].origin);
    }
    for (size_t i = 0; is_done && i < query->wiring.tap_count; i++) {
        Tap *tap = query->wiring.taps[i];
        is_done =
            transfer_position(root, &tap->trunk->log, &tap->position) &&
            (tap->kind != TAP_WINDOW || transfer_position(root, &tap->trunk->log, &tap->expiry)) &&
            (tap->rows == 0 || transfer_tally(root, tap));
    }
    return is_done;
}

static bool transfer_trunk_state(Image *image, Trunk *trunk)
{
    transfer_integer(image->root, &trunk->last_window_end);
    return image_query_state(image, &trunk->query) &&
           image_queue(image, &trunk->log, NULL, &trunk->saved_log) &&
           (trunk->index == NULL ||
            (transfer_position(image->root, &trunk->log, &trunk->absorbed) &&
             image_index(image, &trunk->index->index, &trunk->saved_index,
                         trunk->index->version))) &&
           transfer_cursors(image->root, &trunk->query);
}

/* Nothing is known of how it began, but that it has had every row since. */
static void begin_unlike_others(Query *query)
{
    for (size_t i = 0; i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        query->readers[i].origin = UNIQUE_ORIGIN;
        if (!query_restamps(query, input)) {
            query->wiring.joined_at = time_max(query->wiring.joined_at, input->last_instant);
        }
    }
}

bool image_sharing_state(Image *image, const StoredSharing *sharing)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < sharing->trunk_count; i++) {
        is_done = transfer_trunk_state(image, sharing->trunks[i]);
    }
    for (size_t i = 0; is_done && i < sharing->query_count; i++) {
        if (image->version < FIRST_VERSION_WITH_SHARING) {
            begin_unlike_others(sharing->queries[i]);
        } else {
            is_done = transfer_cursors(image->root, sharing->queries[i]);
        }
    }
    if (image_is_loading(image)) {
        sharing_ask_review(image->engine);
    }
    return is_done;
}

/* A trunk's life, and its steps. */
#include "engine/sharing/trunk.h"

/* So that the ids of inputs and queries, which the log has, do not depend on what is shared. */
#define FIRST_TRUNK_ID (UINT64_C(1) << 40)

/* The names themselves may have gone with that query's statement. */
bool trunks_may_call_routines(const weir *engine)
{
    bool may = false;
    for (const Trunk *trunk = engine->sharing.trunks; !may && trunk != NULL; trunk = trunk->next) {
        const QueryPlan *plan = trunk->query.plan;
        References used = plan->survey.all_references;
        may = plan->binder.functions.count > 0;
        for (size_t i = 0; i < used.count; i++) {
            may |= used.items[i].is_function;
        }
        may &= trunk->host->has_ended;
    }
    return may;
}

Query *query_find_user(Query *query)
{
    while (query->trunk != NULL) {
        query = query->trunk->taps[0]->member;
    }
    return query;
}

static bool is_first_tap_of_member(const Tap *tap)
{
    Tap *const *own = tap->member->wiring.taps;
    while ((*own)->trunk != tap->trunk) {
        own++;
    }
    return *own == tap;
}

/* The answer of each query that it runs for has the NULL. */
static bool report_to_members(void *context, const Error *failure, Time time)
{
    const Trunk *trunk = ((Query *)context)->trunk;
    bool goes_on = true;
    for (size_t i = 0; goes_on && !trunk->is_understudy && i < trunk->tap_count; i++) {
        FailureHandler own = trunk->taps[i]->member->environment.failures;
        goes_on = !is_first_tap_of_member(trunk->taps[i]) || own.handle(own.context, failure, time);
    }
    return goes_on;
}

static bool write_to_log(void *context, const Batch *batch)
{
    return row_queue_push(&((Trunk *)context)->log, batch);
}

static bool runs_only_for_clients(const Query *query)
{
    if (query->trunk == NULL) {
        return query->result->waiting_memory != NULL;
    }
    bool does = true;
    for (size_t i = 0; does && i < query->trunk->tap_count; i++) {
        does = runs_only_for_clients(query->trunk->taps[i]->member);
    }
    return does;
}

size_t trunk_used_bytes(const Trunk *trunk, uint64_t position)
{
    size_t count = row_queue_count(&trunk->log);
    double spared = count == 0 ? 1 : (double)(position - trunk->log.head) / (double)count;
    return memory_used_bytes(&trunk->query.memory) -
           (size_t)(spared * (double)memory_used_bytes(&trunk->log_memory));
}

/* Neither a subscriber that it keeps too long, nor a long window, is a reason to stop the rest. */
static bool may_continue(void *context)
{
    Query *query = context;
    Query *puller = query->trunk->puller;
    if (puller == NULL || puller->environment.may_continue(puller)) {
        return true;
    }
    query->is_overdue = puller->is_overdue;
    query->is_cut_off = trunk_used_bytes(query->trunk, query->trunk->taps[0]->position) >
                            query->engine->settings.memory_bytes ||
                        atomic_load(&query->engine->is_interrupted) ||
                        (query->is_overdue && runs_only_for_clients(query));
    return !query->is_cut_off;
}

static bool make_readers(Trunk *trunk, const Query *model)
{
    Query *query = &trunk->query;
    const Planner *planner = &query->plan->planner;
    Subplan whole = trunk_subplan(trunk);
    query->readers = arena_allocate(&query->arena, planner->input_count * sizeof *query->readers);
    query->input_starts = arena_allocate(&query->arena, planner->input_count * sizeof(Time));
    if (query->readers == NULL || query->input_starts == NULL) {
        return false;
    }
    series_copy(query->input_starts, (Series){.all = TIME_NEVER}, planner->input_count);
    for (size_t i = subplan_form(whole)->first_node; i <= whole.node; i++) {
        size_t input = query->plan->blueprint.nodes[i].input;
        if (input == NO_INPUT || query_find_reader(query, planner->inputs[input]) != NULL) {
            continue;
        }
        const Reader *like = query_find_reader(model, planner->inputs[input]);
        Reader *reader = &query->readers[query->input_count++];
        *reader = (Reader){.input = like->input,
                           .query = query,
                           .start = &query->input_starts[input],
                           .column_count = like->column_count,
                           .is_scanned = true};
        row_queue_init(&reader->unstamped, (RowType){0}, &query->memory);
        input_attach(reader->input, reader);
    }
    return true;
}

static void make_environment(Trunk *trunk, const Query *model)
{
    Query *query = &trunk->query;
    Environment *environment = &query->environment;
    *environment = model->environment;
    environment->memory = &query->memory;
    environment->failures = (FailureHandler){report_to_members, query};
    environment->draws = (VolatileLog){0};
    environment->error = &query->error;
    environment->input_starts = query->input_starts;
    environment->output = (BatchVisitor){write_to_log, trunk};
    environment->output_ignores_order = false;
    environment->may_continue = may_continue;
    environment->context = query;
}

Trunk *trunk_create(Query *model, size_t root)
{
    weir *engine = model->engine;
    Trunk *trunk = memory_allocate_zeroed(&engine->memory, 1, sizeof *trunk);
    if (trunk == NULL) {
        return NULL;
    }
    Query *query = &trunk->query;
    query_init(query, engine, model->plan);
    query->trunk = trunk;
    query->id = FIRST_TRUNK_ID + ++engine->sharing.last_trunk_number;
    query->position = model->position;
    query->merges_instants = model->merges_instants;
    trunk->host = model->trunk != NULL ? model->trunk->host : model;
    trunk->host->holder_count++;
    trunk->root = root;
    trunk->last_window_end = TIME_BEFORE_ALL;
    trunk->next = engine->sharing.trunks;
    engine->sharing.trunks = trunk;
    engine->has_ended_queries = true; /* in case it is never tapped */

    const Node *top = subplan_node(trunk_subplan(trunk));
    memory_init_child(&trunk->log_memory, &query->memory);
    row_queue_init(&trunk->log, top->output, &trunk->log_memory);
    router_init(&trunk->router, &query->memory);
    if (top->class == &SLICE_OPERATOR) {
        trunk->slicing = *(const SliceSpec *)top->spec;
        trunk->slicing.shared_cuts = &trunk->cuts;
    }
    if (!make_readers(trunk, model)) {
        trunk_end_if_unused(trunk);
        return NULL;
    }
    make_environment(trunk, model);
    return trunk;
}

bool trunk_add_index(Trunk *trunk)
{
    Query *query = &trunk->query;
    Subplan port = trunk_subplan(trunk);
    const JoinSpec *join = query->plan->blueprint.nodes[subplan_node(port)->consumer].spec;
    IndexShape shape = {trunk->log.type, join->key_count, .expiry = EXPIRY_ANY};
    trunk->index = memory_allocate_zeroed(&query->memory, 1, sizeof *trunk->index);
    trunk->absorbed = trunk->log.end;
    return trunk->index != NULL &&
           index_init(&trunk->index->index, shape, query->environment.hasher, &query->memory);
}

static void drop_index(Trunk *trunk)
{
    if (trunk->index != NULL) {
        index_release(&trunk->index->index);
    }
    memory_free(trunk->index);
    trunk->index = NULL;
}

void trunk_end_if_unused(Trunk *trunk)
{
    Query *query = &trunk->query;
    if (trunk->tap_count > 0 || query->has_ended) {
        return;
    }
    query_end(query);
    drop_index(trunk);
    router_release(&trunk->router);
    row_queue_release(&trunk->log);
    memory_free(trunk->taps);
    memory_free(trunk->cuts.items);
}

/* A loop over an input's readers may still stand on one of a trunk that has just ended. */
void trunks_free_ended(weir *engine)
{
    for (Trunk **link = &engine->sharing.trunks; *link != NULL;) {
        Trunk *trunk = *link;
        trunk_end_if_unused(trunk);
        if (!trunk->query.has_ended) {
            link = &trunk->next;
            continue;
        }
        *link = trunk->next;
        query_let_go(trunk->host);
        arena_release(&trunk->query.arena);
        memory_free(trunk);
    }
}

/* A tap's cuts have its number in the list. */
bool trunk_add_tap(Trunk *trunk, Tap *tap)
{
    Memory *memory = &trunk->query.memory;
    size_t cuts_capacity = trunk->tap_capacity;
    bool is_sliced = trunk->slicing.shared_cuts != NULL;
    if ((is_sliced && !memory_reserve(memory, &trunk->cuts.items, &cuts_capacity,
                                      trunk->tap_count + 1, sizeof(Cuts))) ||
        !memory_reserve(memory, &trunk->taps, &trunk->tap_capacity, trunk->tap_count + 1,
                        sizeof(Tap *))) {
        return false;
    }
    if (is_sliced) {
        const SliceSpec *spec = tap->member->plan->blueprint.nodes[tap->node].spec;
        trunk->cuts.items[trunk->cuts.count++] = spec->cuts;
    }
    tap->trunk = trunk;
    tap->number = trunk->tap_count;
    trunk->taps[trunk->tap_count++] = tap;
    trunk->window_count += tap->kind == TAP_WINDOW;
    return true;
}

void trunk_remove_tap(Tap *tap)
{
    Trunk *trunk = tap->trunk;
    Tap *last = trunk->taps[--trunk->tap_count];
    trunk->taps[tap->number] = last;
    last->number = tap->number;
    if (trunk->cuts.count > 0) {
        trunk->cuts.items[tap->number] = trunk->cuts.items[--trunk->cuts.count];
    }
    trunk->window_count -= tap->kind == TAP_WINDOW;
    route_remove(&tap->route);
    bool has_index_tap = false;
    for (size_t i = 0; tap->kind == TAP_INDEX && !has_index_tap && i < trunk->tap_count; i++) {
        has_index_tap = trunk->taps[i]->kind == TAP_INDEX;
    }
    if (tap->kind == TAP_INDEX && !has_index_tap) {
        drop_index(trunk);
    }
    trunk_end_if_unused(trunk);
}

/* As in a join's own index, a row with a NULL key is left out. */
bool trunk_index_rows(void *context, const Batch *changes)
{
    Trunk *trunk = context;
    Index *index = &trunk->index->index;
    Arena *scratch = &trunk->query.engine->scratch;
    uint32_t *rows = arena_allocate(scratch, changes->count * sizeof *rows);
    size_t count = 0;
    for (size_t row = 0; rows != NULL && row < changes->count; row++) {
        bool has_null = false;
        for (size_t key = 0; key < index->shape.key_count; key++) {
            has_null |= vector_is_null(&changes->columns[key], row);
        }
        rows[count] = (uint32_t)row;
        count += !has_null;
    }
    Batch keyed = *changes;
    return rows != NULL &&
           (count == changes->count || batch_gather(&keyed, changes, rows, count, scratch)) &&
           index_absorb(index, &keyed, scratch);
}

static bool absorb_log(Trunk *trunk)
{
    uint64_t start = trunk->absorbed;
    trunk->absorbed = trunk->log.end;
    trunk->index->version++;
    return row_queue_visit_from(&trunk->log, start, trunk->query.environment.batch_rows,
                                (BatchVisitor){trunk_index_rows, trunk},
                                &trunk->query.engine->scratch);
}

/* No join has had a row yet, so what a table begins with goes straight into the index. */
bool trunk_start(Trunk *trunk, Time first_instant)
{
    Query *query = &trunk->query;
    if (query->has_started) {
        return true;
    }
    if (!query_start(query, first_instant) || !query_feed_first_rows(query)) {
        return false;
    }
    for (size_t i = 0; i < trunk->tap_count; i++) {
        Tap *tap = trunk->taps[i];
        tap->position = tap->kind == TAP_INDEX ? trunk->log.end : tap->position;
    }
    return trunk->index == NULL || absorb_log(trunk);
}

static bool has_work(const Trunk *trunk, Frontier target, bool publishes)
{
    const Query *query = &trunk->query;
    bool has = !frontier_equals(target, query->frontier) || (publishes && !trunk->is_published);
    for (size_t i = 0; !has && i < query->input_count; i++) {
        const Reader *reader = &query->readers[i];
        has = reader->has_news || row_queue_count(&reader->unstamped) > 0 ||
              row_queue_time_at(&reader->input->backlog, reader->position) <= target.released;
    }
    return has;
}

/* At the end of input, a member must still learn of the windows that another has had closed. */
static bool close_windows(Trunk *trunk, Frontier target)
{
    Query *query = &trunk->query;
    for (size_t i = 0; i < query->input_count; i++) {
        if (!query->readers[i].input->has_ended) {
            return true;
        }
    }
    Time last = query->frontier.released;
    for (size_t i = 0; i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        last = query_restamps(query, input) ? last : time_max(last, input->last_instant);
    }
    while (last <= target.closed) {
        if (!query_step_to(query, frontier_closed_at(last), false)) {
            return false;
        }
        last = query_last_instant(query, last);
        trunk->last_window_end = time_max(trunk->last_window_end, last);
        if (last <= query->frontier.closed) {
            break;
        }
    }
    return true;
}

bool trunk_pull(Trunk *trunk, Frontier target, bool publishes)
{
    Query *query = &trunk->query;
    target = frontier_max(target, query->frontier);
    if (!has_work(trunk, target, publishes)) {
        return true;
    }
    trunk->is_published = publishes;
    return close_windows(trunk, target) && query_step_to(query, target, publishes);
}

static bool stop_members(Trunk *trunk)
{
    bool is_done = true;
    while (!trunk->query.has_ended) {
        Query *user = query_find_user(&trunk->query);
        query_take_failure(user, &trunk->query);
        is_done &= query_end_after_failure(user);
    }
    return is_done;
}

static bool trim_log(Trunk *trunk)
{
    uint64_t oldest = trunk->log.end;
    bool is_index_read = trunk->index != NULL;
    trunk->needed_rows = 0;
    for (size_t i = 0; i < trunk->tap_count; i++) {
        const Tap *tap = trunk->taps[i];
        uint64_t needed = tap_oldest_position(tap);
        trunk->needed_rows += trunk->log.end - needed;
        oldest = needed < oldest ? needed : oldest;
        is_index_read &= tap->kind != TAP_INDEX || tap->position == trunk->log.end;
    }
    if (is_index_read && trunk->absorbed < trunk->log.end && !absorb_log(trunk)) {
        return false;
    }
    oldest = trunk->index != NULL && trunk->absorbed < oldest ? trunk->absorbed : oldest;
    row_queue_drop(&trunk->log, (size_t)(oldest - trunk->log.head));
    router_trim(&trunk->router, &trunk->log);
    return true;
}

bool trunks_tidy(weir *engine)
{
    for (Trunk *trunk = engine->sharing.trunks; trunk != NULL; trunk = trunk->next) {
        if ((trunk->has_failed && !stop_members(trunk)) ||
            (row_queue_count(&trunk->log) > 0 && !trim_log(trunk))) {
            return false;
        }
    }
    return true;
}

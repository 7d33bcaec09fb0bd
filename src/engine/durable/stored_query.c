/* A continuous query in a checkpoint. */
#include "engine/durable/image.h"

#include "base/hash.h"
#include "engine/outputs/outlet.h"

/* A rule's actions may be newer than the plan of the query that takes them. */
static bool reopen_outlet(weir *engine, Query *query, const char *name)
{
    Arena *arena = &engine->folder->recovery->arena;
    const Definition *definition =
        catalog_find_definition(&engine->catalog, (Reference){name, false});
    const AstStatement *statement =
        definition == NULL ? NULL : definition_parse(definition, arena, &engine->error);
    if (statement == NULL) {
        return false;
    }
    InputSchema own = {0};
    bool is_sink = definition->kind == AST_OBJECT_SINK;
    OutletRows rows = {is_sink ? &own : &query->readers[0].input->schema,
                       .are_changes = is_sink && !query->plan->bound.is_stream};
    if ((is_sink && !view_describe(&own, statement, query->plan, arena)) ||
        !plan_is_live(engine, query->plan, &rows.is_live)) {
        return false;
    }
    Outlet *outlet = outlet_create(
        &(Execution){engine, statement, arena, .handler = &engine->folder->handler}, &rows, true);
    if (outlet != NULL) {
        outlet_attach(outlet, query);
    }
    return outlet != NULL;
}

/* After an outage nothing is known of the files, so the rows go on at their ends. */
static bool transfer_target(Image *image, Action *action)
{
    Error *error = &image->engine->error;
    Target *target = action->target;
    bool keeps_contents = action->keeps_contents;
    buffer_clear(&image->page);
    if (!image_is_loading(image) && target != NULL && !target_save(target, &image->page, error)) {
        return false;
    }
    transfer_flag(image->root, &keeps_contents);
    transfer_buffer(image->root, &image->page);
    if (!image_is_loading(image) || target == NULL) {
        return true;
    }
    action->keeps_contents = keeps_contents;
    if (keeps_contents) {
        target_keep_contents(target);
    }
    return transfer_check(image->root, error) &&
           target_load(target, image->page.bytes, image->page.length, error);
}

static bool transfer_outlet(Image *image, Query *query)
{
    weir *engine = image->engine;
    const char *name = query->outlet != NULL ? query->outlet->name : NULL;
    transfer_optional_text(image->root, &name);
    if (name == NULL) {
        return true;
    }
    bool is_done = !image_is_loading(image) || (transfer_check(image->root, &engine->error) &&
                                                reopen_outlet(engine, query, name));
    is_done = is_done && query->outlet != NULL;
    for (Occasion occasion = ON_FIRING; is_done && occasion <= ON_CLEARING; occasion++) {
        Action *action = &query->outlet->actions[occasion];
        is_done =
            (action->target == NULL && action->outage == NULL) || transfer_target(image, action);
    }
    return is_done;
}

bool image_query_definition(Image *image, Query **slot)
{
    Query *query = *slot;
    uint64_t id = query != NULL ? query->id : 0;
    const char *recipe = query != NULL ? query->recipe : NULL;
    size_t length = query != NULL ? query->recipe_length : 0;
    transfer_unsigned(image->root, &id);
    transfer_bytes(image->root, &recipe, &length);
    if (query == NULL && transfer_check(image->root, &image->engine->error)) {
        query = recipe_follow(image->engine, recipe, length, id);
        *slot = query;
    }
    if (query == NULL) {
        return false;
    }
    transfer_unsigned(image->root, &query->mark);
    query->is_dormant |= image_is_loading(image) && query->mark != 0;
    return transfer_outlet(image, query);
}

static void transfer_progress(Transfer *root, Query *query)
{
    transfer_frontier(root, &query->frontier);
    transfer_integer(root, &query->first_instant);
    transfer_integer(root, &query->halted_after);
    transfer_integer(root, &query->handed_over_at);
    transfer_integer(root, &query->environment.epoch);
    transfer_integer(root, &query->environment.last_stamped_epoch);
    transfer_unsigned(root, query->trunk == NULL ? &query->result->row_count : &(uint64_t){0});
    transfer_flag(root, &query->has_early_answer);
    transfer_flag(root, &query->awaits_loads);
    transfer_flag(root, &query->owes_first_epoch);
    transfer_flag(root, &query->has_started);
    transfer_flag(root, &query->is_halted);
    transfer_flag(root, &query->reads_new_stream);
}

/*
 * A step in which no row has moved can be left to the next, which is then just longer. So the state
 * from before it is as good as the state after.
 */
static uint64_t version_of_graph(const Query *query)
{
    uint64_t moved = query->reloads_state ? query->engine->sequencer.event_count : 0;
    for (size_t i = 0; i < query->graph.blueprint.count; i++) {
        OperatorStatistics statistics = graph_measure(&query->graph, i).statistics;
        moved += statistics.rows_in + statistics.rows_out;
    }
    moved = hash_word(hash_word(moved, 0), taps_version(query));
    return hash_word(hash_word(moved, (uint64_t)query->first_instant), query->has_started);
}

static bool transfer_graph(Image *image, Query *query)
{
    if (query->is_halted) {
        Time halted_after = query->halted_after;
        bool is_done = !image_is_loading(image) || query_halt(query);
        query->halted_after = halted_after;
        image->object++;
        return is_done;
    }
    if (!query->has_started) {
        image->object++;
        return true;
    }
    return image_graph(image, &query->graph, &query->saved_graph, version_of_graph(query));
}

static bool transfer_reader(Image *image, Reader *reader)
{
    const RowQueue *backlog = &reader->input->backlog;
    transfer_unsigned(image->root, &reader->position);
    transfer_integer(image->root, reader->start);
    if (reader->position < backlog->head || reader->position > backlog->end) {
        return transfer_reject(image->root);
    }
    return image_queue(image, &reader->unstamped, reader->input, NULL) &&
           image_netter(image, &reader->early);
}

static Query *find_feeder(const Input *input)
{
    Query *query = input->engine->queries;
    while (query != NULL && (query->target != input || query->has_ended)) {
        query = query->next;
    }
    return query;
}

/* A subquery that runs apart, and the input that it feeds. */
static bool transfer_fed(Image *image, Input *input)
{
    Query *feeder = find_feeder(input);
    bool is_running = feeder != NULL;
    transfer_unsigned(image->root, &input->id);
    transfer_flag(image->root, &is_running);
    if (!image_input_state(image, input)) {
        return false;
    }
    if (feeder == NULL) {
        return !is_running || transfer_reject(image->root);
    }
    if (!is_running) {
        query_end(feeder);
        return true;
    }
    transfer_unsigned(image->root, &feeder->id);
    return image_query_state(image, feeder);
}

bool image_query_state(Image *image, Query *query)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < query->input_count; i++) {
        Input *input = query->readers[i].input;
        is_done = input->schema.feeder == NULL || transfer_fed(image, input);
    }
    transfer_progress(image->root, query);
    image_begin_owner(image, query->id);
    is_done = is_done && transfer_graph(image, query) && image_netter(image, &query->contents);
    for (size_t i = 0; is_done && i < query->input_count; i++) {
        is_done = transfer_reader(image, &query->readers[i]);
    }
    return is_done;
}

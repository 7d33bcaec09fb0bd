/* From a plan and the settings to a running query. */
#include "engine/queries/view.h"

#include "engine/durable/durable.h"
#include "engine/outputs/outlet.h"
#include "engine/placement/feed.h"
#include "engine/statements/explain.h"
#include "engine/watch/watch.h"

/* A view does without an `until` that is not for its clock. */
static bool read_until(Query *query, Error *error)
{
    Error ignored = {0};
    query->until = TIME_BEFORE_ALL;
    return query_is_feeder(query) ||
           settings_read_until(&query->engine->settings, query->clock, &query->until,
                               query_is_view(query) ? &ignored : error) ||
           query_is_view(query);
}

/* What feeds a query, through any views. The incidents count as coming from all the sources. */
typedef struct Feeding {
    bool is_live;
    bool is_all_files;
} Feeding;

static bool find_feeding(weir *engine, const QueryPlan *plan, Feeding *feeding)
{
    Inputs upstream;
    bool is_done = list_upstream(engine, &plan->survey, &engine->scratch, &upstream);
    *feeding = (Feeding){.is_all_files = !plan->survey.has_tick};
    for (size_t i = 0; is_done && i < upstream.count; i++) {
        const Input *input = upstream.items[i];
        bool is_incidents = input == engine->incidents.stream;
        for (const Input *other = is_incidents ? engine->inputs : NULL; other != NULL;
             other = other->next) {
            feeding->is_live |= other->source != NULL && other->source->is_live;
        }
        feeding->is_live |= input->source != NULL && input->source->is_live;
        feeding->is_all_files &= input->source != NULL || input_is_view(input) ||
                                 input->inlets != NULL ||
                                 (is_incidents && engine_has_open_source(engine));
    }
    feeding->is_live |= plan->survey.has_tick && plan->planner.input_count == 0;
    feeding->is_all_files &=
        !feeding->is_live && (upstream.count == 0 || inputs_have_source(engine, upstream));

    /* No statement changes the tables of a hosted script. */
    feeding->is_all_files |= engine->job != NULL && !inputs_have_source(engine, upstream);
    return is_done;
}

static Emit choose_emit(const weir *engine, const QueryPlan *plan, Feeding feeding)
{
    Emit emit = plan->feed != NULL ? EMIT_CHANGES : engine->settings.emit;
    if (emit == EMIT_CURRENT && !plan->bound.is_stream) {
        return EMIT_FINAL;
    }
    if (emit != EMIT_AUTO && emit != EMIT_CURRENT) {
        return emit;
    }
    return feeding.is_all_files && plan->planner.clock == TIME_SYSTEM ? EMIT_FINAL : EMIT_CHANGES;
}

static bool is_watched(const weir *engine, const QueryPlan *plan)
{
    return engine->watch != NULL && plan->feed == NULL;
}

static Delivery choose_shape(const weir *engine, const QueryPlan *plan, Feeding feeding,
                             ResultShape *shape)
{
    const BoundQuery *bound = &plan->bound;
    Emit emit = choose_emit(engine, plan, feeding);
    *shape = (ResultShape){.names = bound->names,
                           .named_count = bound->visible_count,
                           .clock = plan->planner.clock,
                           .is_continuous = true,
                           .is_live = feeding.is_live};
    if (is_watched(engine, plan)) {
        shape->shows_time = bound->is_stream && bound->order.count == 0;
        shape->kind = shape->shows_time ? WEIR_RESULT_STREAM : WEIR_RESULT_CONTENTS;
        return shape->shows_time ? DELIVER_CHANGES : DELIVER_NET_CONTENTS;
    }
    if (emit == EMIT_NONE) {
        shape->kind = WEIR_RESULT_COUNT;
        return DELIVER_COUNT;
    }
    if (emit == EMIT_FINAL && (!bound->is_stream || bound->order.count > 0)) {
        shape->kind = WEIR_RESULT_CONTENTS;
        return DELIVER_CONTENTS;
    }
    shape->kind = bound->is_stream ? WEIR_RESULT_STREAM : WEIR_RESULT_CHANGES;
    shape->shows_time = !bound->is_stream || (emit != EMIT_FINAL && shape->clock != TIME_SYSTEM);
    return DELIVER_CHANGES;
}

/* Notes what the plan's scans read. */
static bool study_plan(Query *query, const Plan *node)
{
    if (node->kind == PLAN_SCAN) {
        Reader *reader = &query->readers[node->input];
        reader->is_scanned = true;
        for (size_t i = 0; i < node->fields.count; i++) {
            if (!input_want_field(reader->input, node->fields.items[i])) {
                return false;
            }
        }
    }
    query->counts_epochs |= node->counts_epochs;
    for (size_t i = 0; i < plan_input_count(node->kind); i++) {
        if (!study_plan(query, node->inputs[i])) {
            return false;
        }
    }
    return true;
}

static bool make_readers(Query *query, const QueryPlan *plan)
{
    size_t count = plan->planner.input_count;
    query->readers = arena_allocate(plan->planner.arena, count * sizeof *query->readers);
    query->input_starts = arena_allocate(plan->planner.arena, count * sizeof *query->input_starts);
    if (query->readers == NULL || query->input_starts == NULL) {
        return false;
    }
    query->input_count = count;
    query->engine->has_had_ticks |= count == 0 && plan->survey.has_tick;
    for (size_t i = 0; i < count; i++) {
        Reader *reader = &query->readers[i];
        query->input_starts[i] = TIME_NEVER;
        *reader = (Reader){.input = input_of(plan->planner.inputs[i]),
                           .query = query,
                           .start = &query->input_starts[i],
                           .column_count = plan->planner.inputs[i]->column_count};
        row_queue_init(&reader->unstamped, (RowType){0}, &query->memory);
    }
    for (size_t i = 0; i < plan->planner.watch_count; i++) {
        query->readers[plan->planner.watches[i].input].is_scanned = true;
    }
    query->longest_step = plan_longest_step(plan->root);
    bool only_described = !plan->planner.needs_loads && query->clock == TIME_SYSTEM;
    return study_plan(query, plan->root) &&
           query_has_loading_table(query, only_described, &query->awaits_loads);
}

/* The plan is finished. */
static bool set_up(Query *query, QueryPlan *plan, ResultShape shape, const weir_handler *handler)
{
    weir *engine = query->engine;
    if (!read_until(query, &engine->error) || !make_readers(query, plan) ||
        (!query_is_feeder(query) && !plan_make_forms(plan, engine->hash_seed)) ||
        !query_make_graph(query, plan->blueprint)) {
        return false;
    }
    shape.type = plan->blueprint.nodes[plan->blueprint.count - 1].output;
    query->result = plan->is_profiled    ? explain_create_result(engine, shape.is_live, handler)
                    : plan->feed != NULL ? feed_create_result(plan->feed, query, handler)
                                         : result_create(engine, &shape, handler);
    if (query->result == NULL) {
        return false;
    }
    if (handler != NULL && is_watched(engine, plan)) {
        if (!watch_attach(engine->watch, query, shape.type)) {
            return false;
        }
    } else if (shape.kind == WEIR_RESULT_CONTENTS) {
        netter_init(&query->contents, shape.type, plan->order, query->environment.hasher,
                    query->environment.batch_rows, &query->memory);
        query->result->contents = &query->contents;
        query->merges_instants = !engine->settings.is_strict && !plan_needs_instants(plan) &&
                                 plan->planner.watch_count == 0;
    }
    return folder_is_recovering(engine) || plan->feed != NULL || query_give_notices(query);
}

static Query *add_query(weir *engine, const QueryPlan *plan, Position position)
{
    Query *query = memory_allocate_zeroed(&engine->memory, 1, sizeof *query);
    if (query == NULL) {
        return NULL;
    }
    query_init(query, engine, plan);
    query->id = ++engine->last_id;
    query->is_stored = folder_keeps_new_objects(engine);
    query->position = position;
    query->periods = plan->bound.lineage.periods;
    query->period_count = plan->bound.lineage.period_count;
    *(engine->queries == NULL ? &engine->queries : &engine->last_query->next) = query;
    engine->last_query = query;
    return query;
}

/* They join the end of the engine's list, after the query that reads them. */
static bool add_feeders(const Query *query)
{
    for (size_t i = 0; i < query->input_count; i++) {
        Input *input = query->readers[i].input;
        QueryPlan *plan = input->schema.feeder;
        if (plan == NULL) {
            continue;
        }
        Query *feeder = add_query(query->engine, plan, query->position);
        if (feeder == NULL) {
            return false;
        }
        feeder->target = input;
        if (!set_up(feeder, plan, (ResultShape){.kind = WEIR_RESULT_COUNT}, NULL)) {
            return false;
        }
    }
    return true;
}

static bool launch(Query *query, bool is_ready, Arena *arena)
{
    query->arena = *arena;
    arena_init(arena, arena->memory);
    if (is_ready &&
        sequencer_submit(query->engine, (Event){.kind = EVENT_SUBSCRIBE, .query = query})) {
        return true;
    }
    for (; query != NULL; query = query->next) {
        query_end(query);
    }
    return false;
}

bool query_create(weir *engine, QueryPlan *plan, Arena *arena, Place place,
                  const weir_handler *handler)
{
    Feeding feeding;
    ResultShape shape;
    if (!find_feeding(engine, plan, &feeding)) {
        return false;
    }
    Delivery delivery = choose_shape(engine, plan, feeding, &shape);
    Query *query =
        plan_finish(plan, delivery) ? add_query(engine, plan, position_of_place(place)) : NULL;
    if (query == NULL) {
        return false;
    }
    query->mark = engine->query_mark;
    query->is_dormant = folder_is_recovering(engine);
    bool is_ready = set_up(query, plan, shape, handler) && add_feeders(query) &&
                    recipe_write(query, place, delivery);
    return launch(query, is_ready, arena);
}

Query *query_remake(weir *engine, QueryPlan *plan, Place place, ResultShape shape, Input *view)
{
    Query *query = add_query(engine, plan, position_of_place(place));
    if (query == NULL) {
        return NULL;
    }
    query->target = view;
    bool is_ready = set_up(query, plan, shape, NULL) && add_feeders(query);
    query->arena = *plan->planner.arena;
    arena_init(plan->planner.arena, &engine->memory);
    if (!is_ready) {
        return NULL;
    }
    if (view != NULL) {
        view->producer = query;
    }
    if (view != NULL && !view->is_anonymous) {
        input_establish_view(view);
    }
    for (Query *made = query; made != NULL; made = made->next) {
        for (size_t i = 0; i < made->input_count; i++) {
            input_attach(made->readers[i].input, &made->readers[i]);
        }
        result_open(made->result);
    }
    return query;
}

/* Rows that wait for the old query's clock are the new one's to take. */
static void take_over_cursors(Query *query, const Query *old)
{
    for (size_t i = 0; i < query->input_count; i++) {
        Reader *reader = &query->readers[i];
        const Input *input = reader->input;
        const Reader *other = query_find_reader(old, &input->schema);
        query->reads_new_stream |= other == NULL && !input->schema.is_table;
        bool is_restamped_table = input->schema.is_table && query_restamps(query, input);
        if (other != NULL && other->position < input->backlog.end && !is_restamped_table) {
            reader->unread_count = (size_t)(input->backlog.end - other->position);
            query->repeats_through = old->frontier.released;
        }
    }
}

bool view_hand_over(Input *view, const ViewChange *change)
{
    weir *engine = view->engine;
    if (view->producer != NULL &&
        !sequencer_submit(engine, (Event){.kind = EVENT_READ, .input = view})) {
        return false;
    }
    bool repeats_instant = plan_has_history(change->plan) && change->inheritance.count == 0;
    return view->producer == NULL || view->schema.is_table || repeats_instant ||
           query_bequeath(view->producer, &change->inheritance);
}

/* A stream does not give again what `before` has given, which is usually the view itself. */
bool query_create_for_view(Input *view, const Input *before, const ViewChange *change, Arena *arena,
                           Place place)
{
    weir *engine = view->engine;
    QueryPlan *plan = change->plan;
    if (!view_hand_over(view, change)) {
        return false;
    }
    Query *query = add_query(engine, plan, position_of_place(place));
    if (query == NULL) {
        return false;
    }
    query->target = view;
    if (!view->schema.is_table && before->last_instant != TIME_BEFORE_ALL) {
        query->repeats_through = TIME_NEVER;
        query->carries_stream_on = !change->resets;
    }
    bool is_ready = set_up(query, plan, (ResultShape){.kind = WEIR_RESULT_COUNT}, NULL) &&
                    add_feeders(query) && recipe_write(query, place, DELIVER_VIEW) &&
                    query_inherit(query, &change->inheritance);
    if (is_ready && before->producer != NULL) {
        take_over_cursors(query, before->producer);
        query_end(before->producer);
    }
    view->producer = is_ready ? query : view->producer;
    return launch(query, is_ready, arena);
}

bool query_create_for_outlet(weir *engine, QueryPlan *plan, Arena *arena, Place place,
                             Outlet *outlet)
{
    Query *query = add_query(engine, plan, position_of_place(place));
    if (query == NULL) {
        outlet_close(outlet);
        outlet_free(outlet);
        return false;
    }
    outlet_attach(outlet, query);
    bool is_ready = set_up(query, plan, (ResultShape){.kind = WEIR_RESULT_COUNT}, NULL) &&
                    add_feeders(query) && recipe_write(query, place, DELIVER_CHANGES);
    return launch(query, is_ready, arena);
}

bool plan_is_live(weir *engine, const QueryPlan *plan, bool *is_live)
{
    Feeding feeding;
    bool is_done = find_feeding(engine, plan, &feeding);
    *is_live = feeding.is_live;
    return is_done;
}

bool query_finish_plan(weir *engine, QueryPlan *plan)
{
    Feeding feeding;
    ResultShape shape;
    return find_feeding(engine, plan, &feeding) &&
           plan_finish(plan, choose_shape(engine, plan, feeding, &shape));
}

bool query_foresee_shape(weir *engine, const QueryPlan *plan, ResultShape *shape)
{
    Feeding feeding;
    bool is_done = find_feeding(engine, plan, &feeding);
    choose_shape(engine, plan, feeding, shape);
    return is_done;
}

bool query_suits_settings(const Query *query)
{
    Feeding feeding;
    ResultShape shape;
    if (!find_feeding(query->engine, query->plan, &feeding)) {
        return true;
    }
    choose_shape(query->engine, query->plan, feeding, &shape);
    return shape.kind == query->result->kind;
}

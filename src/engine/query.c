/* A continuous query's life. */
#include "engine/query.h"

#include <stdio.h>

#include "data/value_text.h"

enum {
    BOUNDARIES_PER_STEP = 256, /* a union or a join queues all that one step makes */
};

typedef struct QueryName {
    char text[sizeof(Position) + 16];
} QueryName;

static QueryName name_of(const Query *query)
{
    QueryName name;
    snprintf(name.text, sizeof name.text, "the query at %s", query->position.text);
    return name;
}

static void report(const Query *query, const char *kind, const char *message, const char *hint)
{
    QueryName name = name_of(query);
    engine_report_incident(query->engine, (weir_incident){.kind = kind,
                                                          .object = name.text,
                                                          .position = query->position.text,
                                                          .message = message,
                                                          .hint = hint});
}

void query_note_incident(Query *query, Time time)
{
    if (query->engine->settings.is_strict) {
        query->first_inexact = time_min(query->first_inexact, time);
    }
}

static bool report_failure(void *context, const Error *failure, Time time)
{
    Query *query = context;
    char message[sizeof failure->message + sizeof(TimeText) + 16];
    bool shows_time = query->clock != TIME_SYSTEM;
    snprintf(message, sizeof message, "%s%s%s", failure->message, shows_time ? " at time " : "",
             shows_time ? time_spelled(time, query->clock).text : "");
    report(query, "expression", message,
           "the value is NULL there; guard the expression with CASE or NULLIF, or filter such rows "
           "out");
    query_note_incident(query, time);
    return true;
}

static bool deliver(void *context, const Batch *batch)
{
    const Query *query = context;
    Batch exact = *batch;
    exact.count = batch_count_through(batch, time_add(query->first_inexact, -1));
    if (exact.count == 0) {
        return true;
    }
    return query->target != NULL ? input_pass_on(query->target, &exact)
                                 : result_deliver(query->result, &exact);
}

size_t query_used_bytes(const Query *query)
{
    const Memory *waiting = query->result->waiting_memory;
    return memory_used_bytes(&query->memory) + (waiting == NULL ? 0 : memory_used_bytes(waiting));
}

static bool may_continue(void *context)
{
    Query *query = context;
    weir *engine = query->engine;
    query->is_cut_off =
        query_used_bytes(query) > engine->settings.memory_bytes ||
        (++query->batches_in_run > LONG_RUN_BATCHES && atomic_load(&engine->is_interrupted));
    return !query->is_cut_off;
}

void query_end(Query *query)
{
    if (query->has_ended) {
        return;
    }
    query->has_ended = true;
    for (size_t i = 0; i < query->input_count; i++) {
        input_detach(query->readers[i].input, &query->readers[i]);
        row_queue_release(&query->readers[i].unstamped);
        netter_release(&query->readers[i].early);
    }
    graph_release(&query->graph);
    netter_release(&query->contents);
    if (query->result != NULL) {
        query->result->contents = NULL;
        result_close(query->result);
    }
}

void query_stop(Query *query, const char *cause, const char *cure)
{
    char message[sizeof(QueryName) + sizeof query->error.message + 16];
    snprintf(message, sizeof message, "%s has stopped: %s", name_of(query).text, cause);
    report(query, "stopped", message, cure);
    query_end(query);
    if (query->target != NULL && query->target->readers != NULL) {
        query_end(query->target->readers->query);
    }
}

void query_stop_for_memory(Query *query, size_t bytes)
{
    char cause[160];
    snprintf(
        cause, sizeof cause,
        "with %zu bytes of state it is the largest, and the memory limit of %zu bytes is passed",
        bytes, query->engine->settings.memory_bytes);
    query_stop(query, cause,
               "raise the limit, or bound its state with a window; EXPLAIN shows what it keeps");
}

void queries_free_ended(weir *engine)
{
    for (Query *query = engine->queries; query != NULL; query = query->next) {
        if (!query->has_ended && query->target != NULL && query->target->readers == NULL) {
            query_end(query);
        }
    }
    for (Query **link = &engine->queries; *link != NULL;) {
        Query *query = *link;
        if (!query->has_ended) {
            link = &query->next;
            continue;
        }
        *link = query->next;
        result_release(query->result);
        arena_release(&query->arena);
        memory_free(query);
    }
}

static bool read_until(Query *query, Error *error)
{
    const char *text = query->engine->settings.until;
    query->until = TIME_BEFORE_ALL;
    if (text == NULL || query->target != NULL) {
        return true;
    }
    Datum time;
    Type type = time_kind_type(query->clock);
    int64_t ticks_per_unit = time_kind_ticks_per_unit(query->clock);
    if (value_parse(type, text, strlen(text), NULL, &time) != PARSE_OK ||
        time.integer > TIME_LIMIT / ticks_per_unit || time.integer < -TIME_LIMIT / ticks_per_unit) {
        error_set(error, SQLSTATE_INVALID_PARAMETER,
                  "until is \"%s\", which is not a time on this query's clock",
                  excerpt_of(text, strlen(text)).text);
        return error_hint(error, query->clock == TIME_INTEGER
                                     ? "its time is an integer"
                                     : "its time is a timestamp, such as '2024-03-01 10:00:00'");
    }
    query->until = time.integer * ticks_per_unit;
    return true;
}

static bool is_finite_file(const Input *input)
{
    return input->source != NULL && !input->source->is_live;
}

static Emit choose_emit(const weir *engine, const QueryPlan *plan)
{
    Emit emit = engine->settings.emit;
    if (emit == EMIT_CURRENT && !plan->bound.is_stream) {
        return EMIT_FINAL;
    }
    if (emit != EMIT_AUTO && emit != EMIT_CURRENT) {
        return emit;
    }
    for (size_t i = 0; i < plan->planner.input_count; i++) {
        if (!is_finite_file(input_of(plan->planner.inputs[i]))) {
            return EMIT_CHANGES;
        }
    }
    return plan->planner.clock == TIME_SYSTEM ? EMIT_FINAL : EMIT_CHANGES;
}

static Delivery choose_shape(const weir *engine, const QueryPlan *plan, ResultShape *shape)
{
    const BoundQuery *bound = &plan->bound;
    Emit emit = choose_emit(engine, plan);
    *shape = (ResultShape){.names = bound->names,
                           .named_count = bound->visible_count,
                           .clock = plan->planner.clock,
                           .is_continuous = true};
    for (size_t i = 0; i < plan->planner.input_count; i++) {
        const Source *source = input_of(plan->planner.inputs[i])->source;
        shape->is_live |= source != NULL && source->is_live;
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

/* Notes what the plan's scans read, and how fast its RSTREAMs can make rows from time alone. */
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
    for (size_t i = 0; i < node->instants.period_count; i++) {
        int64_t ticks = time_min(node->instants.periods[i], TIME_LIMIT / BOUNDARIES_PER_STEP) *
                        BOUNDARIES_PER_STEP;
        query->longest_step =
            query->longest_step == 0 ? ticks : time_min(query->longest_step, ticks);
    }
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
    for (size_t i = 0; i < count; i++) {
        Reader *reader = &query->readers[i];
        query->input_starts[i] = TIME_NEVER;
        *reader = (Reader){.input = input_of(plan->planner.inputs[i]),
                           .query = query,
                           .start = &query->input_starts[i]};
        row_queue_init(&reader->unstamped, (RowType){0}, &query->memory);
    }
    return study_plan(query, plan->root);
}

static bool make_graph(Query *query, const QueryPlan *plan)
{
    weir *engine = query->engine;
    query->environment = (Environment){
        .memory = &query->memory,
        .scratch = &engine->scratch,
        .hasher = engine_hasher(engine),
        .batch_rows = engine->settings.batch_rows,
        .failures = {report_failure, query},
        .error = &query->error,
        .input_starts = query->input_starts,
        .output = {deliver, query},
        .may_continue = may_continue,
        .context = query,
    };
    return graph_init(&query->graph, plan->blueprint, &query->environment);
}

/* A finite file bounds whatever is made from it. */
static void notice_unbounded_state(const Query *query, const QueryPlan *plan)
{
    bool reads_without_end = false;
    for (size_t i = 0; i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        reads_without_end |= !is_finite_file(input) && input->schema.feeder == NULL;
    }
    const char *cause;
    const char *cure;
    if (reads_without_end && plan_find_unbounded_state(plan->root, &cause, &cure)) {
        engine_notice(query->engine, cure, "the state of %s can grow without bound: %s",
                      name_of(query).text, cause);
    }
}

/* The plan is finished. */
static bool set_up(Query *query, const QueryPlan *plan, ResultShape shape,
                   const weir_handler *handler)
{
    weir *engine = query->engine;
    if (!read_until(query, &engine->error) || !make_readers(query, plan) ||
        !make_graph(query, plan)) {
        return false;
    }
    shape.type = plan->blueprint.nodes[plan->blueprint.count - 1].output;
    query->result = result_create(engine, &shape, handler);
    if (query->result == NULL) {
        return false;
    }
    if (shape.kind == WEIR_RESULT_CONTENTS) {
        netter_init(&query->contents, shape.type, plan->order, query->environment.hasher,
                    query->environment.batch_rows, &query->memory);
        query->result->contents = &query->contents;
    }
    notice_unbounded_state(query, plan);
    return true;
}

static Query *add_query(weir *engine, const QueryPlan *plan, Position position)
{
    Query *query = memory_allocate_zeroed(&engine->memory, 1, sizeof *query);
    if (query == NULL) {
        return NULL;
    }
    query->engine = engine;
    query->position = position;
    query->first_inexact = TIME_NEVER;
    query->clock = plan->planner.clock;
    query->periods = plan->bound.lineage.periods;
    query->period_count = plan->bound.lineage.period_count;
    query->reloads_state = engine->settings.reloads_state;
    query->frontier = frontier_closed_at(TIME_BEFORE_ALL);
    memory_init_child(&query->memory, &engine->state_memory);
    Query **link = &engine->queries;
    while (*link != NULL) {
        link = &(*link)->next;
    }
    *link = query;
    return query;
}

/* They join the end of the engine's list, after the query that reads them. */
static bool add_feeders(const Query *query)
{
    for (size_t i = 0; i < query->input_count; i++) {
        Input *input = query->readers[i].input;
        const QueryPlan *plan = input->schema.feeder;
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

bool query_create(weir *engine, QueryPlan *plan, Arena *arena, Place place,
                  const weir_handler *handler)
{
    ResultShape shape;
    if (!plan_finish(plan, choose_shape(engine, plan, &shape))) {
        return false;
    }
    Query *query = add_query(engine, plan, position_of_place(place));
    if (query == NULL) {
        return false;
    }
    bool is_ready = set_up(query, plan, shape, handler) && add_feeders(query);
    query->arena = *arena;
    arena_init(arena, arena->memory);
    if (is_ready && sequencer_submit(engine, (Event){.kind = EVENT_SUBSCRIBE, .query = query})) {
        return true;
    }
    for (; query != NULL; query = query->next) {
        query_end(query);
    }
    return false;
}

Delivery query_delivery(const weir *engine, const QueryPlan *plan)
{
    ResultShape shape;
    return choose_shape(engine, plan, &shape);
}

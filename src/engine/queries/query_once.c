/*
 * One-time queries: the same graph as a continuous one, run for a single instant.
 *
 * A stream has rows to give only if it keeps its history. If the plan depends on when they came,
 * they are replayed at their own times, up to the query's clock.
 */
#include "engine/queries/long_read.h"

#include "engine/sessions/work.h"
#include "engine/statements/transaction.h"
#include "plan/lookup.h"

enum {
    /* A query that could be set aside is given up after this long, and recorded instead. */
    PATIENCE_NS = 2000000,
    BATCHES_PER_LOOK = 16, /* at the clock */
};

typedef struct OneTimeQuery {
    weir *engine;
    const QueryPlan *plan;
    BatchVisitor output;
    bool is_early_answer; /* streams count as empty, and a bad value as NULL */
    Reader *readers;      /* of the query whose early answer it is; NULL within a feeder */
    bool replays;
    Time first;
    Time last;

    Answer *answer;      /* that takes the place of `output`; or NULL */
    LongRead *recording; /* that takes the place of the graph; or NULL */
    bool may_give_up;
    bool has_given_up;
    size_t batch_count;
    int64_t start_ns;

    Memory memory;
    Graph graph;
    size_t input_index; /* of the one that is being fed */
} OneTimeQuery;

static Input *input_at(const QueryPlan *plan, size_t index)
{
    return input_of(plan->planner.inputs[index]);
}

/* The first look starts the clock, so that a short query never reads it. */
static bool has_run_long(OneTimeQuery *query)
{
    if (++query->batch_count % BATCHES_PER_LOOK != 0) {
        return false;
    }
    WallClock clock = query->engine->sequencer.wall_clock;
    int64_t now_ns = clock.now_ns(clock.context);
    query->start_ns = query->batch_count == BATCHES_PER_LOOK ? now_ns : query->start_ns;
    return now_ns - query->start_ns > PATIENCE_NS;
}

static bool may_continue(void *context)
{
    OneTimeQuery *query = context;
    weir *engine = query->engine;
    if (memory_used_bytes(&query->memory) > engine->settings.memory_bytes) {
        return report_query_too_large(&engine->error);
    }
    query->has_given_up = query->may_give_up && has_run_long(query);
    return !query->has_given_up &&
           (!atomic_load(&engine->is_interrupted) || engine_check_interrupt(engine));
}

static bool advance(OneTimeQuery *query, Step step)
{
    return query->recording != NULL ? long_read_advance(query->recording, step)
                                    : graph_advance(&query->graph, step);
}

static bool feed(OneTimeQuery *query, const Batch *batch)
{
    Batch spread;
    return input_spread(input_at(query->plan, query->input_index), batch, &spread,
                        &query->engine->scratch) &&
           (query->recording != NULL ? long_read_feed(query->recording, query->input_index, &spread)
                                     : graph_feed(&query->graph, query->input_index, &spread));
}

static bool feed_at_first_instant(void *context, const Batch *batch)
{
    OneTimeQuery *query = context;
    Batch timed = *batch;
    timed.times = (Series){.all = query->first};
    return feed(query, &timed) &&
           advance(query, (Step){.frontier = frontier_open_at(query->first)});
}

static bool is_replayed(const OneTimeQuery *query, const Input *input)
{
    return query->replays && !input->schema.is_table &&
           (input->schema.time_kind == TIME_SYSTEM) == (query->plan->planner.clock == TIME_SYSTEM);
}

static bool feed_history(OneTimeQuery *query, Input *input)
{
    Arena *scratch = &query->engine->scratch;
    ArenaMark mark = arena_mark(scratch);
    bool replays = is_replayed(query, input);
    Strand strand = {.continues = true};
    for (uint64_t position = input_history_start(input); strand.continues;
         position += strand.batch.count) {
        if (!row_queue_peek(&input->backlog, position, replays ? query->last : TIME_NEVER,
                            query->engine->settings.batch_rows, &strand, scratch) ||
            (strand.batch.count > 0 && !(replays ? feed(query, &strand.batch)
                                                 : feed_at_first_instant(query, &strand.batch)))) {
            return false;
        }
        arena_rewind(scratch, mark);
    }
    return true;
}

/* The table itself may have rows from the first instant on, which an early answer must not show. */
static bool visit_held_rows(Reader *reader, BatchVisitor visitor)
{
    Arena *scratch = &reader->input->engine->scratch;
    RowQueue *held = &reader->unstamped;
    if (reader->is_tapped) {
        return reader_visit_table(reader, visitor);
    }
    return row_queue_visit_from(held, held->head, reader->query->environment.batch_rows, visitor,
                                scratch) &&
           netter_read(&reader->early, 0, visitor, scratch);
}

static bool run(OneTimeQuery *query);

static bool feed_input(OneTimeQuery *query, Input *input)
{
    BatchVisitor visitor = {feed_at_first_instant, query};
    if (input->schema.feeder != NULL) {
        return run(&(OneTimeQuery){query->engine, input->schema.feeder, visitor,
                                   .is_early_answer = query->is_early_answer});
    }
    if (!input->schema.is_table) {
        return query->is_early_answer || feed_history(query, input);
    }
    if (query->readers != NULL) {
        return visit_held_rows(&query->readers[query->input_index], visitor);
    }
    const Value **pins = find_pinned_fields(&query->plan->planner, query->plan->root,
                                            query->input_index, &query->engine->scratch);
    return pins != NULL && (query->is_early_answer || table_index_own_key(input, pins)) &&
           table_read(input, pins, !query->is_early_answer, visitor);
}

/* No step can be taken between the inputs that are replayed, so they come last. */
typedef enum Turn {
    TURN_TABLES,
    TURN_STREAMS,
    TURN_REPLAYED,
} Turn;

static bool feed_turn(OneTimeQuery *query, Turn turn)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < query->plan->planner.input_count; i++) {
        Input *input = input_at(query->plan, i);
        Turn own = is_replayed(query, input) ? TURN_REPLAYED : TURN_STREAMS;
        query->input_index = i;
        is_done = (input->schema.is_table ? TURN_TABLES : own) != turn || feed_input(query, input);
    }
    return is_done;
}

static bool feed_all(OneTimeQuery *query)
{
    Step settling = {frontier_open_at(query->first), .settles = true};
    return feed_turn(query, TURN_TABLES) &&
           (!query->plan->planner.needs_loads || advance(query, settling)) &&
           feed_turn(query, TURN_STREAMS) && feed_turn(query, TURN_REPLAYED) &&
           advance(query, (Step){frontier_closed_at(query->last), .publishes = true});
}

static Time present_instant(weir *engine, const Survey *survey)
{
    if (survey_clock(survey) == TIME_SYSTEM) {
        return transaction_clock_ns(engine);
    }
    Time lowest = TIME_NEVER;
    Time furthest = TIME_BEFORE_ALL;
    for (size_t i = 0; i < survey->input_count; i++) {
        const Input *input = input_of(survey->inputs[i].input);
        if (input->schema.time_kind != TIME_SYSTEM) {
            lowest = input->has_ended ? lowest : time_min(lowest, input->frontier.released);
            furthest = time_max(furthest, time_max(input->frontier.released, input->last_instant));
        }
    }
    return lowest == TIME_NEVER ? furthest : lowest;
}

Value clock_of_survey(weir *engine, const Survey *survey)
{
    Time now = present_instant(engine, survey);
    return now == TIME_BEFORE_ALL
               ? value_null()
               : value_of_integer(now / time_kind_ticks_per_unit(survey_clock(survey)));
}

static Time start_of_history(const QueryPlan *plan)
{
    Time first = TIME_NEVER;
    for (size_t i = 0; i < plan->planner.input_count; i++) {
        const Input *input = input_at(plan, i);
        if ((input->schema.time_kind == TIME_SYSTEM) == (plan->planner.clock == TIME_SYSTEM)) {
            first = time_min(first, row_queue_time_at(&input->backlog, input_history_start(input)));
        }
    }
    return first == TIME_NEVER ? first : time_min(first, plan->planner.first_stamp);
}

/* An early answer is taken at tick −1, which is the boundary of no period longer than a tick. */
static void choose_instants(OneTimeQuery *query)
{
    const QueryPlan *plan = query->plan;
    Time start = query->is_early_answer ? TIME_NEVER : start_of_history(plan);
    query->replays = start != TIME_NEVER && plan_needs_instants(plan);
    query->last = query->is_early_answer ? -1 : 0;
    if (query->replays) {
        Time committed = plan->planner.clock == TIME_SYSTEM
                             ? query->engine->sequencer.system_clock.closed
                             : TIME_BEFORE_ALL;
        query->last = time_max(present_instant(query->engine, &plan->survey), committed);
        for (size_t i = 0; i < plan->planner.input_count; i++) {
            const Input *input = input_at(plan, i);
            query->last = input->has_ended && is_replayed(query, input)
                              ? time_max(query->last, input->last_instant)
                              : query->last;
        }
    }
    query->first = query->replays ? time_min(start, query->last) : query->last;
}

static bool run(OneTimeQuery *query)
{
    weir *engine = query->engine;
    size_t input_count = query->plan->planner.input_count;
    Time *starts = arena_allocate(&engine->scratch, input_count * sizeof *starts);
    if (starts == NULL) {
        return false;
    }
    choose_instants(query);
    for (size_t i = 0; i < input_count; i++) {
        starts[i] = query->first;
    }
    memory_init_child(&query->memory, &engine->memory);
    Environment environment = {
        .memory = &query->memory,
        .scratch = &engine->scratch,
        .hasher = engine_hasher(engine),
        .batch_rows = engine->settings.batch_rows,
        .failures = query->is_early_answer ? failure_handler_that_ignores()
                                           : failure_handler_that_stops(&engine->error),
        .error = &engine->error,
        .adaptation = engine->settings.adaptation,
        .finds_every_failure = true,
        .input_starts = starts,
        .output = query->output,
        .may_continue = may_continue,
        .context = query,
    };
    if (query->answer != NULL) {
        answer_init(query->answer, query->plan, &environment);
    }
    bool is_done = graph_init(&query->graph, query->plan->blueprint, &environment) &&
                   graph_start(&query->graph, query->first) && feed_all(query);
    graph_release(&query->graph);
    return query->answer != NULL ? answer_finish(query->answer, is_done) : is_done;
}

bool query_visit_early_answer(const Query *query, BatchVisitor visitor)
{
    OneTimeQuery early = {query->engine, query->plan, visitor, .is_early_answer = true,
                          .readers = query->readers};
    return run(&early);
}

static bool set_aside(weir *engine, QueryPlan *plan, bool sums_instants)
{
    OneTimeQuery query = {engine, plan, .recording = long_read_create(engine, plan, sums_instants)};
    if (query.recording == NULL) {
        return false;
    }
    choose_instants(&query);
    long_read_start(query.recording, query.first);
    return feed_all(&query) && work_pause(engine);
}

bool query_run_once(weir *engine, QueryPlan *plan, RowBuffer *rows)
{
    bool sums_instants = start_of_history(plan) != TIME_NEVER &&
                         (!plan->bound.is_stream || plan->bound.order.count > 0);
    *rows = (RowBuffer){0};
    if (!plan_finish(plan, sums_instants ? DELIVER_CONTENTS : DELIVER_ONCE)) {
        return false;
    }
    row_buffer_init(rows, plan->blueprint.nodes[plan->blueprint.count - 1].output, &engine->memory);
    if (engine->work != NULL && *engine->work != NULL) {
        return long_read_take_answer(engine, plan, rows);
    }
    /* A first try would be slept through, or measured, twice. */
    if ((plan->survey.sleeps || plan->is_profiled) && long_read_is_possible(engine, plan)) {
        return set_aside(engine, plan, sums_instants);
    }
    OneTimeQuery query = {engine, plan, .answer = &(Answer){rows, .sums_instants = sums_instants},
                          .may_give_up = long_read_is_possible(engine, plan)};
    return run(&query) || (query.has_given_up && set_aside(engine, plan, sums_instants));
}

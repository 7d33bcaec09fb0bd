/* A query's clock, and the steps that follow it: from its first instant to the end of its input. */
#include "engine/query.h"

static bool all_inputs_have_ended(const Query *query)
{
    for (size_t i = 0; i < query->input_count; i++) {
        if (!query->readers[i].input->has_ended) {
            return false;
        }
    }
    return true;
}

/* The furthest that any input has come. The last instant stays open until all have ended. */
static Frontier furthest_input(const Query *query)
{
    Frontier furthest = query->frontier;
    for (size_t i = 0; i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        if (!query_restamps(query, input)) {
            furthest = frontier_max(
                furthest, frontier_max(input->frontier, frontier_open_at(input->last_instant)));
        }
    }
    return furthest;
}

/* An input that has ended holds nothing back. */
static Frontier clock_of_inputs(const Query *query)
{
    Frontier lowest = frontier_closed_at(TIME_NEVER);
    for (size_t i = 0; i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        if (!input->has_ended && !query_restamps(query, input)) {
            lowest = frontier_min(lowest, query->clock == TIME_SYSTEM
                                              ? query->engine->sequencer.system_clock
                                              : input->frontier);
        }
    }
    return lowest.released == TIME_NEVER ? furthest_input(query) : lowest;
}

static Time first_instant(const Query *query)
{
    Time first = TIME_NEVER;
    for (size_t i = 0; i < query->input_count; i++) {
        first = time_min(first, query->input_starts[i]);
    }
    return first;
}

static bool step(Query *query, Frontier frontier, bool publishes)
{
    query->frontier = frontier_max(query->frontier, frontier);
    return graph_advance(&query->graph, (Step){query->frontier, publishes}) &&
           (!query->reloads_state || graph_reload(&query->graph, &query->error));
}

static bool feed(Query *query, size_t index, const Batch *batch)
{
    Batch spread;
    return batch->count == 0 ||
           (input_spread(query->readers[index].input, batch, &spread, &query->engine->scratch) &&
            graph_feed(&query->graph, index, &spread));
}

/* Rows without a time on this clock enter at its open instant, or else at the next tick. */
static bool feed_unstamped(Query *query, size_t index)
{
    Arena *scratch = &query->engine->scratch;
    ArenaMark mark = arena_mark(scratch);
    RowQueue *queue = &query->readers[index].unstamped;
    while (row_queue_count(queue) > 0) {
        Time time = query->frontier.closed + 1;
        Strand strand;
        if (!row_queue_peek(queue, queue->head, TIME_NEVER, query->environment.batch_rows, &strand,
                            scratch)) {
            return false;
        }
        strand.batch.times = (Series){.all = time};
        if (!feed(query, index, &strand.batch) || !step(query, frontier_open_at(time), false)) {
            return false;
        }
        row_queue_drop(queue, strand.batch.count);
        arena_rewind(scratch, mark);
    }
    return true;
}

/* The last instant that one step may take in, counted from the next at which anything happens. */
static Time step_limit(const Query *query)
{
    if (query->longest_step == 0) {
        return TIME_NEVER;
    }
    Time next = graph_next_wake(&query->graph);
    for (size_t i = 0; i < query->input_count; i++) {
        const Reader *reader = &query->readers[i];
        next = time_min(next, row_queue_time_at(&reader->input->backlog, reader->position));
    }
    return time_add(time_max(next, query->frontier.released), query->longest_step);
}

/* Feeds up to a batch from each input. The step ends early where one of them has more. */
static bool step_toward(Query *query, Frontier target, bool publishes, bool *has_arrived)
{
    Arena *scratch = &query->engine->scratch;
    Strand *strands = arena_allocate(scratch, query->input_count * sizeof *strands);
    Frontier reach = frontier_min(target, frontier_closed_at(step_limit(query)));
    *has_arrived = frontier_equals(reach, target);
    for (size_t i = 0; strands != NULL && i < query->input_count; i++) {
        Reader *reader = &query->readers[i];
        if (!row_queue_peek(&reader->input->backlog, reader->position, target.released,
                            query->environment.batch_rows, &strands[i], scratch)) {
            return false;
        }
        if (strands[i].continues) {
            reach = frontier_min(reach, frontier_open_at(batch_last_time(&strands[i].batch)));
            *has_arrived = false;
        }
    }
    for (size_t i = 0; strands != NULL && i < query->input_count; i++) {
        Batch *batch = &strands[i].batch;
        batch->count = batch_count_through(batch, reach.released);
        query->readers[i].position += batch->count;
        if (!feed(query, i, batch)) {
            return false;
        }
    }
    return strands != NULL && step(query, reach, publishes && *has_arrived);
}

static bool run_to(Query *query, Frontier target, bool publishes)
{
    for (size_t i = 0; i < query->input_count; i++) {
        if (!feed_unstamped(query, i)) {
            return false;
        }
    }
    target = frontier_max(target, query->frontier);
    ArenaMark mark = arena_mark(&query->engine->scratch);
    for (bool has_arrived = false; !has_arrived;) {
        if (!step_toward(query, target, publishes, &has_arrived)) {
            return false;
        }
        arena_rewind(&query->engine->scratch, mark);
    }
    return true;
}

static bool hold_unstamped(void *context, const Batch *batch)
{
    Reader *reader = context;
    return row_queue_push(&reader->unstamped, batch);
}

static bool start(Query *query, Time first)
{
    for (size_t i = 0; i < query->input_count; i++) {
        Reader *reader = &query->readers[i];
        if (!netter_drain(&reader->early, 0, (BatchVisitor){hold_unstamped, reader},
                          &query->engine->scratch)) {
            return false;
        }
        netter_release(&reader->early);
    }
    query->has_started = true;
    query->frontier = frontier_open_at(first);
    return graph_start(&query->graph, first);
}

/* With no time on any input, changes have no instant to be shown at. Contents need none. */
static bool start_without_input(Query *query)
{
    Time first = query->until;
    if (query->clock == TIME_SYSTEM) {
        first = query->engine->sequencer.now_ns;
    } else if (first == TIME_BEFORE_ALL && query->result->prefix_count == 0 &&
               query->result->kind != WEIR_RESULT_COUNT) {
        first = 0;
    }
    for (size_t i = 0; i < query->input_count; i++) {
        query->input_starts[i] = first;
    }
    return first == TIME_BEFORE_ALL || start(query, first);
}

static Time last_instant_after(const Query *query, Time last_of_input)
{
    if (query->until != TIME_BEFORE_ALL) {
        return time_max(last_of_input, query->until);
    }
    Time last = last_of_input;
    for (size_t i = 0; i < query->period_count; i++) {
        last = time_max(last, time_round_up(last_of_input, query->periods[i]));
    }
    return time_min(last, TIME_NEVER - 1);
}

static bool finish(Query *query, Time last_of_input)
{
    if (!query->has_started && !start_without_input(query)) {
        return false;
    }
    Time last = last_instant_after(query, time_max(last_of_input, query->frontier.released));
    if (query->has_started && !run_to(query, frontier_closed_at(last), true)) {
        return false;
    }
    if (!result_deliver_contents(query->result) ||
        (query->target != NULL && !input_end(query->target))) {
        return false;
    }
    query_end(query);
    return true;
}

static bool follow_clock(Query *query, bool publishes)
{
    Frontier clock = clock_of_inputs(query);
    Time first = first_instant(query);
    if (!query->has_started && first <= clock.released && !start(query, first)) {
        return false;
    }
    if (all_inputs_have_ended(query)) {
        return finish(query, clock.released);
    }
    return !query->has_started || run_to(query, clock, publishes);
}

/* Only running out of memory is a failure of the engine. */
static bool end_after_failure(Query *query)
{
    weir *engine = query->engine;
    if (query->result->is_refused || engine->health != ENGINE_WELL) {
        query_end(query);
    } else if (query->is_cut_off && query_used_bytes(query) > engine->settings.memory_bytes) {
        query_stop_for_memory(query, query_used_bytes(query));
    } else if (query->is_cut_off || query->result->is_cut_off) {
        query_stop(query, "it was interrupted in the middle of a step", NULL);
    } else if (error_is_set(&query->error)) {
        query_stop(query, query->error.message, query->error.hint);
    } else {
        query_end(query);
        return false;
    }
    return true;
}

bool query_run(Query *query, bool publishes)
{
    if (query->has_ended) {
        return true;
    }
    ArenaMark mark = arena_mark(&query->engine->scratch);
    query->batches_in_run = 0;
    bool is_done = follow_clock(query, publishes);
    arena_rewind(&query->engine->scratch, mark);
    return is_done || end_after_failure(query);
}

/* A table counts as having always been as it is now, so its rows are there at the first instant. */
static bool take_snapshot(Query *query, Reader *reader)
{
    Input *input = reader->input;
    Sequencer *sequencer = &query->engine->sequencer;
    if (input->table.rows.count == 0 || !reader->is_scanned) {
        return true;
    }
    if (query->clock == TIME_SYSTEM) {
        *reader->start = sequencer_stamp(sequencer);
    } else if (!query_restamps(query, input)) {
        *reader->start = input->last_instant;
    }
    return table_store_visit(&input->table, query->environment.batch_rows,
                             (BatchVisitor){hold_unstamped, reader}, &query->engine->scratch);
}

bool query_subscribe(Query *query)
{
    Sequencer *sequencer = &query->engine->sequencer;
    for (size_t i = 0; i < query->input_count; i++) {
        input_attach(query->readers[i].input, &query->readers[i]);
        if (!take_snapshot(query, &query->readers[i])) {
            return false;
        }
    }
    if (!result_open(query->result)) {
        query_end(query);
        return true;
    }
    /* The query around a subquery needs its answer on empty streams too, so that starts at once. */
    if (query->clock == TIME_SYSTEM &&
        (query->target != NULL || first_instant(query) != TIME_NEVER)) {
        Time now = sequencer_stamp(sequencer);
        sequencer->system_clock = frontier_closed_at(now);
        if (!start(query, now)) {
            return end_after_failure(query);
        }
    }
    return query_run(query, false);
}

int64_t query_next_wake_ns(const Query *query)
{
    bool follows_wall_clock =
        query->clock == TIME_SYSTEM && query->has_started && !query->has_ended;
    return follows_wall_clock ? graph_next_wake(&query->graph) : TIME_NEVER;
}

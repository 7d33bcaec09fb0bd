/* Feeding a query's graph, a step at a time. */
#include "engine/queries/query.h"

/* `feeds` is NULL, or has a batch for each input. */
static bool take_step(Query *query, const Batch *feeds, Step step)
{
    query->frontier = frontier_max(query->frontier, step.frontier);
    step.frontier = query->frontier;
    return graph_step(&query->graph, feeds, step) &&
           (!query->reloads_state || graph_reload(&query->graph, &query->error));
}

static bool advance(Query *query, Step step)
{
    return take_step(query, NULL, step);
}

/* Columns that were added after the query was planned are left out. */
static bool spread_for(const Reader *reader, const Batch *batch, Batch *spread)
{
    *spread = (Batch){0};
    if (batch->count == 0) {
        return true;
    }
    if (!input_spread(reader->input, batch, spread, &reader->query->engine->scratch)) {
        return false;
    }
    size_t column_count = reader->input->schema.column_count;
    if (reader->column_count < column_count && column_count < spread->column_count) {
        ((Vector *)spread->columns)[reader->column_count] = spread->columns[column_count];
    }
    spread->column_count -= column_count - reader->column_count;
    return true;
}

static bool feed(Query *query, size_t index, const Batch *batch)
{
    Batch spread;
    return spread_for(&query->readers[index], batch, &spread) &&
           graph_feed(&query->graph, index, &spread);
}

bool reader_hold_unstamped(void *context, const Batch *batch)
{
    Reader *reader = context;
    return row_queue_push(&reader->unstamped, batch);
}

/*
 * Rows without a time on this clock enter at its open instant, or else at the next tick. Until then
 * they keep their system times, and these are the ones through `through`.
 */
static bool feed_unstamped(Query *query, size_t index, Time through, bool takes_steps)
{
    Arena *scratch = &query->engine->scratch;
    ArenaMark mark = arena_mark(scratch);
    RowQueue *queue = &query->readers[index].unstamped;
    while (row_queue_count(queue) > 0 && row_queue_time_at(queue, queue->head) <= through) {
        Step step = {.frontier = frontier_open_at(query->frontier.closed + 1)};
        Strand strand;
        if (!row_queue_peek(queue, queue->head, through, query->environment.batch_rows, &strand,
                            scratch)) {
            return false;
        }
        strand.batch.times = (Series){.all = step.frontier.released};
        if (!feed(query, index, &strand.batch) || (takes_steps && !advance(query, step))) {
            return false;
        }
        row_queue_drop(queue, strand.batch.count);
        arena_rewind(scratch, mark);
    }
    return true;
}

/* The changes of one system instant. Its streams' rows see all of what it did to the tables. */
static bool feed_epoch(Query *query, Time instant)
{
    Environment *environment = &query->environment;
    if (!query->owes_first_epoch && !advance(query, (Step){query->frontier, .settles = true})) {
        return false;
    }
    environment->epoch++;
    for (int streams = 0; streams < 2; streams++) {
        for (size_t i = 0; i < query->input_count; i++) {
            const Reader *reader = &query->readers[i];
            bool is_table = reader->input->schema.is_table;
            const RowQueue *queue = &reader->unstamped;
            if (is_table == streams || row_queue_time_at(queue, queue->head) > instant) {
                continue;
            }
            environment->last_stamped_epoch =
                is_table ? environment->last_stamped_epoch : environment->epoch;
            if (!feed_unstamped(query, i, instant, is_table)) {
                return false;
            }
        }
    }
    if (query->owes_first_epoch) {
        environment->last_stamped_epoch = environment->epoch;
    }
    query->owes_first_epoch = false;
    return advance(query, (Step){frontier_open_at(query->frontier.closed + 1), .settles = true});
}

static Time next_system_instant(const Query *query)
{
    Time next = query->owes_first_epoch ? 0 : TIME_NEVER;
    for (size_t i = 0; i < query->input_count; i++) {
        const RowQueue *queue = &query->readers[i].unstamped;
        next = time_min(next, row_queue_time_at(queue, queue->head));
    }
    return next;
}

/* Where it matters what came together, a system instant waits until all of it is there. */
static bool feed_all_unstamped(Query *query)
{
    Time closed = query->engine->sequencer.system_clock.closed;
    bool is_done = true;
    if (query->counts_epochs) {
        while (is_done && next_system_instant(query) <= closed) {
            is_done = feed_epoch(query, next_system_instant(query));
        }
        return is_done;
    }
    Time through = query->plan->planner.watch_count > 0 ? closed : TIME_NEVER;
    for (size_t i = 0; is_done && i < query->input_count; i++) {
        Reader *reader = &query->readers[i];
        is_done =
            feed_unstamped(query, i, through, true) &&
            (!reader->has_news ||
             advance(query, (Step){.frontier = frontier_open_at(query->frontier.closed + 1)}));
        reader->has_news = false;
    }
    return is_done;
}

/* The last instant that one step may take in, counted from the next at which anything happens. */
static Time step_limit(const Query *query)
{
    if (query->longest_step == TIME_NEVER) {
        return TIME_NEVER;
    }
    Time next = query_next_wake(query);
    for (size_t i = 0; i < query->input_count; i++) {
        const Reader *reader = &query->readers[i];
        next = time_min(next, row_queue_time_at(&reader->input->backlog, reader->position));
    }
    return time_add(time_max(next, query->frontier.released), query->longest_step);
}

/* What a query's readers and taps have for one step. */
typedef struct Portions {
    Ration *rations;
    TapRation *tapped;
    Batch *feeds;
    Frontier reach;
    bool is_last; /* no reader and no tap has more through the target */
} Portions;

static Cursor cursor_of(const Reader *reader)
{
    return (Cursor){&reader->input->backlog, reader->input->positions, reader->position};
}

/* The step ends early where one of them has more. */
static void end_with(Portions *portions, const Strand *strand)
{
    if (strand->continues) {
        portions->reach =
            frontier_min(portions->reach, frontier_open_at(batch_last_time(&strand->batch)));
        portions->is_last = false;
    }
}

static bool peek_portions(Query *query, Time through, Portions *portions)
{
    Arena *scratch = &query->engine->scratch;
    size_t max_rows = query->environment.batch_rows * STEP_BATCHES;
    for (size_t i = 0; i < query->input_count; i++) {
        Reader *reader = &query->readers[i];
        portions->rations[i] = (Ration){0};
        if (!reader->is_tapped && !route_peek(&reader->route, cursor_of(reader), through, max_rows,
                                              &portions->rations[i], scratch)) {
            return false;
        }
        end_with(portions, &portions->rations[i].strand);
    }
    for (size_t i = 0; i < query->wiring.tap_count; i++) {
        if (!tap_peek(query->wiring.taps[i], through, max_rows, &portions->tapped[i])) {
            return false;
        }
        end_with(portions, &portions->tapped[i].ration.strand);
    }
    return true;
}

static uint64_t position_after(const RowQueue *queue, uint64_t position, Time time)
{
    if (position == queue->end || row_queue_time_at(queue, queue->end - 1) <= time) {
        return queue->end;
    }
    uint64_t found = row_queue_find(queue, time + 1);
    return found > position ? found : position;
}

static bool take_portions(Query *query, Portions *portions, size_t *row_count)
{
    Time time = portions->reach.released;
    for (size_t i = 0; i < query->input_count; i++) {
        Reader *reader = &query->readers[i];
        Batch *batch = &portions->rations[i].strand.batch;
        batch->count = batch_count_through(batch, time);
        reader->position =
            reader->is_tapped
                ? position_after(&reader->input->backlog, reader->position, time)
                : ration_end(&portions->rations[i], cursor_of(reader), batch->count, time);
        *row_count += batch->count;
        if (query->merges_instants && batch->count > 0) {
            batch->times = (Series){.all = batch_last_time(batch)};
        }
        if (!spread_for(reader, batch, &portions->feeds[i])) {
            return false;
        }
    }
    for (size_t i = 0; i < query->wiring.tap_count; i++) {
        tap_take(query->wiring.taps[i], &portions->tapped[i], time);
        portions->feeds[query->input_count + i] = portions->tapped[i].ration.strand.batch;
        *row_count += portions->feeds[query->input_count + i].count;
    }
    return true;
}

/* Feeds a few batches from each input. */
static bool step_toward(Query *query, Frontier target, bool publishes, bool *has_arrived)
{
    Arena *scratch = &query->engine->scratch;
    size_t tap_count = query->wiring.tap_count;
    Frontier reach = frontier_min(target, frontier_closed_at(step_limit(query)));
    Portions portions = {arena_allocate(scratch, query->input_count * sizeof(Ration)),
                         arena_allocate(scratch, tap_count * sizeof(TapRation)),
                         arena_allocate(scratch, (query->input_count + tap_count) * sizeof(Batch)),
                         reach, frontier_equals(reach, target)};
    size_t row_count = 0;
    if (portions.rations == NULL || portions.tapped == NULL || portions.feeds == NULL ||
        !peek_portions(query, target.released, &portions) ||
        !take_portions(query, &portions, &row_count)) {
        return false;
    }
    *has_arrived = portions.is_last;
    query->wiring.fed_rows += row_count;
    if (row_count > 0 || !frontier_equals(portions.reach, query->frontier)) {
        query->environment.last_stamped_epoch = query->environment.epoch;
    }
    return take_step(query, portions.feeds,
                     (Step){portions.reach, .publishes = publishes && *has_arrived});
}

bool query_feed_first_rows(Query *query)
{
    return feed_all_unstamped(query);
}

bool query_step_to(Query *query, Frontier target, bool publishes)
{
    query->environment.output_ignores_order = query->trunk == NULL && query->target == NULL &&
                                              query->outlet == NULL &&
                                              query->result->kind == WEIR_RESULT_COUNT;
    if (!feed_all_unstamped(query)) {
        return false;
    }
    target = frontier_max(target, query->frontier);
    if (query->wiring.tap_count > 0 && !taps_pull(query, target, publishes)) {
        return false;
    }
    ArenaMark mark = arena_mark(&query->engine->scratch);
    for (bool has_arrived = false; !has_arrived;) {
        if (!step_toward(query, target, publishes, &has_arrived)) {
            return false;
        }
        arena_rewind(&query->engine->scratch, mark);
    }
    return query->wiring.fed_rows < query->wiring.next_look || query_adapt_joins(query);
}

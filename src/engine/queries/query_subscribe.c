/* How a new query begins to read: with the rows that its inputs have already. */
#include "engine/placement/feed.h"
#include "engine/queries/view.h"

static bool hold_history(Reader *reader)
{
    RowQueue *backlog = &reader->input->backlog;
    Arena *scratch = &reader->input->engine->scratch;
    ArenaMark mark = arena_mark(scratch);
    while (reader->position < backlog->end) {
        Strand strand;
        if (!row_queue_peek(backlog, reader->position, TIME_NEVER,
                            reader->query->environment.batch_rows, &strand, scratch)) {
            return false;
        }
        reader->position += strand.batch.count;
        if (reader->is_scanned && !reader_hold_unstamped(reader, &strand.batch)) {
            return false;
        }
        arena_rewind(scratch, mark);
    }
    return true;
}

typedef struct Rewinding {
    Netter netter;
    int64_t sign;
    Arena *scratch;
} Rewinding;

static bool add_signed(void *context, const Batch *rows)
{
    Rewinding *rewinding = context;
    Batch changes;
    return batch_as_changes(&changes, rows, 0, rewinding->sign, rewinding->scratch) &&
           netter_add(&rewinding->netter, &changes, rewinding->scratch);
}

bool reader_visit_table(Reader *reader, BatchVisitor visitor)
{
    Query *query = reader->query;
    Input *input = reader->input;
    size_t batch_rows = query->environment.batch_rows;
    Rewinding rewinding = {.sign = 1, .scratch = &query->engine->scratch};
    BatchVisitor adder = {add_signed, &rewinding};
    netter_init(&rewinding.netter, input->released_type, (SortOrder){0}, input->hasher, batch_rows,
                &query->memory);
    bool is_done = table_store_visit(&input->table, batch_rows, adder, rewinding.scratch);
    rewinding.sign = -1;
    is_done = is_done &&
              row_queue_visit_from(&input->backlog, reader->position, batch_rows, adder,
                                   rewinding.scratch) &&
              netter_drain(&rewinding.netter, 0, visitor, rewinding.scratch);
    netter_release(&rewinding.netter);
    return is_done;
}

bool reader_hold_table(Reader *reader)
{
    row_queue_drop(&reader->unstamped, row_queue_count(&reader->unstamped));
    return reader_visit_table(reader, (BatchVisitor){reader_hold_unstamped, reader});
}

/* A table counts as having always been as it is now, so its rows are there at the first instant. */
static bool take_snapshot(Query *query, Reader *reader, Time stamp)
{
    Input *input = reader->input;
    bool has_rows = input->table.rows.count > 0;
    if (!query_restamps(query, input)) {
        Time latest = query->clock == TIME_SYSTEM ? stamp : input->last_instant;
        bool is_under_way = latest != TIME_BEFORE_ALL && (has_rows || input_is_view(input));
        latest = input_is_view(input) ? time_max(latest, input->frontier.released) : latest;
        *reader->start = time_min(row_queue_time_at(&input->backlog, reader->position),
                                  is_under_way ? latest : TIME_NEVER);
    } else if (!hold_history(reader)) {
        return false;
    }
    if (input->schema.is_table && reader->unread_count > 0) {
        return !reader->is_scanned || reader_hold_table(reader);
    }
    return !has_rows || !reader->is_scanned ||
           table_store_visit(&input->table, query->environment.batch_rows,
                             (BatchVisitor){reader_hold_unstamped, reader},
                             &query->engine->scratch);
}

/* Its first rows need not be waited for, since time alone can give it something to show. */
static bool starts_at_once(const Query *query)
{
    const Survey *survey = &query->plan->survey;
    bool has_rows = false;
    for (size_t i = 0; i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        has_rows |= input_is_view(input) || row_queue_count(&input->backlog) > 0 ||
                    (input->table.rows.count > 0 && query->readers[i].is_scanned);
    }
    bool has_loop = query->plan->planner.first_stamp != TIME_NEVER;
    return query->clock == TIME_SYSTEM && !query->awaits_loads &&
           (has_rows || query->target != NULL || query->plan->feed != NULL || survey->has_tick ||
            survey->reads_clock || has_loop);
}

/* With no row to start from, what it gives on empty streams would else be new at the next one. */
static void start_in_closed_instant(Query *query)
{
    Time closed = query->target->frontier.closed;
    bool has_come_so_far = query->clock != TIME_SYSTEM && query_first_instant(query) == TIME_NEVER;
    for (size_t i = 0; has_come_so_far && i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        has_come_so_far = query_restamps(query, input) || input->frontier.closed >= closed;
    }
    for (size_t i = 0; has_come_so_far && i < query->input_count; i++) {
        Reader *reader = &query->readers[i];
        *reader->start = query_restamps(query, reader->input) ? TIME_NEVER : closed;
    }
}

bool query_subscribe(Query *query)
{
    Sequencer *sequencer = &query->engine->sequencer;
    Time stamp = sequencer_stamp(sequencer);
    bool starts = starts_at_once(query);
    bool replaces = query_is_view(query) && query->target->last_instant != TIME_BEFORE_ALL;
    if (starts) {
        sequencer->system_clock =
            sequencer->holds_instant ? frontier_open_at(stamp) : frontier_closed_at(stamp);
    }
    Feed *feed = query->plan->feed;
    if (!views_pull(query) || (feed != NULL && !feed_place_readers(feed))) {
        return false;
    }
    for (size_t i = 0; i < query->input_count; i++) {
        const Input *input = query->readers[i].input;
        input_attach(query->readers[i].input, &query->readers[i]);
        if (!query_restamps(query, input)) {
            query->wiring.joined_at = time_max(query->wiring.joined_at, input->last_instant);
        }
        if (!take_snapshot(query, &query->readers[i], stamp)) {
            return false;
        }
        if (feed != NULL && !query_restamps(query, input)) {
            *query->readers[i].start = time_min(*query->readers[i].start, feed->first_instant);
        }
    }
    if (!result_open(query->result) || (feed != NULL && !feed_begin(feed))) {
        query_end(query);
        return true;
    }
    if (query->carries_stream_on && query->inheritance.count == 0) {
        start_in_closed_instant(query);
    }
    bool is_heir = query->inheritance.count > 0;
    if (is_heir ? !query_start_as_heir(query, stamp)
                : starts && !query_start(query, time_min(stamp, query_first_instant(query)))) {
        return query_end_after_failure(query);
    }
    if (replaces && query_first_instant(query) == TIME_NEVER &&
        !view_refresh_early_answer(query->target)) {
        return query_end_after_failure(query);
    }
    bool is_done = query_run(query, query->repeats_through != TIME_BEFORE_ALL || feed != NULL);
    query->repeats_through = TIME_BEFORE_ALL;
    return is_done;
}

/* Rows whose time has come: from the reorder buffer, through the table, to the queries. */
#include "engine/inputs/input.h"

#include <stdio.h>

#include "engine/queries/query.h"
#include "state/large_values.h"

#define DEFAULT_IDLE_TIMEOUT_NS INT64_C(30000000000)
#define RUN_ON_INTERVAL_NS INT64_C(20000000)

static Frontier *frontier_of(Input *input)
{
    return input->schema.time_kind == TIME_SYSTEM && !input->has_had_rules
               ? &input->engine->sequencer.system_clock
               : &input->frontier;
}

/* Each rule counts as a partition, and so does all else that feeds it, once that has been heard. */
static Frontier watermark_of(const Input *input)
{
    if (!input->has_had_rules) {
        return input->watermark.frontier;
    }
    Frontier lowest = input->rules_frontier;
    if (input->schema.time_kind == TIME_SYSTEM) {
        lowest = frontier_min(lowest, input->engine->sequencer.system_clock);
    } else if ((input->has_own_rows || input->source != NULL) && !input->is_closed) {
        lowest = frontier_min(lowest, input->watermark.frontier);
    }
    return lowest.released == TIME_NEVER ? input->frontier : lowest;
}

bool input_run_readers(Input *input)
{
    if (input_defers_readers(input)) {
        return true;
    }
    for (const Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        if (reader->query->trunk == NULL && !query_run(reader->query, false)) {
            return false;
        }
    }
    return true;
}

/* A view may give a change later than one that it stamps earlier. */
static bool hold_for_stamp(Reader *reader, const Batch *changes)
{
    RowQueue *queue = &reader->unstamped;
    Batch held = *changes;
    reader->query->has_early_answer &= !reader->is_scanned && !reader->is_tapped;
    if (!reader->is_scanned) {
        reader->has_news = reader->is_tapped && reader->query->has_started;
        return true;
    }
    if (reader->input->schema.is_table && !reader->query->has_started) {
        held.times = (Series){0};
        return netter_add(&reader->early, &held, &reader->input->engine->scratch);
    }
    Time last = row_queue_count(queue) == 0 ? 0 : row_queue_time_at(queue, queue->end - 1);
    if (batch_time(changes, 0) == TIME_NEVER || batch_time(changes, 0) < last) {
        held.times =
            (Series){.all = time_max(last, reader->input->engine->sequencer.system_clock.closed)};
    }
    return row_queue_push(queue, &held);
}

void input_note_instants(Input *input, Time first, Time last)
{
    input->last_instant = time_max(input->last_instant, last);
    if (first >= input->noted_first) {
        return;
    }
    input->noted_first = first;
    for (const Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        if (!query_restamps(reader->query, input)) {
            *reader->start = time_min(*reader->start, first);
        }
    }
}

bool input_hold_for_readers(Input *input, const Batch *changes)
{
    for (Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        if (!hold_for_stamp(reader, changes)) {
            return false;
        }
    }
    return true;
}

/* The changes are in the backlog already. */
static bool hold_for_other_clocks(Input *input, const Batch *changes)
{
    for (Reader *reader = input->is_restamped ? input->readers : NULL; reader != NULL;
         reader = reader->next) {
        if (!query_restamps(reader->query, input)) {
            continue;
        }
        reader->position = input->backlog.end;
        if (!hold_for_stamp(reader, changes)) {
            return false;
        }
    }
    return true;
}

bool input_enqueue(Input *input, const Batch *changes)
{
    input_observe(input, changes);
    return (input->readers == NULL && input->history.rows == 0) ||
           (row_queue_push(&input->backlog, changes) && hold_for_other_clocks(input, changes));
}

/* For several readers, a large value goes into the backlog, and all who keep it share that copy. */
bool input_pass_on(Input *input, const Batch *changes)
{
    if (input->readers != NULL && input->readers->next != NULL && batch_has_large_value(changes)) {
        bool is_read = input_enqueue(input, changes) && input_run_readers(input);
        input_trim_backlog(input);
        return is_read;
    }
    input_observe(input, changes);
    row_queue_lend(&input->backlog, changes);
    bool is_done = hold_for_other_clocks(input, changes) && input_run_readers(input);
    input_trim_backlog(input);
    return row_queue_end_loan(&input->backlog, &input->engine->scratch) && is_done;
}

static bool hand_to_readers(void *context, const Batch *changes)
{
    Input *input = context;
    Frontier *frontier = frontier_of(input);
    input->table_version++;
    *frontier = frontier_max(*frontier, frontier_open_at(batch_last_time(changes)));
    if (input->intake.visit != NULL) {
        return input->intake.visit(input->intake.context, changes);
    }
    return input_update_indexes(input, changes) && input_pass_on(input, changes);
}

static void report_missing(void *context, const Batch *log, size_t row)
{
    Input *input = context;
    const Vector *origin = log->columns + input->released_type.count;
    const String *record = vector_at(&origin[LOG_RECORD], row);
    uint64_t line = (uint64_t)vector_get(&origin[LOG_LINE], row).as.integer;
    Position position = line == 0 ? (Position){""} : position_of_line(input->source_name, line);
    if (line > 0 && source_is_remote(input->source)) {
        if (record->length == 0) {
            return; /* a tombstone, which may outlast the rows of its key in a compacted topic */
        }
        snprintf(position.text, sizeof position.text, "%.280s, offset %llu", input->source_name,
                 (unsigned long long)line - 1);
    }
    engine_report_incident(
        input->engine,
        (weir_incident){
            .kind = "missing",
            .object = input->schema.name,
            .position = position.text,
            .message = "it deletes a row that is not in the table",
            .hint = "a delete must match the row's key, or without a key all of the row",
            .record = line == 0 ? NULL : string_bytes(record),
            .record_length = record->length,
        });
    for (const Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        Query *query = reader->query;
        query_note_incident(query, query_restamps(query, input) ? query->frontier.closed + 1
                                                                : batch_time(log, row));
    }
}

static TableOutput output_of(Input *input)
{
    return (TableOutput){{hand_to_readers, input}, report_missing, input};
}

static bool release_in_order(void *context, const Batch *batch)
{
    Input *input = context;
    input_note_instants(input, batch_time(batch, 0), batch_last_time(batch));
    if (!input->schema.is_table) {
        return hand_to_readers(input, batch);
    }
    const int64_t *by_key = batch->columns[input->released_type.count + LOG_BY_KEY].values;
    return input->snapshots.are_taken
               ? snapshots_add(input, batch, output_of(input))
               : table_store_apply(&input->table, batch, by_key, output_of(input),
                                   &input->engine->scratch);
}

static bool move_frontier(Input *input, Frontier target)
{
    Frontier *frontier = frontier_of(input);
    target = frontier_max(*frontier, target);
    if (frontier_equals(*frontier, target)) {
        return true;
    }
    if (!snapshots_close(input, target.closed, output_of(input))) {
        return false;
    }
    *frontier = target;
    bool is_done = input_run_readers(input);
    input_trim_backlog(input);
    return is_done;
}

bool input_release(Input *input, const Batch *batch)
{
    if (input->schema.time_kind == TIME_SYSTEM && !input->has_had_rules) {
        return release_in_order(input, batch);
    }
    Frontier watermark = watermark_of(input);
    return reorder_admit(&input->reorder, batch, watermark.released,
                         (BatchVisitor){release_in_order, input}, &input->engine->scratch) &&
           move_frontier(input, watermark);
}

bool input_close_instant(Input *input, Time time)
{
    Frontier *clock = &input->engine->sequencer.system_clock;
    *clock = frontier_max(*clock, frontier_closed_at(time));
    bool is_done = input_run_readers(input);
    input_trim_backlog(input);
    return is_done;
}

static bool drain_through(Input *input, Time time)
{
    return reorder_drain(&input->reorder, time, (BatchVisitor){release_in_order, input},
                         &input->engine->scratch);
}

bool input_catch_up(Input *input)
{
    Frontier watermark = watermark_of(input);
    bool is_done = drain_through(input, watermark.released) && move_frontier(input, watermark);
    input->watermark.frontier = frontier_max(input->watermark.frontier, input->frontier);
    return is_done;
}

bool input_advance(Input *input, Frontier frontier)
{
    if (!input_open(input)) {
        return false;
    }
    if (watermark_is_late(&input->watermark, frontier.released)) {
        return true;
    }
    input->has_own_rows = true;
    watermark_advance(&input->watermark, frontier);
    Frontier watermark = watermark_of(input);
    if (!drain_through(input, watermark.released)) {
        return false;
    }
    input_note_instants(input, frontier.released, frontier.released);
    return move_frontier(input, watermark);
}

bool input_heartbeat(Input *input, Time time)
{
    return input_advance(input, frontier_closed_at(time));
}

bool input_hold_watermark(Input *input, bool is_held)
{
    bool lets_go = input->watermark.is_held && !is_held;
    if (is_held || lets_go) {
        watermark_hold(&input->watermark, is_held);
    }
    return !lets_go || input_catch_up(input);
}

bool input_end(Input *input)
{
    input->is_closed = true;
    if (input->inlets != NULL) {
        return true;
    }
    if (input->is_open && (!drain_through(input, TIME_LIMIT + 1) ||
                           !snapshots_close(input, TIME_NEVER, output_of(input)))) {
        return false;
    }
    input->has_ended = true;
    bool is_done = input_run_readers(input);
    input_trim_backlog(input);
    return is_done;
}

static int64_t idle_timeout_ns(const Input *input)
{
    if (input->time.idle_timeout_ns == 0 && input->tracks_wall_clock) {
        return DEFAULT_IDLE_TIMEOUT_NS;
    }
    return input->time.idle_timeout_ns;
}

void input_watch_for_silence(Input *input)
{
    int64_t timeout_ns = idle_timeout_ns(input);
    bool can_fall_silent = input->source == NULL || input->source->is_live;
    if (timeout_ns > 0 && can_fall_silent && input->watermark.highest != TIME_BEFORE_ALL) {
        input->idle_check_ns =
            time_min(input->idle_check_ns, time_add(input->heard_ns, timeout_ns));
    }
}

void input_resume(Input *input)
{
    input->source_is_dry = false;
    if (input->idle_check_ns != TIME_NEVER) {
        input->heard_ns = input->engine->sequencer.now_ns;
        input->idle_check_ns = TIME_NEVER;
        watermark_hear_all(&input->watermark, input->heard_ns);
        input_watch_for_silence(input);
    }
}

int64_t input_next_wake_ns(const Input *input)
{
    bool is_caught_up = input->source == NULL || input_source_is_caught_up(input);
    return is_caught_up && !input->is_closed ? input->idle_check_ns : TIME_NEVER;
}

/* Integer time has no speed to run on at, so there only groups can be idle. */
bool input_tick(Input *input)
{
    int64_t now_ns = input->engine->sequencer.now_ns;
    int64_t timeout_ns = idle_timeout_ns(input);
    if (input_next_wake_ns(input) > now_ns) {
        return true;
    }
    input->idle_check_ns = TIME_NEVER;
    if (timeout_ns == 0) {
        return true;
    }
    int64_t oldest_ns;
    if (!watermark_drop_idle_groups(&input->watermark, now_ns - timeout_ns, &oldest_ns)) {
        return false;
    }
    int64_t overdue_ns = now_ns - timeout_ns - input->heard_ns;
    if (overdue_ns < 0) {
        /* A check reads every group, so one that is nearly due waits for others to join it. */
        int64_t due_ns = time_min(oldest_ns, input->heard_ns) + timeout_ns;
        input->idle_check_ns = time_max(due_ns, now_ns + RUN_ON_INTERVAL_NS);
    } else if (input->schema.time_kind != TIME_INTEGER) {
        watermark_run_on(&input->watermark,
                         time_min(input->watermark.highest + overdue_ns / 1000, TIME_LIMIT));
        input->idle_check_ns = now_ns + RUN_ON_INTERVAL_NS;
    }
    return input_catch_up(input);
}

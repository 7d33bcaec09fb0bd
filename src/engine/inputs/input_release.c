/* Rows whose time has come: from the reorder buffer, through the table, to the queries. */
#include "engine/inputs/input.h"

#include "engine/queries/query.h"

#define DEFAULT_IDLE_TIMEOUT_NS INT64_C(30000000000)
#define RUN_ON_INTERVAL_NS INT64_C(20000000)

static Frontier *frontier_of(Input *input)
{
    return input->schema.time_kind == TIME_SYSTEM ? &input->engine->sequencer.system_clock
                                                  : &input->frontier;
}

bool input_run_readers(Input *input)
{
    for (const Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        if (!query_run(reader->query, false)) {
            return false;
        }
    }
    return true;
}

uint64_t input_slowest_position(const Input *input)
{
    uint64_t slowest = input->backlog.end;
    for (const Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        slowest = reader->position < slowest ? reader->position : slowest;
    }
    return slowest;
}

void input_trim_backlog(Input *input)
{
    size_t count = row_queue_count(&input->backlog);
    size_t read = input_slowest_position(input) - input->backlog.head;
    size_t old = count > input->history_rows ? count - input->history_rows : 0;
    row_queue_drop(&input->backlog, read < old ? read : old);
}

static bool hold_for_stamp(Reader *reader, const Batch *changes)
{
    Batch timeless = *changes;
    timeless.times = (Series){0};
    reader->query->has_early_answer = false;
    if (reader->input->schema.is_table && !reader->query->has_started) {
        return netter_add(&reader->early, &timeless, &reader->input->engine->scratch);
    }
    return row_queue_push(&reader->unstamped, &timeless);
}

void input_note_instants(Input *input, Time first, Time last)
{
    input->last_instant = time_max(input->last_instant, last);
    for (const Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        if (!query_restamps(reader->query, input)) {
            *reader->start = time_min(*reader->start, first);
        }
    }
}

bool input_hold_for_readers(Input *input, const Batch *changes)
{
    for (Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        if (reader->is_scanned && !hold_for_stamp(reader, changes)) {
            return false;
        }
    }
    return true;
}

/* The changes are in the backlog already. */
static bool hold_for_other_clocks(Input *input, const Batch *changes)
{
    for (Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        if (!query_restamps(reader->query, input)) {
            continue;
        }
        reader->position = input->backlog.end;
        if (reader->is_scanned && !hold_for_stamp(reader, changes)) {
            return false;
        }
    }
    return true;
}

bool input_enqueue(Input *input, const Batch *changes)
{
    return (input->readers == NULL && input->history_rows == 0) ||
           (row_queue_push(&input->backlog, changes) && hold_for_other_clocks(input, changes));
}

bool input_pass_on(Input *input, const Batch *changes)
{
    row_queue_lend(&input->backlog, changes);
    bool is_done = hold_for_other_clocks(input, changes) && input_run_readers(input);
    input_trim_backlog(input);
    return row_queue_end_loan(&input->backlog, &input->engine->scratch) && is_done;
}

static bool hand_to_readers(void *context, const Batch *changes)
{
    Input *input = context;
    Frontier *frontier = frontier_of(input);
    *frontier = frontier_max(*frontier, frontier_open_at(batch_last_time(changes)));
    return input_update_indexes(input, changes) && input_pass_on(input, changes);
}

static void report_missing(void *context, const Batch *log, size_t row)
{
    Input *input = context;
    const Vector *origin = log->columns + input->released_type.count;
    const String *record = vector_at(&origin[LOG_RECORD], row);
    uint64_t line = (uint64_t)vector_get(&origin[LOG_LINE], row).as.integer;
    Position position = line == 0 ? (Position){""} : position_of_line(input->source_name, line);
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
    if (input->schema.time_kind == TIME_SYSTEM) {
        return release_in_order(input, batch);
    }
    Frontier watermark = input->watermark.frontier;
    return reorder_admit(&input->reorder, batch, watermark.released,
                         (BatchVisitor){release_in_order, input}, &input->engine->scratch) &&
           move_frontier(input, watermark);
}

bool input_close_instant(Input *input, Time time)
{
    Frontier *clock = frontier_of(input);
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

bool input_heartbeat(Input *input, Time time)
{
    if (!input_open(input)) {
        return false;
    }
    if (watermark_is_late(&input->watermark, time)) {
        return true;
    }
    watermark_close(&input->watermark, time);
    if (!drain_through(input, time)) {
        return false;
    }
    input_note_instants(input, time, time);
    return move_frontier(input, input->watermark.frontier);
}

bool input_end(Input *input)
{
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

int64_t input_next_wake_ns(const Input *input)
{
    bool is_caught_up = input->source == NULL || input->source_is_dry;
    return is_caught_up && !input->has_ended ? input->idle_check_ns : TIME_NEVER;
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
    return drain_through(input, input->watermark.frontier.released) &&
           move_frontier(input, input->watermark.frontier);
}

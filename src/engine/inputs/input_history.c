/* The rows that stay in a backlog: for a reader that lags, and by RETAIN for those to come. */
#include "engine/inputs/input.h"

#include "engine/queries/query.h"

enum {
    /* So that another node can change what it asks for, and lose nothing in between. */
    ROWS_KEPT_FOR_FEEDS = 1 << 16,
};

/* As [RANGE 0] does, RETAIN 0 holds one instant. */
bool input_declare_history(Input *input, const AstRetain *retain)
{
    if (retain == NULL) {
        return true;
    }
    AstDurationKind kind = retain->range.kind;
    input->history =
        kind == AST_DURATION_ABSENT ? (Keeping){.rows = (size_t)retain->rows} : KEEPING_ALL;
    if (kind <= AST_DURATION_UNBOUNDED) {
        return true;
    }
    Error *error = &input->engine->error;
    if (!duration_in_ticks(retain->range, input->schema.time_kind, &input->history.ticks, error)) {
        return false;
    }
    input->history.ticks += input->history.ticks == 0;
    input->time_is_open = false;
    return true;
}

void input_count_rows(Input *input, size_t count)
{
    input->last_event = input->engine->sequencer.event_count;
    input->first_event = input->row_count == 0 ? input->last_event : input->first_event;
    input->row_count += (int64_t)count;
    counters_add_rows(&input->counters, count, input->engine->sequencer.now_ns);
}

static Time clock_of(const Input *input)
{
    const Sequencer *sequencer = &input->engine->sequencer;
    return input->schema.time_kind == TIME_SYSTEM
               ? time_max(sequencer->system_clock.released, sequencer->now_ns)
               : time_max(input->frontier.released, input->last_instant);
}

uint64_t input_history_start(const Input *input)
{
    const RowQueue *backlog = &input->backlog;
    size_t count = row_queue_count(backlog);
    uint64_t start = backlog->end - (input->history.rows < count ? input->history.rows : count);
    if (input->history.ticks == 0) {
        return start;
    }
    uint64_t recent = row_queue_find(backlog, time_add(clock_of(input), 1 - input->history.ticks));
    return recent > start ? recent : start;
}

/* Whether anything but the input itself can hold the query's clock back. */
static bool may_lag(const Reader *reader)
{
    const Query *query = reader->query;
    bool may = query->awaits_loads || query->is_halted || query->plan->planner.watch_count > 0 ||
               query_restamps(query, reader->input);
    for (size_t i = 0; i < query->input_count; i++) {
        const Input *other = query->readers[i].input;
        bool keeps_up = other->schema.time_kind == TIME_SYSTEM && !input_has_own_clock(other);
        may |= other != reader->input && !keeps_up;
    }
    return may;
}

bool input_may_keep_rows(const Input *input)
{
    WatermarkRules order = input->time.watermark;
    bool may = input->schema.is_table || input->history.rows > 0 || input->is_stored ||
               input->feed_count > 0 || input->has_had_rules || order.lateness != 0 ||
               order.slack != 0 || order.group_type.count > 0;
    for (const Reader *reader = input->readers; !may && reader != NULL; reader = reader->next) {
        may = may_lag(reader);
    }
    return may;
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
    if (input->fanout.is_deferred) {
        return;
    }
    RowQueue *backlog = &input->backlog;
    uint64_t read = input_slowest_position(input);
    uint64_t kept = input_history_start(input);
    if (input->feed_count > 0 && input->history.rows == 0) {
        kept = row_queue_count(backlog) > ROWS_KEPT_FOR_FEEDS ? backlog->end - ROWS_KEPT_FOR_FEEDS
                                                              : backlog->head;
    }
    uint64_t head = read < kept ? read : kept;
    if (head > backlog->head) {
        input->newest_gone = row_queue_time_at(backlog, head - 1);
    }
    row_queue_drop(backlog, (size_t)(head - backlog->head));
    router_trim(&input->fanout.router, backlog);
}

bool input_keeps(const Input *input, Past past, const Query *old)
{
    const RowQueue *backlog = &input->backlog;
    const Reader *reader = old == NULL ? NULL : query_find_reader(old, &input->schema);
    uint64_t taken = reader == NULL ? backlog->end : reader->position;
    uint64_t kept = input_history_start(input);
    uint64_t start = kept < taken ? kept : taken;
    bool has_had_all =
        input->history.rows > 0 || !input->has_peer_time || input->last_instant == TIME_BEFORE_ALL;
    if (has_had_all && backlog->end - start >= (uint64_t)input->row_count) {
        return true;
    }
    /* What is gone is no later than the first row that is left; or by a range, earlier than it. */
    Time now = clock_of(input);
    Time newest_gone = time_min(row_queue_time_at(backlog, start), input->last_instant);
    if (input->history.ticks > 0) {
        newest_gone = time_min(newest_gone, time_add(now, -input->history.ticks));
    }
    if (old != NULL && old->has_started && input->schema.time_kind != TIME_SYSTEM &&
        old->clock != TIME_SYSTEM) {
        now = time_min(now, old->frontier.released);
    }
    return taken - start >= (uint64_t)past.rows &&
           (past.ticks == 0 ||
            (past.ticks != TIME_NEVER && newest_gone <= time_add(now, -past.ticks)));
}

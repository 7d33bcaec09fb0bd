#include "engine/placement/feed.h"

#include <stdio.h>

/* Progress alone is told no more often, so that it costs little beside a filter's few rows. */
#define PROGRESS_INTERVAL_NS INT64_C(200000000)

weir_result *feed_create_result(Feed *feed, Query *query, const weir_handler *handler)
{
    const QueryPlan *plan = query->plan;
    RowType output = plan->blueprint.nodes[plan->blueprint.count - 1].output;
    size_t count = FEED_PREFIX_COUNT + plan->bound.visible_count - feed->has_condition;
    const char **names = arena_allocate(plan->planner.arena, count * sizeof *names);
    Type *types = arena_allocate(plan->planner.arena, count * sizeof *types);
    if (names == NULL || types == NULL) {
        return NULL;
    }
    memcpy(names, (const char *[]){"_at", "_step", "_note"}, FEED_PREFIX_COUNT * sizeof *names);
    types[FEED_AT] = type_of(TYPE_BIGINT);
    types[FEED_STEP] = type_of(TYPE_BIGINT);
    types[FEED_NOTE] = type_of(TYPE_BYTEA);
    for (size_t i = FEED_PREFIX_COUNT; i < count; i++) {
        names[i] = plan->bound.names[i - FEED_PREFIX_COUNT];
        types[i] = output.types[i - FEED_PREFIX_COUNT];
    }
    feed->query = query;
    netter_init(&feed->past, output, (SortOrder){0}, query->environment.hasher,
                query->environment.batch_rows, &query->memory);
    ResultShape shape = {WEIR_RESULT_STREAM,   names, {types, count}, count, .is_live = true,
                         .is_continuous = true};
    return result_create(query->engine, &shape, handler);
}

void feed_release(Feed *feed)
{
    for (size_t i = 0; feed->is_attached && i < feed->query->input_count; i++) {
        Input *input = feed->query->readers[i].input;
        input->feed_count -= !input->schema.is_table;
    }
    feed->is_attached = false;
    netter_release(&feed->past);
}

/* ---- Notes ---------------------------------------------------------------------------------- */

static bool send_note(Feed *feed, Time time, FeedNote note)
{
    weir_result *result = feed->query->result;
    Arena *scratch = &feed->query->engine->scratch;
    Buffer bytes;
    buffer_init(&bytes, scratch->memory);
    Transfer transfer = transfer_to(&bytes);
    transfer_feed_note(&transfer, &note);
    Vector *columns = arena_allocate(scratch, result->column_count * sizeof *columns);
    bool is_done = columns != NULL && !bytes.failed;
    for (size_t i = 0; is_done && i < result->column_count; i++) {
        Value value = i == FEED_AT     ? value_of_integer(time)
                      : i == FEED_NOTE ? value_of_string(bytes.bytes, bytes.length)
                                       : value_null();
        is_done = vector_of_constant(&columns[i], result->types[i], &value, 1, scratch);
    }
    is_done = is_done &&
              result_deliver(result, &(Batch){1, columns, result->column_count, .weights.all = 1});
    buffer_release(&bytes);
    return is_done;
}

bool feed_begin(Feed *feed)
{
    feed->has_open_changes = true; /* so the consumer hears when it has all that there is now */
    return send_note(feed, 0, (FeedNote){FEED_BEGIN, .header = feed->header});
}

int64_t feed_table_version(const Feed *feed)
{
    uint64_t version = 1;
    for (size_t i = 0; i < feed->query->input_count; i++) {
        const Reader *reader = &feed->query->readers[i];
        const Input *input = reader->input;
        if (!input->schema.is_table) {
            continue;
        }
        if (feed->is_attached &&
            (reader->position < input->backlog.end || row_queue_count(&reader->unstamped) > 0)) {
            return 0;
        }
        version += (uint64_t)input->row_count;
    }
    return (int64_t)version;
}

static int64_t ordinal_at(const Feed *feed, Time time)
{
    if (feed->counts_all) {
        return feed->ordinal;
    }
    int64_t counted = time == feed->time ? feed->ordinal : 0;
    return time == feed->after.time ? time_max(counted, feed->after.ordinal) : counted;
}

static bool send_progress(Feed *feed, Frontier frontier)
{
    feed->told = frontier;
    feed->told_ordinal = feed->ordinal;
    feed->told_ns = feed->query->engine->sequencer.now_ns;
    feed->has_open_changes = false;
    return send_note(feed, frontier.closed,
                     (FeedNote){FEED_PROGRESS, .is_open = frontier.released > frontier.closed,
                                .ordinal = ordinal_at(feed, time_add(frontier.closed, 1)),
                                .table_version = feed_table_version(feed)});
}

/* Its first instant is the consumer's too, even if none of the rows there is sent. */
static bool tell_start(Feed *feed)
{
    Time first = time_max(feed->query->first_instant, feed->after.time);
    if (feed->has_told_start) {
        return true;
    }
    feed->has_told_start = true;
    if (feed->header.is_relation) {
        feed->has_open_changes = true;
        return send_note(feed, first, (FeedNote){.kind = FEED_RESET});
    }
    bool owes_progress = feed->has_open_changes;
    bool is_told =
        feed->after.time != TIME_BEFORE_ALL || send_progress(feed, frontier_open_at(first));
    feed->has_open_changes = owes_progress;
    return is_told;
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static bool is_wanted(const Feed *feed, const Batch *rows, size_t row)
{
    const Vector *condition = &rows->columns[rows->column_count - 1];
    return !feed->has_condition || ((const int64_t *)condition->values)[row] != 0;
}

/* Gives the row's step, or 0 if it is not to be sent. */
static int64_t count_row(Feed *feed, const Batch *rows, size_t row)
{
    Time time = batch_time(rows, row);
    if (feed->header.is_relation) {
        return is_wanted(feed, rows, row) ? batch_weight(rows, row) : 0;
    }
    feed->ordinal = feed->counts_all || time == feed->time ? feed->ordinal + 1 : 1;
    feed->time = time;
    bool is_new = feed->counts_all || time > feed->after.time ||
                  (time == feed->after.time && feed->ordinal > feed->after.ordinal);
    return is_new && is_wanted(feed, rows, row) ? feed->ordinal : 0;
}

static bool send_rows(void *context, const Batch *rows)
{
    Feed *feed = context;
    weir_result *result = feed->query->result;
    Arena *scratch = &feed->query->engine->scratch;
    uint32_t *chosen = arena_allocate(scratch, rows->count * sizeof *chosen);
    int64_t *steps = arena_allocate(scratch, rows->count * sizeof *steps);
    Time *times = arena_allocate(scratch, rows->count * sizeof *times);
    Vector *columns = arena_allocate(scratch, result->column_count * sizeof *columns);
    if (chosen == NULL || steps == NULL || times == NULL || columns == NULL) {
        return false;
    }
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++) {
        chosen[count] = (uint32_t)row;
        times[count] = batch_time(rows, row);
        steps[count] = count_row(feed, rows, row);
        count += steps[count] != 0;
    }
    Batch sent;
    Value null = value_null();
    if (count == 0) {
        return true;
    }
    if (!batch_gather(&sent, rows, chosen, count, scratch) ||
        !vector_of_constant(&columns[FEED_NOTE], type_of(TYPE_BYTEA), &null, count, scratch)) {
        return false;
    }
    columns[FEED_AT] = (Vector){type_of(TYPE_BIGINT), .values = times};
    columns[FEED_STEP] = (Vector){type_of(TYPE_BIGINT), .values = steps};
    for (size_t i = FEED_PREFIX_COUNT; i < result->column_count; i++) {
        columns[i] = sent.columns[i - FEED_PREFIX_COUNT];
    }
    feed->has_open_changes |= feed->header.is_relation;
    return result_deliver(result, &(Batch){count, columns, result->column_count, .weights.all = 1});
}

static bool send_past(Feed *feed)
{
    return netter_drain(&feed->past, feed->after.time, (BatchVisitor){send_rows, feed},
                        &feed->query->engine->scratch);
}

static bool deliver_changes(Feed *feed, const Batch *changes)
{
    Arena *scratch = &feed->query->engine->scratch;
    Batch old = *changes;
    old.count = batch_count_through(changes, feed->after.time);
    old.times = (Series){.all = feed->after.time};
    if (old.count > 0 && !netter_add(&feed->past, &old, scratch)) {
        return false;
    }
    Batch fresh;
    return old.count == changes->count ||
           (send_past(feed) &&
            batch_slice(&fresh, changes, old.count, changes->count - old.count, scratch) &&
            send_rows(feed, &fresh));
}

bool feed_deliver(Feed *feed, const Batch *rows)
{
    Query *query = feed->query;
    return tell_start(feed) &&
           (feed->header.is_relation
                ? deliver_changes(feed, rows)
                : batch_visit_copies(rows, query->environment.batch_rows,
                                     (BatchVisitor){send_rows, feed}, &query->engine->scratch));
}

/* ---- Progress ------------------------------------------------------------------------------- */

static Frontier progress_of(const Feed *feed)
{
    Frontier least = frontier_closed_at(time_add(feed->after.time, -1));
    return frontier_max(query_promise(feed->query), least);
}

static bool has_progress(const Feed *feed)
{
    Frontier frontier = progress_of(feed);
    bool has_counted = feed->counts_all && feed->told_ordinal != feed->ordinal;
    return feed->header.is_timed && frontier.released != TIME_BEFORE_ALL &&
           (has_counted || !frontier_equals(frontier, feed->told));
}

void feed_note_failure(Feed *feed, const char *message)
{
    if (feed->failure_count++ == 0) {
        snprintf(feed->failure, sizeof feed->failure, "%s", message);
    }
    feed->has_open_changes = true;
}

static bool send_failures(Feed *feed)
{
    char message[sizeof feed->failure + 48];
    size_t count = feed->failure_count;
    feed->failure_count = 0;
    snprintf(message, sizeof message, count > 1 ? "%s, and %zu more" : "%s", feed->failure,
             count - 1);
    return count == 0 || send_note(feed, 0, (FeedNote){FEED_INCIDENT, .message = message});
}

bool feed_tell_progress(Feed *feed)
{
    const Query *query = feed->query;
    if (query->has_started && (!tell_start(feed) || !send_past(feed))) {
        return false;
    }
    bool is_due = query->engine->sequencer.now_ns >= feed->told_ns + PROGRESS_INTERVAL_NS;
    return query->awaits_loads || !(feed->has_open_changes || (is_due && has_progress(feed))) ||
           (send_progress(feed, progress_of(feed)) && send_failures(feed));
}

bool feed_end(Feed *feed)
{
    feed->told_ns = 0;
    return feed_tell_progress(feed) && send_note(feed, 0, (FeedNote){.kind = FEED_END});
}

bool feed_takes_open_instants(const Feed *feed)
{
    return feed->header.is_relation || feed->query->plan->root->properties.keeps_input_order;
}

int64_t feed_next_wake_ns(const Feed *feed)
{
    bool runs_on =
        feed->header.is_timed && feed->header.clock == TIME_SYSTEM && !feed->query->awaits_loads;
    return runs_on || has_progress(feed) ? feed->told_ns + PROGRESS_INTERVAL_NS : TIME_NEVER;
}

/*
 * Reading the sources, in an order that finite files always repeat: those on system time first,
 * tables before streams, and then those on event time, lowest watermark first.
 */
#include <errno.h>
#include <poll.h>

#include "engine/durable/durable.h"
#include "engine/inputs/shedder.h"
#include "engine/outputs/outlet.h"
#include "engine/queries/query.h"

enum {
    NANOSECONDS_PER_MILLISECOND = 1000000,
    LIVE_SOURCE_DELAY_MS = 10, /* for a host that does not wait on the sources' descriptors */
};

static bool is_live(const Input *input)
{
    return input_is_being_read(input) && input->source->is_live;
}

/* Whether every query that reads it has rows of it waiting for another input. */
static bool is_ahead(const Input *input)
{
    for (const Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        if (reader->position == input->backlog.end) {
            return false;
        }
    }
    return input->readers != NULL;
}

/* A live table's initial load is what it gives before it first pauses. */
static bool is_on_first_load(const Input *input)
{
    return is_live(input) && input->schema.is_table && input->schema.time_kind == TIME_SYSTEM &&
           !input->is_loaded;
}

/* Marks the queries that read the input, through any views. Stops at one that has `sought`. */
static bool mark_readers(const Input *input, uint64_t mark, uint64_t sought)
{
    for (const Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        Query *query = reader->query;
        if (query->last_walk == sought) {
            return true;
        }
        bool is_new = query->last_walk != mark;
        query->last_walk = mark;
        if (is_new && query->target != NULL && mark_readers(query->target, mark, sought)) {
            return true;
        }
    }
    return false;
}

static bool are_read_together(const Input *first, const Input *second)
{
    uint64_t mark = first->engine->walk_count + 1;
    first->engine->walk_count += 2;
    mark_readers(first, mark, UINT64_MAX);
    return mark_readers(second, mark + 1, mark);
}

static bool waits_for_a_table(const Input *input)
{
    for (const Input *other = input->engine->plain_inputs; other != NULL && !input->schema.is_table;
         other = other->next_plain) {
        if (is_on_first_load(other) && are_read_together(input, other)) {
            return true;
        }
    }
    return false;
}

static bool reaches_slow_target(const Input *input, uint64_t mark)
{
    for (const Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        Query *query = reader->query;
        bool is_new = query->last_walk != mark;
        query->last_walk = mark;
        if (outlet_congestion(query->outlet) == CONGESTION_PRESSING ||
            (is_new && query->target != NULL && reaches_slow_target(query->target, mark))) {
            return true;
        }
    }
    return false;
}

/* While it has room, a target that is down holds back only a source that nobody else is waiting
 * for. */
static bool waits_for_a_target(const Input *input)
{
    if (input->engine->remote_target_count == 0 || input->readers == NULL) {
        return false;
    }
    bool has_other_use = input->history.rows > 0 || input->schema.is_table;
    for (const Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        has_other_use |= outlet_congestion(reader->query->outlet) == CONGESTION_NONE;
    }
    return !has_other_use || reaches_slow_target(input, ++input->engine->walk_count);
}

static bool must_wait(const Input *input)
{
    return waits_for_a_table(input) || waits_for_a_target(input);
}

static bool comes_before(const Input *input, const Input *other)
{
    bool has_event_time = input->schema.time_kind != TIME_SYSTEM;
    if (has_event_time != (other->schema.time_kind != TIME_SYSTEM)) {
        return !has_event_time;
    }
    return has_event_time ? input->frontier.released < other->frontier.released
                          : input->schema.is_table && !other->schema.is_table;
}

Input *next_finite_input(const weir *engine, bool has_live_source)
{
    Input *next = NULL;
    for (Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
        bool can_be_read = input_is_being_read(input) && !is_live(input) &&
                           !(has_live_source && (is_ahead(input) || waits_for_a_table(input)));
        if (can_be_read && (next == NULL || comes_before(input, next))) {
            next = input;
        }
    }
    return next != NULL && waits_for_a_target(next) ? NULL : next;
}

static size_t count_live_sources(const weir *engine)
{
    size_t count = 0;
    for (const Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
        count += is_live(input);
    }
    return count;
}

static bool read_sources(weir *engine, bool *has_read)
{
    Input *finite = next_finite_input(engine, count_live_sources(engine) > 0);
    *has_read = finite != NULL;
    if (finite != NULL && !input_read_source(finite)) {
        return false;
    }
    bool is_loading = finite != NULL && finite->schema.time_kind == TIME_SYSTEM;
    for (Input *input = engine->plain_inputs; input != NULL && !is_loading;
         input = input->next_plain) {
        if (is_live(input) && !must_wait(input)) {
            bool was_loaded = input->is_loaded;
            if (!input_read_source(input)) {
                return false;
            }
            if (input->shedder != NULL) {
                shedder_end_step(input->shedder);
            }
            *has_read |= !input->source_is_dry || input->is_loaded != was_loaded;
        }
    }
    return true;
}

/* A query that reads only TICK keeps the engine going as a live source would. */
static bool has_endless_ticks(const weir *engine)
{
    for (const Query *query = engine->has_had_ticks ? engine->queries : NULL; query != NULL;
         query = query->next) {
        bool is_seen = query->target == NULL || query->target->readers != NULL;
        if (!query->has_ended && is_seen && query->input_count == 0 &&
            query->plan->survey.has_tick) {
            return true;
        }
    }
    return false;
}

/* A source that has shed rows may since have ended, failed, or lost its last reader. */
static bool report_shedding(weir *engine)
{
    for (Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
        if (input->shedder != NULL && !input_report_shedding(input, !input_is_being_read(input))) {
            return false;
        }
    }
    return true;
}

static int64_t milliseconds_to_timer(weir *engine)
{
    int64_t wait_ns = time_min(sequencer_time_to_tick(engine), targets_time_to_news(engine));
    for (const Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
        wait_ns = time_min(wait_ns, input_time_to_shed_report(input));
    }
    return time_add(wait_ns, NANOSECONDS_PER_MILLISECOND - 1) / NANOSECONDS_PER_MILLISECOND;
}

static bool wait_for_sources(weir *engine, int timeout_ms)
{
    struct pollfd *waits =
        arena_allocate(&engine->scratch, count_live_sources(engine) * sizeof *waits);
    if (waits == NULL) {
        return false;
    }
    nfds_t count = 0;
    for (const Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
        if (is_live(input) && !must_wait(input)) {
            waits[count++] = (struct pollfd){.fd = input->source->descriptor, .events = POLLIN};
        }
    }
    int64_t tick_ms = milliseconds_to_timer(engine);
    if (tick_ms < (timeout_ms < 0 ? INT32_MAX : timeout_ms)) {
        timeout_ms = (int)tick_ms;
    }
    bool is_sending = targets_time_to_news(engine) != TIME_NEVER;
    if ((count > 0 || has_endless_ticks(engine) || is_sending) &&
        poll(waits, count, timeout_ms) < 0 && errno != EINTR) {
        return error_set(&engine->error, SQLSTATE_IO_ERROR, "cannot wait for input: %s",
                         strerror(errno));
    }
    return true;
}

static bool has_more_to_read(const weir *engine)
{
    bool has_more = has_endless_ticks(engine);
    for (const Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
        has_more |= input_is_being_read(input);
    }
    return has_more;
}

static bool is_file_held_back(const weir *engine)
{
    bool is = false;
    for (const Input *input = engine->plain_inputs; !is && input != NULL;
         input = input->next_plain) {
        is = input_is_being_read(input) && !is_live(input) && waits_for_a_target(input);
    }
    return is && count_live_sources(engine) == 0;
}

static bool hear_targets(weir *engine)
{
    return engine->remote_target_count == 0 ||
           (outlets_flush(engine) && (engine->incidents.waiting.count == 0 ||
                                      sequencer_submit(engine, (Event){.kind = EVENT_INCIDENT})));
}

static bool poll_once(weir *engine, int timeout_ms)
{
    if (engine->health != ENGINE_WELL) {
        return engine_refuse_input(engine);
    }
    bool has_read;
    if (folder_defers_ends(engine) && !has_more_to_read(engine)) {
        return true;
    }
    if (!engine_check_interrupt(engine) || !read_sources(engine, &has_read) ||
        !report_shedding(engine) ||
        (folder_defers_ends(engine) &&
         !exhausted_inputs_let_go(engine, count_live_sources(engine) > 0))) {
        return false;
    }
    /*
     * While only finite files are read, timers wait: each record moves the system clock anyway.
     */
    bool follows_wall_clock =
        (!has_read && !is_file_held_back(engine)) || count_live_sources(engine) > 0;
    if (follows_wall_clock && sequencer_time_to_tick(engine) == 0 &&
        !sequencer_submit(engine, (Event){.kind = EVENT_TICK})) {
        return false;
    }
    if (has_read) {
        return count_live_sources(engine) == 0 || outlets_flush(engine);
    }
    if (!hear_targets(engine)) {
        return false;
    }

    /* Where a finite file is published must not depend on how fast a target is. */
    bool publishes = engine->sequencer.has_unpublished && !is_file_held_back(engine);
    return publishes ? sequencer_publish(engine) : wait_for_sources(engine, timeout_ms);
}

weir_status weir_poll(weir *engine, int timeout_ms)
{
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    bool is_done = poll_once(engine, timeout_ms);
    bool has_more = has_more_to_read(engine);
    if (is_done && !has_more && folder_defers_ends(engine)) {
        is_done = folder_conclude(engine, true) && engine_end_inputs(engine, false);
    }
    weir_status status = engine_leave(engine, is_done && (has_more || sequencer_publish(engine)));
    return status == WEIR_OK && !has_more ? WEIR_DONE : status;
}

/* A host may poll only when the delay is 0, so a source that was dry must be looked at again. */
static bool has_nothing_to_read(const Input *input)
{
    struct pollfd wait = {.fd = input->source->descriptor, .events = POLLIN};
    return input->source_is_dry && poll(&wait, 1, 0) <= 0;
}

int weir_poll_delay(weir *engine)
{
    if (engine->health != ENGINE_WELL) {
        return -1;
    }
    bool publishes = engine->sequencer.has_unpublished && !is_file_held_back(engine);
    int64_t delay_ms = publishes ? 0 : milliseconds_to_timer(engine);
    for (const Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
        if (is_live(input)) {
            bool is_idle = must_wait(input) || has_nothing_to_read(input);
            delay_ms = time_min(delay_ms, is_idle ? LIVE_SOURCE_DELAY_MS : 0);
        }
    }
    if (next_finite_input(engine, count_live_sources(engine) > 0) != NULL) {
        return 0;
    }
    return delay_ms < INT32_MAX ? (int)delay_ms : -1;
}

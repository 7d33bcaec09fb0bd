/*
 * When reviews are made, and when the readers of an input with many filters run.
 *
 * Each of those readers gets a few rows of a batch, and a step costs as much as some dozens of
 * rows. So while a source has more to give, they wait for that. It comes to the same as a larger
 * batch, since any other event has them run first. With a folder they never wait: a replay must
 * make each volatile call, and stop each query, in the entry that did so first.
 */
#include "engine/sharing/trunk.h"

enum {
    FEWEST_DEFERRED_READERS = 16,
    ROWS_FOR_EACH_READER = 256,
    MOST_DEFERRED_BYTES = 32 << 20,
};

bool input_defers_readers(Input *input)
{
    weir *engine = input->engine;
    Fanout *fanout = &input->fanout;
    size_t count = fanout->router.route_count;
    bool defers = engine->sharing.arriving == input && count >= FEWEST_DEFERRED_READERS &&
                  input->backlog.end - fanout->run_through < count * ROWS_FOR_EACH_READER;
    if (defers) {
        size_t bytes = memory_used_bytes(&input->backlog_memory);
        defers = bytes < MOST_DEFERRED_BYTES && bytes < engine->settings.memory_bytes / 16;
    }
    fanout->is_deferred = defers;
    fanout->run_through = defers ? fanout->run_through : input->backlog.end;
    engine->sharing.last_deferred = defers ? input : engine->sharing.last_deferred;
    return defers;
}

static bool run_deferred_readers(weir *engine)
{
    engine->sharing.last_deferred = NULL;
    for (Input *input = engine->plain_inputs; input != NULL; input = input->next_plain) {
        if (!input->fanout.is_deferred) {
            continue;
        }
        if (!input_run_readers(input)) {
            return false;
        }
        input_trim_backlog(input);
    }
    return trunks_tidy(engine);
}

static bool may_defer(const weir *engine, const Event *event)
{
    return event->kind == EVENT_ROWS && !event->rows->input->schema.is_table &&
           engine->folder == NULL && !engine->settings.is_strict;
}

/* Where a change on system time enters a query depends on how far that has come. */
static bool can_wait_on(const Input *deferred, const Input *arriving)
{
    return deferred == arriving || (arriving != NULL && arriving->schema.time_kind != TIME_SYSTEM &&
                                    deferred->schema.time_kind != TIME_SYSTEM);
}

bool sharing_before_event(weir *engine, const Event *event)
{
    SharingState *sharing = &engine->sharing;
    Input *arriving = may_defer(engine, event) ? event->rows->input : NULL;
    bool brings_rows = event->rows != NULL || event->kind == EVENT_HEARTBEAT;
    bool reviews = event->kind == EVENT_REVIEW ||
                   (brings_rows && engine->sequencer.event_count >= sharing->next_review);
    sharing->arriving = NULL;
    if (sharing->last_deferred != NULL &&
        (reviews || !can_wait_on(sharing->last_deferred, arriving)) &&
        !run_deferred_readers(engine)) {
        return false;
    }
    sharing->arriving = arriving;
    return !reviews || sharing_review(engine);
}

bool sharing_after_event(weir *engine)
{
    engine->sharing.arriving = NULL;
    return trunks_tidy(engine);
}

bool sharing_catch_up(weir *engine, bool reviews)
{
    const SharingState *sharing = &engine->sharing;
    reviews &= sharing->next_review != UINT64_MAX;
    if (engine->health != ENGINE_WELL || (!reviews && sharing->last_deferred == NULL)) {
        return true;
    }
    return sequencer_submit(engine, (Event){.kind = reviews ? EVENT_REVIEW : EVENT_CATCH_UP});
}

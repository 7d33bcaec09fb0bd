/* A query's taps, in its steps. */
#include "engine/sharing/trunk.h"

/* The trunk is fit for nothing after a failure, so each member that comes to it fails alike. */
static bool conclude_pull(Tap *tap, bool is_done)
{
    Trunk *trunk = tap->trunk;
    trunk->puller = NULL;
    trunk->has_failed |= !is_done;
    if (trunk->has_failed) {
        query_take_failure(tap->member, &trunk->query);
    }
    return !trunk->has_failed;
}

bool taps_start(Query *query, Time first_instant)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < query->wiring.tap_count; i++) {
        Tap *tap = query->wiring.taps[i];
        tap->trunk->puller = query;
        is_done =
            conclude_pull(tap, !tap->trunk->has_failed && trunk_start(tap->trunk, first_instant));
    }
    return is_done;
}

bool tap_pull(Tap *tap, Frontier target, bool publishes)
{
    Trunk *trunk = tap->trunk;
    trunk->puller = tap->member;
    bool is_done = conclude_pull(tap, !trunk->has_failed && trunk_pull(trunk, target, publishes));
    tap->position = trunk->is_understudy ? trunk->log.end : tap->position;
    return is_done;
}

bool taps_pull(Query *query, Frontier target, bool publishes)
{
    if (target.released == query->wiring.left_at) {
        target = frontier_open_at(target.released);
    }
    bool is_done = true;
    for (size_t i = 0; is_done && i < query->wiring.tap_count; i++) {
        Tap *tap = query->wiring.taps[i];
        is_done = tap_pull(tap, target, publishes) &&
                  (tap->understudy == NULL || tap_pull(tap->understudy, target, publishes));
    }
    return is_done;
}

Time query_next_wake(const Query *query)
{
    Time wake = graph_next_wake(&query->graph);
    for (size_t i = 0; i < query->wiring.tap_count; i++) {
        const Tap *tap = query->wiring.taps[i];
        const RowQueue *log = &tap->trunk->log;
        wake = time_min(wake, query_next_wake(&tap->trunk->query));
        wake = time_min(wake, row_queue_time_at(log, tap->position));
        if (tap->ticks > 0) {
            wake = time_min(wake, time_add(row_queue_time_at(log, tap->expiry), tap->ticks));
        }
    }
    return wake;
}

Time query_last_instant(const Query *query, Time now)
{
    Time last = graph_last_instant(&query->graph, now);
    for (size_t i = 0; i < query->wiring.tap_count; i++) {
        const Trunk *trunk = query->wiring.taps[i]->trunk;
        last = time_max(last, trunk->last_window_end);
        last = time_max(last, query_last_instant(&trunk->query, trunk->query.frontier.closed));
    }
    return last;
}

/* The log is divided by how much of it each tap needs, and the rest evenly. */
static size_t share_of(const Tap *tap)
{
    const Trunk *trunk = tap->trunk;
    size_t rest = trunk_used_bytes(trunk, trunk->log.end) + taps_used_bytes(&trunk->query, true);
    double needed = (double)(trunk->log.end - tap_oldest_position(tap));
    double share = needed < (double)trunk->needed_rows ? needed / (double)trunk->needed_rows
                                                       : (double)(needed > 0);
    return rest / trunk->tap_count +
           (size_t)(share * (double)memory_used_bytes(&trunk->log_memory));
}

size_t taps_used_bytes(const Query *query, bool are_divided)
{
    size_t bytes = 0;
    for (size_t i = 0; i < query->wiring.tap_count; i++) {
        const Tap *tap = query->wiring.taps[i];
        bytes += are_divided ? share_of(tap)
                             : trunk_used_bytes(tap->trunk, tap_oldest_position(tap)) +
                                   taps_used_bytes(&tap->trunk->query, false);
        bytes += tap->understudy == NULL ? 0 : share_of(tap->understudy);
    }
    return bytes;
}

uint64_t taps_version(const Query *query)
{
    uint64_t version = query->wiring.version;
    for (size_t i = 0; i < query->wiring.tap_count; i++) {
        const Tap *tap = query->wiring.taps[i];
        version = digest_add(version, tap->kind == TAP_INDEX ? tap->trunk->index->version : 0);
    }
    return version;
}

static Cursor cursor_of(const Tap *tap)
{
    return (Cursor){.queue = &tap->trunk->log, .position = tap->position};
}

bool tap_peek(Tap *tap, Time through, size_t max_rows, TapRation *ration)
{
    *ration = (TapRation){0};
    return tap->kind == TAP_WINDOW ? window_peek(tap, through, max_rows, ration)
                                   : route_peek(&tap->route, cursor_of(tap), through, max_rows,
                                                &ration->ration, &tap->member->engine->scratch);
}

void tap_take(Tap *tap, TapRation *ration, Time time)
{
    Batch *batch = &ration->ration.strand.batch;
    batch->count = batch_count_through(batch, time);
    if (tap->kind == TAP_WINDOW) {
        window_take(tap, ration, time);
    } else {
        tap->position = ration_end(&ration->ration, cursor_of(tap), batch->count, time);
    }
}

/* A window whose buffer is a trunk's log: it reads each row twice, to add it and to take it back.
 */
#include "engine/sharing/trunk.h"

static bool turn_into_removals(Batch *rows, int64_t ticks, Arena *scratch)
{
    Time *times = arena_allocate(scratch, rows->count * sizeof *times);
    int64_t *weights = arena_allocate(scratch, rows->count * sizeof *weights);
    if (times == NULL || weights == NULL) {
        return false;
    }
    for (size_t row = 0; row < rows->count; row++) {
        times[row] = time_add(batch_time(rows, row), ticks);
        weights[row] = -batch_weight(rows, row);
    }
    rows->times.each = times;
    rows->weights.each = weights;
    return true;
}

/* A row's removal is later than the row, so the weave never has the one without the other. */
static bool peek_by_time(Tap *tap, Time through, size_t max_rows, TapRation *ration)
{
    RowQueue *log = &tap->trunk->log;
    Arena *scratch = &tap->member->engine->scratch;
    Strand *strand = &ration->ration.strand;
    Weave *weave = &ration->weave;
    Strand due;
    Strand fresh;
    if (!row_queue_peek(log, tap->expiry, time_add(through, -tap->ticks), max_rows, &due,
                        scratch) ||
        !row_queue_peek(log, tap->position, through, max_rows, &fresh, scratch)) {
        return false;
    }
    if (due.batch.count + fresh.batch.count == 0) {
        return true;
    }
    if (!turn_into_removals(&due.batch, tap->ticks, scratch) ||
        !weave_by_time(weave, &due, &fresh, 2 * max_rows, scratch)) {
        return false;
    }
    strand->continues =
        due.continues || fresh.continues || weave->count < due.batch.count + fresh.batch.count;
    return weave_to_batch(weave, &strand->batch, scratch);
}

/* A window by count, on its way through a stretch of the log at each of its cursors. */
typedef struct Walk {
    int64_t rows;
    Tally tally;
    const Weave *stretches;
    size_t due;
    size_t fresh;
} Walk;

/* More copies than the window holds would only push each other out. */
static int64_t count_copies(const Walk *walk, const Batch *stretch, size_t row)
{
    return time_min(batch_weight(stretch, row), walk->rows);
}

static bool is_full(const Walk *walk)
{
    return walk->tally.held == walk->rows;
}

static bool can_go_on(const Walk *walk)
{
    return walk->fresh < walk->stretches->second.count &&
           (!is_full(walk) || walk->due < walk->stretches->first.count);
}

/* One change: the oldest row leaves a window that is full, or else the next one enters. */
static void walk_on(Walk *walk)
{
    bool removes = is_full(walk);
    int64_t *copies = removes ? &walk->tally.spent : &walk->tally.taken;
    size_t *row = removes ? &walk->due : &walk->fresh;
    walk->tally.held += removes ? -1 : 1;
    if (++*copies ==
        count_copies(walk, removes ? &walk->stretches->first : &walk->stretches->second, *row)) {
        *copies = 0;
        ++*row;
    }
}

static bool peek_by_count(Tap *tap, Time through, size_t max_rows, TapRation *ration)
{
    RowQueue *log = &tap->trunk->log;
    Arena *scratch = &tap->member->engine->scratch;
    Strand due;
    Strand fresh;
    if (!row_queue_peek(log, tap->expiry, TIME_NEVER, max_rows, &due, scratch) ||
        !row_queue_peek(log, tap->position, through, max_rows, &fresh, scratch)) {
        return false;
    }
    if (fresh.batch.count == 0) {
        return true;
    }
    uint32_t *rows = arena_allocate(scratch, 2 * max_rows * sizeof *rows);
    Time *times = arena_allocate(scratch, 2 * max_rows * sizeof *times);
    int64_t *weights = arena_allocate(scratch, 2 * max_rows * sizeof *weights);
    if (rows == NULL || times == NULL || weights == NULL) {
        return false;
    }
    Weave *weave = &ration->weave;
    *weave = (Weave){due.batch, fresh.batch, 0, rows};
    Walk walk = {tap->rows, tap->tally, .stretches = weave};
    for (; weave->count < 2 * max_rows && can_go_on(&walk); weave->count++) {
        rows[weave->count] = (uint32_t)(is_full(&walk) ? walk.due : due.batch.count + walk.fresh);
        times[weave->count] = batch_time(&fresh.batch, walk.fresh);
        weights[weave->count] = is_full(&walk) ? -1 : 1;
        walk_on(&walk);
    }
    Strand *strand = &ration->ration.strand;
    strand->continues = fresh.continues || walk.fresh < fresh.batch.count;
    if (!weave_to_batch(weave, &strand->batch, scratch)) {
        return false;
    }
    strand->batch.times.each = times;
    strand->batch.weights.each = weights;
    return true;
}

bool window_peek(Tap *tap, Time through, size_t max_rows, TapRation *ration)
{
    return tap->rows > 0 ? peek_by_count(tap, through, max_rows, ration)
                         : peek_by_time(tap, through, max_rows, ration);
}

void window_take(Tap *tap, const TapRation *ration, Time time)
{
    if (tap->rows == 0) {
        tap->expiry += batch_count_through(&ration->weave.first, time);
        tap->position += batch_count_through(&ration->weave.second, time);
        return;
    }
    Walk walk = {tap->rows, tap->tally, .stretches = &ration->weave};
    for (size_t i = 0; i < ration->ration.strand.batch.count; i++) {
        walk_on(&walk);
    }
    tap->tally = walk.tally;
    tap->expiry += walk.due;
    tap->position += walk.fresh;
}

/* An empty window, which begins at the oldest copy, fills with the same rows. */
static bool visit_by_count(const Tap *tap, BatchVisitor visitor)
{
    Arena *scratch = &tap->member->engine->scratch;
    ArenaMark mark = arena_mark(scratch);
    Tap empty = *tap;
    empty.position = tap->expiry;
    empty.tally = (Tally){.taken = tap->tally.spent};
    while (empty.tally.held < tap->tally.held) {
        TapRation ration = {0};
        Batch *rows = &ration.ration.strand.batch;
        if (!peek_by_count(&empty, TIME_NEVER, tap->member->environment.batch_rows, &ration)) {
            return false;
        }
        rows->count = (size_t)time_min((int64_t)rows->count, tap->tally.held - empty.tally.held);
        if (!visitor.visit(visitor.context, rows)) {
            return false;
        }
        window_take(&empty, &ration, TIME_NEVER);
        arena_rewind(scratch, mark);
    }
    return true;
}

bool window_visit(const Tap *tap, BatchVisitor visitor)
{
    if (tap->rows > 0) {
        return visit_by_count(tap, visitor);
    }
    Arena *scratch = &tap->member->engine->scratch;
    ArenaMark mark = arena_mark(scratch);
    for (uint64_t position = tap->expiry; position < tap->position;) {
        Strand strand;
        if (!row_queue_peek(&tap->trunk->log, position, TIME_NEVER, tap->position - position,
                            &strand, scratch) ||
            !visitor.visit(visitor.context, &strand.batch)) {
            return false;
        }
        position += strand.batch.count;
        arena_rewind(scratch, mark);
    }
    return true;
}

/*
 * Top: of each key's rows in their order, those at a range of offsets. It serves LIMIT and OFFSET,
 * DISTINCT ON, and a bound on row_number or rank.
 *
 * A change shifts the rows after it, so what is emitted is the changed row, if it is in the range,
 * and the rows that cross either end; or, where rows are numbered, all the rows after it.
 *
 * State: all the rows; or, if none can leave, only those up to the end of the range.
 */
#include "operators/sorted_state.h"

typedef struct Top {
    Operator base;
    const TopSpec *spec;
    SortedState state;
} Top;

/* Copies of one row that come or go. Other rows are named by their offsets without these. */
typedef struct Shift {
    SortedPartition *partition;
    int64_t offset;
    int64_t copies;
    int64_t sign;
    Time time;
} Shift;

static bool top_init(Operator *self)
{
    Top *top = (Top *)self;
    top->spec = self->node->spec;
    SortedLayout layout = {top->spec->sorted, self->node->ports[0],
                           .partition_bytes = sizeof(SortedPartition),
                           .has_mark = top->spec->numbers_rows};
    return sorted_state_init(&top->state, self, layout);
}

static void top_release(Operator *self)
{
    sorted_state_release(&((Top *)self)->state);
}

static int64_t end_of_range(Top *top, const SortedPartition *partition)
{
    const TopSpec *spec = top->spec;
    if (!spec->has_ties || spec->end == spec->start || spec->end > partition->rows.weight) {
        return spec->end;
    }
    const void *last = sorted_rows_at(&partition->rows, spec->end - 1).row;
    Probe peers = probe_of_row(last, spec->sorted.peer_count);
    return sorted_rows_end_of(&partition->rows, &top->state.order, &peers);
}

static int64_t without_copies(const Shift *shift, int64_t offset)
{
    return offset <= shift->offset ? offset : time_max(shift->offset, offset - shift->copies);
}

/* The tree has the copies if they came. */
static bool emit_others(Top *top, const Shift *shift, int64_t start, int64_t end, int64_t weight)
{
    RowChange like = {.time = shift->time, .weight = weight};
    int64_t gap = shift->sign > 0 ? shift->copies : 0;
    return sorted_state_emit_range(&top->state, shift->partition, start,
                                   time_min(end, shift->offset), like) &&
           sorted_state_emit_range(&top->state, shift->partition,
                                   time_add(time_max(start, shift->offset), gap),
                                   time_add(end, gap), like);
}

/* The ends are those of the range without the copies, and with them. */
static bool emit_shift(Top *top, const Shift *shift, void *row, int64_t end_without,
                       int64_t end_with)
{
    int64_t start = top->spec->start;
    int64_t new_start = without_copies(shift, start);
    int64_t new_end = without_copies(shift, end_with);
    int64_t shown =
        time_min(end_with, shift->offset + shift->copies) - time_max(start, shift->offset);
    return emit_others(top, shift, time_max(start, new_end), end_without, -shift->sign) &&
           emit_others(top, shift, new_start, time_min(start, new_end), shift->sign) &&
           emit_others(top, shift, time_max(new_start, end_without), new_end, shift->sign) &&
           (shown <= 0 ||
            sorted_state_emit(&top->state,
                              (RowChange){row, shift->time, .weight = shift->sign * shown}));
}

/* Emits each copy from `offset` to the end of the range, with its number. */
static bool emit_numbered(Top *top, const SortedPartition *partition, int64_t offset, Time time,
                          int64_t weight)
{
    int64_t end = time_min(top->spec->end, partition->rows.weight);
    SortedCursor cursor = sorted_rows_at(&partition->rows, offset);
    for (; offset < end; offset++) {
        if (offset == cursor.offset + cursor.weight) {
            sorted_cursor_next(&cursor);
        }
        RowChange change = {cursor.row, time, weight, value_of_integer(offset + 1)};
        if (!sorted_state_emit(&top->state, change)) {
            return false;
        }
    }
    return true;
}

static bool apply_numbered(Top *top, SortedPartition *partition, const Batch *batch, size_t index)
{
    const RowOrder *order = &top->state.order;
    Probe probe = probe_of_columns(batch->columns, index, order->order.count);
    int64_t offset = sorted_rows_start_of(&partition->rows, order, &probe);
    Time time = batch_time(batch, index);
    return emit_numbered(top, partition, offset, time, -1) &&
           sorted_state_apply_at(&top->state, partition, batch, index, offset) != NULL &&
           emit_numbered(top, partition, offset, time, 1);
}

static bool apply_shift(Top *top, SortedPartition *partition, const Batch *batch, size_t index)
{
    int64_t weight = batch_weight(batch, index);
    Shift shift = {partition, 0, weight < 0 ? -weight : weight, weight < 0 ? -1 : 1,
                   batch_time(batch, index)};
    int64_t end_before = end_of_range(top, partition);
    void *row = sorted_state_apply(&top->state, partition, batch, index, &shift.offset);
    if (row == NULL) {
        return false;
    }
    int64_t end = end_of_range(top, partition);
    return emit_shift(top, &shift, row, weight < 0 ? end : end_before,
                      weight < 0 ? end_before : end);
}

/* The usual row comes after the last one that is shown, and so changes nothing in the output. */
static bool is_out_of_reach(Top *top, const SortedPartition *partition, const Batch *batch,
                            size_t index)
{
    const TopSpec *spec = top->spec;
    if (partition->rows.weight < spec->end || spec->end == 0) {
        return spec->end == 0;
    }
    size_t key_count = spec->has_ties ? spec->sorted.peer_count : spec->sorted.order.count;
    Probe probe = probe_of_columns(batch->columns, index, key_count);
    const void *last = sorted_rows_at(&partition->rows, spec->end - 1).row;
    return probe_compare(&top->state.order, &probe, last) > 0;
}

static bool apply_change(Top *top, SortedPartition *partition, const Batch *batch, size_t index)
{
    const TopSpec *spec = top->spec;
    if (is_out_of_reach(top, partition, batch, index)) {
        int64_t offset;
        return spec->only_grows ||
               sorted_state_apply(&top->state, partition, batch, index, &offset) != NULL;
    }
    if (!(spec->numbers_rows ? apply_numbered : apply_shift)(top, partition, batch, index)) {
        return false;
    }
    int64_t end = spec->only_grows ? end_of_range(top, partition) : INT64_MAX;
    while (partition->rows.weight > end) {
        int64_t last = partition->rows.weight - 1;
        if (!sorted_state_remove(&top->state, partition, last, last + 1 - end)) {
            return false;
        }
    }
    return true;
}

static bool top_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Top *top = (Top *)self;
    void **partitions = sorted_state_find(&top->state, batch);
    if (partitions == NULL || !sorted_state_begin(&top->state)) {
        return false;
    }
    for (size_t i = 0; i < batch->count; i++) {
        if (!apply_change(top, partitions[i], batch, i)) {
            return false;
        }
    }
    row_table_sweep(&top->state.partitions, partitions, batch->count, sorted_partition_is_empty);
    return sorted_state_finish(&top->state);
}

static bool top_advance(Operator *self, Step step)
{
    sorted_state_drop_dead(&((Top *)self)->state, step.frontier.released, NULL);
    return true;
}

static bool top_announce(Operator *self, Time time)
{
    Top *top = (Top *)self;
    bool is_done = sorted_state_begin(&top->state);
    for (size_t i = 0; is_done && i < top->state.partitions.count; i++) {
        const SortedPartition *partition = top->state.partitions.rows[i];
        is_done = top->spec->numbers_rows
                      ? emit_numbered(top, partition, 0, time, 1)
                      : sorted_state_emit_range(&top->state, partition, top->spec->start,
                                                end_of_range(top, partition),
                                                (RowChange){.time = time, .weight = 1});
    }
    return is_done && sorted_state_finish(&top->state);
}

static bool top_save(Operator *self, Snapshot *snapshot)
{
    return sorted_state_save(&((Top *)self)->state, snapshot, 0);
}

static bool top_load(Operator *self, int part, const Batch *batch)
{
    (void)part;
    return sorted_state_load(&((Top *)self)->state, batch);
}

static size_t top_count_state(const Operator *self)
{
    return ((const Top *)self)->state.rows.count;
}

const OperatorClass TOP_OPERATOR = {
    .size = sizeof(Top),
    .init = top_init,
    .release = top_release,
    .push = top_push,
    .advance = top_advance,
    .count_state = top_count_state,
    .announce = top_announce,
    .save = top_save,
    .load = top_load,
};

#include "dataflow/reorder.h"

typedef struct Straggler {
    int64_t weight;
} Straggler;

bool reorder_init(Reorder *reorder, RowType type, size_t batch_rows, Memory *memory)
{
    *reorder = (Reorder){.memory = memory, .batch_rows = batch_rows, .highest = TIME_BEFORE_ALL};
    row_queue_init(&reorder->in_order, type, memory);
    row_queue_init(&reorder->due, type, memory);
    return row_store_init(&reorder->stragglers, type, sizeof(Straggler), memory);
}

void reorder_release(Reorder *reorder)
{
    row_queue_release(&reorder->in_order);
    row_queue_release(&reorder->due);
    row_store_release(&reorder->stragglers);
    time_heap_release(&reorder->straggler_times);
}

static bool has_due_straggler(const Reorder *reorder, Time watermark)
{
    return reorder->straggler_times.count > 0 &&
           time_heap_first_time(&reorder->straggler_times) <= watermark;
}

static bool push_due(void *context, const Batch *batch)
{
    Reorder *reorder = context;
    return row_queue_push(&reorder->due, batch);
}

static bool unpack_due_stragglers(Reorder *reorder, Time watermark, Arena *arena)
{
    if (row_queue_count(&reorder->due) > 0 || !has_due_straggler(reorder, watermark)) {
        return true;
    }
    ChangeList list;
    if (!change_list_allocate(&list, reorder->batch_rows, arena)) {
        return false;
    }
    while (!change_list_is_full(&list) && has_due_straggler(reorder, watermark)) {
        TimedItem first = time_heap_pop(&reorder->straggler_times);
        change_list_add(&list, first.item, first.time, ((Straggler *)first.item)->weight);
    }
    size_t count = list.count;
    if (!change_list_flush(&list, &reorder->stragglers, (BatchVisitor){push_due, reorder}, arena)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        row_store_remove(&reorder->stragglers, list.rows[i]);
    }
    return true;
}

/* A straggler came after every row of its time that was in order, so those go first. */
static bool weave_next(Reorder *reorder, Time watermark, Weave *weave, Arena *arena)
{
    RowQueue *in_order = &reorder->in_order;
    RowQueue *due = &reorder->due;
    Strand first;
    Strand second;
    if (!unpack_due_stragglers(reorder, watermark, arena) ||
        !row_queue_peek(in_order, in_order->head, watermark, reorder->batch_rows, &first, arena) ||
        !row_queue_peek(due, due->head, watermark, reorder->batch_rows, &second, arena)) {
        return false;
    }
    second.continues |= has_due_straggler(reorder, watermark);
    return weave_by_time(weave, &first, &second, reorder->batch_rows, arena);
}

bool reorder_drain(Reorder *reorder, Time watermark, BatchVisitor visitor, Arena *arena)
{
    ArenaMark mark = arena_mark(arena);
    for (;;) {
        Weave weave;
        Batch batch;
        if (!weave_next(reorder, watermark, &weave, arena)) {
            return false;
        }
        if (weave.count == 0) {
            arena_rewind(arena, mark);
            return true;
        }
        if (!weave_to_batch(&weave, &batch, arena) || !visitor.visit(visitor.context, &batch)) {
            return false;
        }
        row_queue_drop(&reorder->in_order, weave.first.count);
        row_queue_drop(&reorder->due, weave.second.count);
        arena_rewind(arena, mark);
    }
}

static bool hold_straggler(Reorder *reorder, const Batch *batch, size_t row)
{
    Straggler *straggler = row_store_add(&reorder->stragglers, batch->columns, row);
    if (straggler == NULL) {
        return false;
    }
    straggler->weight = batch_weight(batch, row);
    return time_heap_push(&reorder->straggler_times, batch_time(batch, row), straggler,
                          reorder->memory);
}

static bool set_stragglers_aside(Reorder *reorder, const Batch *batch, Batch *rest, Arena *arena)
{
    *rest = *batch;
    if (batch->count > 0 && batch_time(batch, 0) >= reorder->highest &&
        series_never_falls(batch->times, batch->count)) {
        reorder->highest = batch_last_time(batch);
        return true;
    }
    uint32_t *rows = arena_allocate(arena, batch->count * sizeof *rows);
    if (rows == NULL) {
        return false;
    }
    size_t count = 0;
    Time highest = reorder->highest;
    for (size_t row = 0; row < batch->count; row++) {
        if (batch_time(batch, row) >= highest) {
            highest = batch_time(batch, row);
            rows[count++] = (uint32_t)row;
        } else if (!hold_straggler(reorder, batch, row)) {
            return false;
        }
    }
    reorder->highest = highest;
    return count == batch->count || batch_gather(rest, batch, rows, count, arena);
}

bool reorder_admit(Reorder *reorder, const Batch *batch, Time watermark, BatchVisitor visitor,
                   Arena *arena)
{
    Batch in_order;
    if (!set_stragglers_aside(reorder, batch, &in_order, arena)) {
        return false;
    }
    if (!reorder_holds_rows(reorder) && batch_count_through(&in_order, watermark) == batch->count) {
        return batch_visit_pieces(&in_order, reorder->batch_rows, visitor, arena);
    }
    row_queue_lend(&reorder->in_order, &in_order);
    bool is_drained = reorder_drain(reorder, watermark, visitor, arena);
    return row_queue_end_loan(&reorder->in_order, arena) && is_drained;
}

static bool push_sorted(void *context, const Batch *batch)
{
    return row_queue_push(context, batch);
}

bool reorder_sort(Reorder *reorder, Arena *arena)
{
    if (reorder->straggler_times.count == 0) {
        return true;
    }
    RowQueue sorted;
    row_queue_init(&sorted, reorder->in_order.type, reorder->memory);
    bool is_done =
        reorder_drain(reorder, TIME_NEVER - 1, (BatchVisitor){push_sorted, &sorted}, arena);
    row_queue_release(&reorder->in_order);
    reorder->in_order = sorted;
    return is_done;
}

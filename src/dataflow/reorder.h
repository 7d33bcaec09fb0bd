/*
 * Holds rows until the watermark reaches them, and releases them in time order, ties in the order
 * of arrival.
 *
 * Rows that come in order, as most do, wait in a queue, and are not even copied if they can leave
 * at once. Only a straggler, which is earlier than one before it, is packed and put in a heap.
 */
#ifndef WEIR_DATAFLOW_REORDER_H
#define WEIR_DATAFLOW_REORDER_H

#include "state/row_queue.h"
#include "state/row_store.h"
#include "state/time_heap.h"

typedef struct Reorder {
    Memory *memory;
    size_t batch_rows;
    RowQueue in_order;
    Time highest;
    RowStore stragglers;
    TimeHeap straggler_times;
    RowQueue due; /* stragglers on their way out, unpacked; empty between calls */
} Reorder;

bool reorder_init(Reorder *reorder, RowType type, size_t batch_rows, Memory *memory);
void reorder_release(Reorder *reorder);

/* Takes a batch whose times are in any order, then visits the rows through `watermark`. */
bool reorder_admit(Reorder *reorder, const Batch *batch, Time watermark, BatchVisitor visitor,
                   Arena *arena);

static inline bool reorder_holds_rows(const Reorder *reorder)
{
    return row_queue_count(&reorder->in_order) > 0 || reorder->straggler_times.count > 0;
}

bool reorder_drain(Reorder *reorder, Time watermark, BatchVisitor visitor, Arena *arena);

/* Puts the stragglers in their places, so that `in_order` has all the rows. */
bool reorder_sort(Reorder *reorder, Arena *arena);

#endif

/*
 * Rows in time order, first in, first out.
 *
 *            head                                         end
 *              v                                           v
 *   | ........ chunk | chunk | chunk | rows on loan, if any |
 *
 * A row's position is the number of rows that were pushed before it, so several readers can each
 * keep a cursor. A batch on loan is read in place, and is copied only if it outstays the loan.
 */
#ifndef WEIR_STATE_ROW_QUEUE_H
#define WEIR_STATE_ROW_QUEUE_H

#include "data/weave.h"
#include "state/row_buffer.h"

typedef struct QueueChunk QueueChunk;

typedef struct RowQueue {
    RowType type;
    Memory *memory;
    uint64_t head;
    uint64_t end;
    QueueChunk **chunks;
    size_t chunk_count;
    size_t chunk_capacity;
    QueueChunk *spare;
    const Batch *loan;
} RowQueue;

/* Allocates nothing. The types must outlive the queue. */
void row_queue_init(RowQueue *queue, RowType type, Memory *memory);
void row_queue_release(RowQueue *queue);

static inline size_t row_queue_count(const RowQueue *queue)
{
    return (size_t)(queue->end - queue->head);
}

bool row_queue_push(RowQueue *queue, const Batch *batch);

/* Pushes without copying. Nothing else is pushed until the loan ends. */
void row_queue_lend(RowQueue *queue, const Batch *batch);
bool row_queue_end_loan(RowQueue *queue, Arena *arena);

/* The time of the row at `position`, or TIME_NEVER at the end. */
Time row_queue_time_at(const RowQueue *queue, uint64_t position);

/* The position of the first row whose time is `time` or later, or else the end. */
uint64_t row_queue_find(const RowQueue *queue, Time time);

/*
 * Up to `max_rows` of the rows from `position` on whose times are at or before `through`. The
 * strand continues if there are more of those. Valid until the queue is changed.
 */
bool row_queue_peek(RowQueue *queue, uint64_t position, Time through, size_t max_rows,
                    Strand *strand, Arena *arena);

/* Forgets the first `count` rows. */
void row_queue_drop(RowQueue *queue, size_t count);

/* Visits the rows through `time`, and forgets them. */
bool row_queue_drain(RowQueue *queue, Time time, size_t piece_rows, BatchVisitor visitor,
                     Arena *arena);

/* Visits all the rows, and leaves them there. */
bool row_queue_visit(RowQueue *queue, BatchVisitor visitor, Arena *arena);
bool row_queue_visit_from(RowQueue *queue, uint64_t position, size_t piece_rows,
                          BatchVisitor visitor, Arena *arena);

#endif

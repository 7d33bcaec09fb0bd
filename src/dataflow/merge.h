/* The two ports of an operator, queued so that their rows can be taken in time order. */
#ifndef WEIR_DATAFLOW_MERGE_H
#define WEIR_DATAFLOW_MERGE_H

#include "dataflow/operator.h"
#include "state/row_queue.h"

typedef struct Merge {
    RowQueue ports[2];
    size_t first_port; /* whose rows go first within an instant, and are `first` in a weave */
} Merge;

static inline size_t merge_count(const Merge *merge)
{
    return row_queue_count(&merge->ports[0]) + row_queue_count(&merge->ports[1]);
}

void merge_init(Merge *merge, Operator *owner);
void merge_release(Merge *merge);

typedef bool Consumer(Operator *owner, const Weave *weave);

/* Passes the rows through `time` to `consume`, a batch's worth at a time, and forgets them. */
bool merge_drain(Merge *merge, Time time, Operator *owner, Consumer *consume);

/*
 * For a batch that comes while the owner has a `last_port_step`, and would be drained through
 * `time` at the end of that step. What can go at once is not copied.
 */
bool merge_pass(Merge *merge, size_t port, const Batch *batch, Time time, Operator *owner,
                Consumer *consume);

/* For an owner that leaves rows there between steps. Each port is the part of its number. */
bool merge_save(Merge *merge, Snapshot *snapshot, ColumnList key, Arena *arena);
Time merge_next_time(const Merge *merge);

#endif

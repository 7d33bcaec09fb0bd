/*
 * Rows in order within partitions: what the top, threshold, timer and over operators keep.
 *
 * A row that leaves is freed only once the output that may hold it has gone.
 */
#ifndef WEIR_OPERATORS_SORTED_STATE_H
#define WEIR_OPERATORS_SORTED_STATE_H

#include "operators/operators.h"
#include "state/row_table.h"
#include "state/sorted_rows.h"

/* The first member of an operator's own payload for a partition. */
typedef struct SortedPartition {
    TableRow row;
    SortedRows rows;
} SortedPartition;

typedef struct SortedLayout {
    SortedSpec spec;
    RowType row_type;
    size_t partition_bytes;
    size_t row_payload_bytes;
    size_t first_output; /* the columns before it are not emitted */
    bool has_mark;       /* a column that is not stored follows the others in the output */
} SortedLayout;

typedef struct SortedState {
    Operator *owner;
    SortedLayout layout;
    Type *key_types;
    RowTable partitions;
    RowStore rows;
    RowOrder order;
    size_t survivors;
    void **departed;
    size_t departed_count;
    size_t departed_capacity;

    /* Within a call. */
    ChangeList output;
    Vector marks;
} SortedState;

bool sorted_state_init(SortedState *state, Operator *owner, SortedLayout layout);
void sorted_state_release(SortedState *state);

/* Each row's partition, made if it is new. The keys are at their positions in the batch. */
void **sorted_state_find(SortedState *state, const Batch *batch);

/*
 * Adds a row's weight to that of its equal in the partition. Returns the packed row, and the
 * offset of its first copy.
 */
void *sorted_state_apply(SortedState *state, SortedPartition *partition, const Batch *batch,
                         size_t index, int64_t *offset);

/* The same, where that offset is known. */
void *sorted_state_apply_at(SortedState *state, SortedPartition *partition, const Batch *batch,
                            size_t index, int64_t offset);

/* Takes up to `copies` of the row at `offset` away. */
bool sorted_state_remove(SortedState *state, SortedPartition *partition, int64_t offset,
                         int64_t copies);

bool sorted_state_retire(SortedState *state, void *row);
void sorted_state_free_retired(SortedState *state);

/* A call that emits lies between these two. */
bool sorted_state_begin(SortedState *state);
bool sorted_state_finish(SortedState *state);

bool sorted_state_emit(SortedState *state, RowChange change);

/* Emits the copies from `start` up to `end`, each with the time, weight and mark of `like`. */
bool sorted_state_emit_range(SortedState *state, const SortedPartition *partition, int64_t start,
                             int64_t end, RowChange like);

bool sorted_partition_is_empty(const void *partition);

/* Frees the partitions that its retention has left behind. `forget`, if any, is shown each first.
 */
void sorted_state_drop_dead(SortedState *state, Time now,
                            void (*forget)(Operator *owner, SortedPartition *partition));

/* Saves the rows in their order. */
bool sorted_state_save(SortedState *state, Snapshot *snapshot, int part);
bool sorted_state_load(SortedState *state, const Batch *batch);

#endif

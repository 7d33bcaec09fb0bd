/*
 * Saved state: rows, divided into key groups by a hash that never changes.
 *
 * An operator only turns its state into batches and back. The encoding, the division and the
 * merging of groups on load are all here, and say nothing of how an operator lays out its memory.
 * Each key group's section stands alone (see data/encoding.h for integers and values):
 *
 *   section := version, run...
 *   run     := RUN, node, part, column count, type..., row...
 *   row     := ROW, ordinal, time, weight, value...
 */
#ifndef WEIR_DATAFLOW_SNAPSHOT_H
#define WEIR_DATAFLOW_SNAPSHOT_H

#include "base/buffer.h"
#include "base/error.h"
#include "data/batch.h"
#include "state/row_store.h"

enum {
    KEY_GROUP_COUNT = 128,
    SNAPSHOT_VERSION = 1,
    SNAPSHOT_TAG_RUN = 1,
    SNAPSHOT_TAG_ROW = 2,
};

/* Without `positions`, the first `count` columns. */
typedef struct ColumnList {
    const size_t *positions;
    size_t count;
} ColumnList;

/* Where a list that has `positions` has that one, or else its count. */
static inline size_t column_list_find(ColumnList list, size_t position)
{
    size_t index = 0;
    while (index < list.count && list.positions[index] != position) {
        index++;
    }
    return index;
}

/* A row's key group is its hash modulo KEY_GROUP_COUNT. */
uint64_t *key_group_hashes(const Batch *batch, ColumnList key, Arena *arena);

/* That of a key which is one integer. */
size_t key_group_of_integer(int64_t key);

typedef struct SnapshotReader {
    bool (*read)(void *context, size_t node, int part, const Batch *batch);
    void *context;
} SnapshotReader;

typedef struct Snapshot {
    Buffer sections[KEY_GROUP_COUNT];    /* empty for a group that has no state */
    uint64_t open_runs[KEY_GROUP_COUNT]; /* the node and the part that each section ends in */
    Arena *scratch;
    size_t node;           /* whose state is being written */
    int64_t row_count;     /* of that node, so that a change to another leaves its bytes alone */
    SnapshotReader bypass; /* if it is set, rows go to it as they are written, and no further */
} Snapshot;

void snapshot_init(Snapshot *snapshot, Memory *memory, Arena *scratch);
void snapshot_release(Snapshot *snapshot);

/* Each row goes to the group of its `key`. The times need not be in order. */
bool snapshot_write(Snapshot *snapshot, int part, ColumnList key, const Batch *batch);

/* One packed row, which is the key, and then the bytes of `states` as a BYTEA. */
bool snapshot_write_packed(Snapshot *snapshot, int part, const RowStore *store, void *row,
                           const Buffer *states, Time time, int64_t weight);

/* One row in two halves: its key, packed in one store, and its values, in another. */
bool snapshot_write_keyed(Snapshot *snapshot, int part, const RowStore *keys, void *key,
                          const RowStore *values, RowChange row);

typedef struct SnapshotPart {
    Snapshot *snapshot;
    int part;
    ColumnList key;
} SnapshotPart;

/* `snapshot_write` as a visitor. */
BatchVisitor snapshot_part_writer(SnapshotPart *part);

/* snapshot_read.c. Gives the rows back by node, then part, then time, then in the order they were
 * written. */
bool snapshot_read(const Buffer *sections, size_t count, SnapshotReader reader, Arena *scratch,
                   Error *error);

#endif

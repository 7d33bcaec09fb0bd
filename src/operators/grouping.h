/*
 * Groups and their accumulators: what the aggregate, closing aggregate and slice operators share.
 *
 *   | Group | each aggregate's state | the keys |      one packed row for each group
 */
#ifndef WEIR_OPERATORS_GROUPING_H
#define WEIR_OPERATORS_GROUPING_H

#include "operators/distinct.h"

typedef struct Group {
    TableRow row;
    int64_t row_count;
    uint32_t visit; /* for the operator's own use within a call; 0 between calls */
} Group;

typedef struct GroupedAggregate {
    Accumulator accumulator;
    size_t state_offset;
} GroupedAggregate;

typedef struct Grouping {
    Operator *owner;
    const GroupingSpec *spec;
    RowTable groups;
    GroupedAggregate *aggregates;
    Distincts distincts;
    Heap heap;
    Buffer buffer;
} Grouping;

/* Rows on their way into their groups. See Accumulation for the slots. */
typedef struct GroupedRows {
    size_t count;
    const Batch *batch; /* NULL if the groups are only to be read */
    Series times;
    const Vector *keys;
    void **groups;
    const uint32_t *before;
    const uint32_t *after;
} GroupedRows;

bool grouping_init(Grouping *grouping, Operator *owner, const GroupingSpec *spec);

/* The same where the keys are not the first columns of the owner's output. */
bool grouping_init_with_keys(Grouping *grouping, Operator *owner, const GroupingSpec *spec,
                             const Type *key_types);
void grouping_release(Grouping *grouping);

/* Drops all groups. None may have a DISTINCT aggregate. */
void grouping_clear(Grouping *grouping);

/* Finds each row's group, making those that are new. Leaves the slots for the caller to choose. */
bool grouping_find(Grouping *grouping, const Batch *batch, GroupedRows *rows);

/*
 * Gives each aggregate a vector in `results` with `slot_count` slots. They are valid until the
 * next call. Does not count the rows.
 */
bool grouping_accumulate(Grouping *grouping, const GroupedRows *rows, size_t slot_count,
                         Vector *results);

/* Takes the rows into their groups, and reads no result. Does not count the rows either. */
bool grouping_absorb(Grouping *grouping, const Batch *batch);

/* Forgets one group, but not the pairs that a DISTINCT aggregate has for it. */
void grouping_drop(Grouping *grouping, void *group);

/* The keys and the results of the groups as they stand, or NULL. */
Vector *grouping_read(Grouping *grouping, void **groups, size_t count, Time time);

/* Emits the groups as they stand, as insertions at `time`. */
bool grouping_emit(Grouping *grouping, void **groups, size_t count, Time time);
bool grouping_emit_all(Grouping *grouping, Time time);

/* Forgets the groups whose key or result at `column`, an integer, is less than `cutoff`. */
bool grouping_drop_below(Grouping *grouping, size_t column, int64_t cutoff);

/* Every saved row has `time`. */
bool grouping_save(Grouping *grouping, Snapshot *snapshot, Time time);
bool grouping_load(Grouping *grouping, int part, const Batch *batch);
size_t grouping_saved_key_column(const Node *node, int part, size_t nth);

#endif

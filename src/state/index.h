/*
 * For each key, a bag of rows.
 *
 *   keys:  key -> first entry <-> entry <-> last entry          oldest first
 *
 * A batch of changes passes through three phases: it is staged, which does all the hashing and
 * packing at once; its changes are applied one by one, in time order, while readers walk the
 * chains; and it is swept. No entry is freed before the sweep, so readers may hold on to them.
 */
#ifndef WEIR_STATE_INDEX_H
#define WEIR_STATE_INDEX_H

#include "state/row_table.h"
#include "state/sorted_rows.h"

/* Which rows can leave a relation. The more that is known, the less has to be kept. */
typedef enum Expiry {
    EXPIRY_NEVER,
    EXPIRY_OLDEST_FIRST, /* and each with the whole weight that it came with */
    EXPIRY_ANY,
} Expiry;

typedef struct IndexEntry {
    CountedRow counted;
    struct IndexEntry *next;
    struct IndexEntry *previous; /* only under EXPIRY_ANY; the payload ends before it otherwise */
    int64_t tally;               /* likewise, only with `has_tallies`; it is the owner's */
} IndexEntry;

typedef struct IndexKey {
    TableRow row;
    IndexEntry *first;
    IndexEntry *last;
    SortedRows sorted; /* its entries, each of weight 1; only with an order */
} IndexKey;

/* Tallies, an order and `index_drop_below` all need EXPIRY_ANY. */
typedef struct IndexShape {
    RowType row_type; /* the keys, then the values */
    size_t key_count;
    Expiry expiry;
    bool has_tallies;
    SortOrder order;    /* none, or one that tells all the rows of a key apart */
    bool is_difference; /* from another index, so a count can be negative */
} IndexShape;

typedef struct Index {
    IndexShape shape;
    Hasher hasher;
    RowTable keys;
    RowTable entries; /* under EXPIRY_ANY, whole rows by all their columns; else only its store,
                         with only the values */
    RowOrder order;
} Index;

typedef struct StagedChanges {
    size_t count;
    const uint64_t *hashes; /* of the keys, and good for any index with the same hasher */
    void **keys;
    void **entries;
} StagedChanges;

bool index_init(Index *index, IndexShape shape, Hasher hasher, Memory *memory);
void index_release(Index *index);

bool index_stage(Index *index, const Batch *batch, StagedChanges *staged, Arena *arena);

/* Applies one staged change, and returns the entry that holds its row. NULL without memory. */
IndexEntry *index_apply(Index *index, StagedChanges *staged, size_t row, int64_t weight);
void index_sweep(Index *index, StagedChanges *staged);

/* All three phases, with no reader. A row's time becomes its tally. */
bool index_absorb(Index *index, const Batch *batch, Arena *arena);

/* Forgets the rows in which an integer column is NULL or less than `cutoff`. */
void index_drop_below(Index *index, size_t column, int64_t cutoff);

/* Unpacks `column_count` values of entries, from the row's column `first` on. */
bool index_gather(const Index *index, void *const *entries, size_t count, size_t first,
                  size_t column_count, Vector *columns, Arena *arena);

/* Visits all the rows, keys first, as `index_absorb` rebuilds the index from them. */
bool index_visit(const Index *index, BatchVisitor visitor, Arena *arena);

#endif

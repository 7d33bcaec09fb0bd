/*
 * Rank: the last n rows of each key of a stream, as they stood when the key's count of rows was
 * last a multiple of the slide; and of those, with a lifetime, the ones that are still alive.
 *
 *   partition -> oldest -> ... -> first hidden -> ... -> newest
 *                \____ shown ___/ \__ wait for the slide __/
 *
 * State: for each key its count, at most n rows that are shown and n that wait. With a lifetime,
 * all rows are also linked in the order of their arrival, which is the order in which they die.
 */
#include <assert.h>

#include "operators/operators.h"
#include "state/row_table.h"

enum {
    PART_PARTITIONS,
    PART_ROWS,
};

typedef struct Partition Partition;

typedef struct RankedRow {
    struct RankedRow *next; /* of its partition; or, once it has left, of those to be freed */
    int64_t ordinal;        /* within its partition, from 1 */

    /* Only with a lifetime; the payload ends here otherwise. */
    Time death;
    Partition *partition;
    struct RankedRow *older;
    struct RankedRow *newer;
} RankedRow;

struct Partition {
    TableRow row;
    int64_t count;
    RankedRow *oldest;
    RankedRow *first_hidden;
    RankedRow *newest;
};

typedef struct Rank {
    Operator base;
    const RankSpec *spec;
    RowTable partitions;
    RowStore rows;
    RankedRow *oldest;
    RankedRow *newest;
    size_t survivors;

    /* Within a call: the output so far, and the rows that have left but may be in it. */
    ChangeList output;
    RankedRow *departed;
} Rank;

static bool rank_init(Operator *self)
{
    Rank *rank = (Rank *)self;
    const RankSpec *spec = self->node->spec;
    rank->spec = spec;
    RowType keys = {self->node->ports[0].types, spec->key_count};
    size_t payload = spec->lifetime_ticks > 0 ? sizeof(RankedRow) : offsetof(RankedRow, death);
    return row_table_init(&rank->partitions, keys, keys.count, sizeof(Partition), &self->memory) &&
           row_store_init(&rank->rows, self->node->output, payload, &self->memory);
}

static void rank_release(Operator *self)
{
    Rank *rank = (Rank *)self;
    row_table_release(&rank->partitions);
    row_store_release(&rank->rows);
}

static bool begin_output(Rank *rank)
{
    return change_list_allocate(&rank->output, rank->base.environment->batch_rows,
                                operator_scratch(&rank->base));
}

static bool flush_output(Rank *rank)
{
    if (!change_list_flush(&rank->output, &rank->rows, operator_emitter(&rank->base),
                           operator_scratch(&rank->base))) {
        return false;
    }
    while (rank->departed != NULL) {
        RankedRow *row = rank->departed;
        rank->departed = row->next;
        row_store_remove(&rank->rows, row);
    }
    return true;
}

static bool emit_change(Rank *rank, RankedRow *row, Time time, int64_t weight)
{
    change_list_add(&rank->output, row, time, weight);
    return !change_list_is_full(&rank->output) || flush_output(rank);
}

static RankedRow *append_row(Rank *rank, Partition *partition, const Batch *batch, size_t index,
                             Time death)
{
    RankedRow *row = row_store_add(&rank->rows, batch->columns + rank->spec->key_count, index);
    if (row == NULL) {
        return NULL;
    }
    *(partition->oldest == NULL ? &partition->oldest : &partition->newest->next) = row;
    partition->newest = row;
    if (rank->spec->lifetime_ticks > 0) {
        row->death = death;
        row->partition = partition;
        row->older = rank->newest;
        *(rank->newest == NULL ? &rank->oldest : &rank->newest->newer) = row;
        rank->newest = row;
    }
    return row;
}

static bool remove_oldest(Rank *rank, Partition *partition, Time time)
{
    RankedRow *row = partition->oldest;
    assert(row != NULL);
    bool is_shown = row != partition->first_hidden;
    partition->oldest = row->next;
    partition->first_hidden = is_shown ? partition->first_hidden : row->next;
    if (rank->spec->lifetime_ticks > 0) {
        *(row->older == NULL ? &rank->oldest : &row->older->newer) = row->newer;
        *(row->newer == NULL ? &rank->newest : &row->newer->older) = row->older;
    }
    row->next = rank->departed;
    rank->departed = row;
    return !is_shown || emit_change(rank, row, time, -1);
}

/* Without rows, a partition is still needed if it is partway to its next slide. */
static bool expire_through(Rank *rank, Time time)
{
    while (rank->oldest != NULL && rank->oldest->death <= time) {
        Partition *partition = rank->oldest->partition;
        if (!remove_oldest(rank, partition, rank->oldest->death)) {
            return false;
        }
        if (partition->oldest == NULL && partition->count % rank->spec->slide == 0) {
            row_table_remove(&rank->partitions, partition);
        }
    }
    return true;
}

static bool slide(Rank *rank, Partition *partition, Time time)
{
    int64_t last_to_leave = partition->count - rank->spec->rows;
    while (partition->oldest != NULL && partition->oldest->ordinal <= last_to_leave) {
        if (!remove_oldest(rank, partition, time)) {
            return false;
        }
    }
    for (RankedRow *row = partition->first_hidden; row != NULL; row = row->next) {
        if (!emit_change(rank, row, time, 1)) {
            return false;
        }
    }
    partition->first_hidden = NULL;
    return true;
}

static bool admit_row(Rank *rank, Partition *partition, const Batch *batch, size_t index)
{
    const RankSpec *spec = rank->spec;
    Time time = batch_time(batch, index);
    partition->count++;
    int64_t rows_until_slide =
        spec->slide == 1 ? 0 : time_round_up(partition->count, spec->slide) - partition->count;

    bool will_be_shown = rows_until_slide < spec->rows;
    if (will_be_shown) {
        RankedRow *row =
            append_row(rank, partition, batch, index, time_add(time, spec->lifetime_ticks));
        if (row == NULL) {
            return false;
        }
        row->ordinal = partition->count;
        partition->first_hidden = partition->first_hidden == NULL ? row : partition->first_hidden;
    }
    return rows_until_slide > 0 || slide(rank, partition, time);
}

/* Counts off whole slides of the copies of a row that its later copies would push out anyway. */
static int64_t skip_copies(const RankSpec *spec, Partition *partition, int64_t copies)
{
    int64_t surplus = time_add(time_add(copies, -spec->rows), -spec->slide);
    int64_t skipped = surplus > 0 ? surplus - surplus % spec->slide : 0;
    partition->count += skipped;
    return copies - skipped;
}

/* Expiry frees partitions as the batch goes, so they are looked up one at a time. */
static bool rank_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Rank *rank = (Rank *)self;
    if (rank->spec->is_fed_removals) {
        return operator_emit(self, batch);
    }
    const uint64_t *hashes = hash_rows(self->environment->hasher, batch->columns,
                                       rank->spec->key_count, batch->count, operator_scratch(self));
    if (hashes == NULL || !begin_output(rank)) {
        return false;
    }
    row_table_prefetch_slots(&rank->partitions, hashes, batch->count);
    for (size_t index = 0; index < batch->count; index++) {
        row_table_prefetch_row(&rank->partitions, hashes, index, batch->count);
        if (!expire_through(rank, batch_time(batch, index))) {
            return false;
        }
        Partition *partition =
            row_table_intern_one(&rank->partitions, batch->columns, hashes[index], index);
        if (partition == NULL) {
            return false;
        }
        for (int64_t copies = skip_copies(rank->spec, partition, batch_weight(batch, index));
             copies > 0; copies--) {
            if (!admit_row(rank, partition, batch, index)) {
                return false;
            }
        }
    }
    return flush_output(rank);
}

static Time rank_next_wake(const Operator *self)
{
    const Rank *rank = (const Rank *)self;
    return rank->oldest == NULL ? TIME_NEVER : rank->oldest->death;
}

/* Each key has one interval event. The timer above has let it go already, and needs no removal. */
static void drop_dead(Rank *rank, Time now)
{
    Retention retention = rank->spec->retention;
    if (!retention_is_due(retention, rank->partitions.count, rank->survivors)) {
        return;
    }
    for (size_t i = rank->partitions.count; i-- > 0;) {
        Partition *partition = rank->partitions.rows[i];
        Value end = row_store_get(&rank->rows, partition->newest, retention.column);
        if (end.is_null || end.as.integer >= retention_cutoff(retention, now)) {
            continue;
        }
        row_store_remove(&rank->rows, partition->newest);
        row_table_remove(&rank->partitions, partition);
    }
    rank->survivors = rank->partitions.count;
}

static bool rank_advance(Operator *self, Step step)
{
    Rank *rank = (Rank *)self;
    Time now = step.frontier.released;
    drop_dead(rank, now);
    return begin_output(rank) && expire_through(rank, now) && flush_output(rank);
}

static bool rank_announce(Operator *self, Time time)
{
    Rank *rank = (Rank *)self;
    bool is_done = begin_output(rank);
    for (size_t i = 0; is_done && i < rank->partitions.count; i++) {
        const Partition *partition = rank->partitions.rows[i];
        for (RankedRow *row = partition->oldest; is_done && row != partition->first_hidden;
             row = row->next) {
            is_done = emit_change(rank, row, time, 1);
        }
    }
    return is_done && flush_output(rank);
}

/* A partition is saved with its count for a weight; a row with its death and its ordinal. */
static bool save_partition(Rank *rank, Partition *partition, Snapshot *snapshot)
{
    const RowStore *keys = &rank->partitions.store;
    bool is_done = snapshot_write_keyed(snapshot, PART_PARTITIONS, keys, partition, &(RowStore){0},
                                        (RowChange){.weight = partition->count});
    for (RankedRow *row = partition->oldest; is_done && row != NULL; row = row->next) {
        RowChange saved = {row, rank->spec->lifetime_ticks > 0 ? row->death : 0,
                           .weight = row->ordinal};
        is_done = snapshot_write_keyed(snapshot, PART_ROWS, keys, partition, &rank->rows, saved);
    }
    return is_done;
}

static bool rank_save(Operator *self, Snapshot *snapshot)
{
    Rank *rank = (Rank *)self;
    for (size_t i = 0; i < rank->partitions.count; i++) {
        if (!save_partition(rank, rank->partitions.rows[i], snapshot)) {
            return false;
        }
    }
    return true;
}

static bool load_row(Rank *rank, Partition *partition, const Batch *batch, size_t index)
{
    RankedRow *row = append_row(rank, partition, batch, index, batch_time(batch, index));
    if (row == NULL) {
        return false;
    }
    row->ordinal = batch_weight(batch, index);
    int64_t last_shown = partition->count - partition->count % rank->spec->slide;
    if (row->ordinal > last_shown && partition->first_hidden == NULL) {
        partition->first_hidden = row;
    }
    return true;
}

static bool rank_load(Operator *self, int part, const Batch *batch)
{
    Rank *rank = (Rank *)self;
    void **partitions = row_table_intern_batch(&rank->partitions, batch, self->environment->hasher,
                                               operator_scratch(self));
    for (size_t index = 0; partitions != NULL && index < batch->count; index++) {
        Partition *partition = partitions[index];
        if (part == PART_PARTITIONS) {
            partition->count = batch_weight(batch, index);
        } else if (!load_row(rank, partition, batch, index)) {
            return false;
        }
    }
    return partitions != NULL;
}

static size_t rank_count_state(const Operator *self)
{
    return ((const Rank *)self)->rows.count;
}

const OperatorClass RANK_OPERATOR = {
    .size = sizeof(Rank),
    .init = rank_init,
    .release = rank_release,
    .push = rank_push,
    .advance = rank_advance,
    .next_wake = rank_next_wake,
    .count_state = rank_count_state,
    .announce = rank_announce,
    .save = rank_save,
    .load = rank_load,
};

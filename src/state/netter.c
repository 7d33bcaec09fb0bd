#include "state/netter.h"

#include "base/hash.h"
#include "base/vectorised.h"

enum {
    SMALLEST_NETTING_IN_PLACE = 8192,
    LONGEST_SKIMMED_INSTANT = 32,
};

/* The netting of one batch, which has a time for each row. */
typedef struct Netting {
    Batch batch;
    int64_t *weights; /* the batch's own: a row's weight moves to the first of its equals */
    const uint64_t *hashes;
    uint32_t *slots; /* a row's number plus one; that of an earlier instant counts as empty */
    size_t slot_mask;
    uint32_t *selected;
    size_t selected_count;
    uint32_t *spare;
} Netting;

void netter_init(Netter *netter, RowType type, SortOrder order, Hasher hasher, size_t piece_rows,
                 Memory *memory)
{
    *netter = (Netter){.hasher = hasher, .order = order, .piece_rows = piece_rows};
    row_buffer_init(&netter->rows, type, memory);
    row_buffer_init(&netter->spare, type, memory);
}

void netter_release(Netter *netter)
{
    row_buffer_release(&netter->rows);
    row_buffer_release(&netter->spare);
}

Time netter_first_time(const Netter *netter)
{
    return netter->rows.count == 0 ? TIME_NEVER : netter->rows.times[0];
}

void netter_fold_into(Netter *netter, Time time)
{
    for (size_t row = 0; row < netter->rows.count && netter->rows.times[row] < time; row++) {
        netter->rows.times[row] = time;
    }
}

static bool rows_are_identical(const Batch *batch, size_t left, size_t right)
{
    for (size_t i = 0; i < batch->column_count; i++) {
        if (!vector_is_identical(&batch->columns[i], left, &batch->columns[i], right)) {
            return false;
        }
    }
    return true;
}

/* One pass over all instants, with no branch where one ends: they are often a row or two long. */
static void sum_equal_rows(Netting *netting)
{
    const Time *times = netting->batch.times.each;
    const uint64_t *hashes = netting->hashes;
    uint32_t *slots = netting->slots;
    size_t mask = netting->slot_mask;
    size_t instant_start = 0;

    for (size_t row = 0; row < netting->batch.count; row++) {
        instant_start = times[row] != times[instant_start] ? row : instant_start;
        size_t at = hashes[row] & mask;
        while (slots[at] > instant_start) {
            size_t other = slots[at] - 1;
            if (hashes[other] == hashes[row] && rows_are_identical(&netting->batch, other, row)) {
                break;
            }
            at = (at + 1) & mask;
        }
        if (slots[at] > instant_start) {
            netting->weights[slots[at] - 1] += netting->weights[row];
            netting->weights[row] = 0;
        } else {
            slots[at] = (uint32_t)row + 1;
        }
    }
}

/* Selects the rows of the instant at `start` that have a weight, and returns where it ends. */
static size_t select_instant(Netting *netting, size_t start, SortOrder order)
{
    const Time *times = netting->batch.times.each;
    uint32_t *removals = netting->selected + netting->selected_count;
    uint32_t *insertions = netting->spare;
    size_t removal_count = 0;
    size_t insertion_count = 0;

    size_t row = start;
    for (; row < netting->batch.count && times[row] == times[start]; row++) {
        removals[removal_count] = (uint32_t)row;
        insertions[insertion_count] = (uint32_t)row;
        removal_count += netting->weights[row] < 0;
        insertion_count += netting->weights[row] > 0;
    }
    uint32_t *placed = removals + removal_count;
    for (size_t i = 0; i < insertion_count; i++) {
        placed[i] = insertions[i];
    }
    if (order.count > 0 && removal_count > 1) {
        sort_rows(removals, netting->spare, removal_count, netting->batch.columns, order);
    }
    if (order.count > 0 && insertion_count > 1) {
        sort_rows(placed, netting->spare, insertion_count, netting->batch.columns, order);
    }
    netting->selected_count += removal_count + insertion_count;
    return row;
}

/* Whether some instant has more than so many rows. */
VECTORISED static bool has_instant_beyond(const Batch *batch, size_t row_count)
{
    const Time *times = batch->times.each;
    size_t repeats = 0;
    for (size_t row = row_count; row < batch->count; row++) {
        repeats += times[row] == times[row - row_count];
    }
    return repeats > 0;
}

/* Of a 16-byte value it takes the first word: a string's length and first bytes. */
VECTORISED static void skim_column(const Vector *column, size_t count, uint64_t *restrict hashes)
{
    const uint64_t *words = column->values;
    if (type_width(column->type) == 8) {
        for (size_t row = 0; row < count; row++) {
            hashes[row] = (hashes[row] << 23 | hashes[row] >> 41) + words[row];
        }
        return;
    }
    for (size_t row = 0; row < count; row++) {
        hashes[row] = (hashes[row] << 23 | hashes[row] >> 41) + words[2 * row];
    }
}

/* Within a short instant few rows can collide, so a poor hash that reads no long string will do. */
static const uint64_t *hash_for_netting(Hasher hasher, const Batch *batch, Arena *arena)
{
    if (hasher.is_constant || has_instant_beyond(batch, LONGEST_SKIMMED_INSTANT)) {
        return hash_rows(hasher, batch->columns, batch->column_count, batch->count, arena);
    }
    uint64_t *hashes = arena_allocate_zeroed(arena, batch->count, sizeof *hashes);
    for (size_t i = 0; hashes != NULL && i < batch->column_count; i++) {
        skim_column(&batch->columns[i], batch->count, hashes);
    }
    for (size_t row = 0; hashes != NULL && row < batch->count; row++) {
        hashes[row] = hash_word(hasher.seed, hashes[row]);
    }
    return hashes;
}

static bool select_net_rows(const Netter *netter, Netting *netting, SortOrder order, Arena *arena)
{
    size_t count = netting->batch.count;
    size_t slot_count = 4;
    while (slot_count < count * 2) {
        slot_count *= 2;
    }
    netting->slot_mask = slot_count - 1;
    netting->slots = arena_allocate_zeroed(arena, slot_count, sizeof *netting->slots);
    netting->hashes = hash_for_netting(netter->hasher, &netting->batch, arena);
    netting->selected = arena_allocate(arena, count * sizeof *netting->selected);
    netting->spare = arena_allocate(arena, count * sizeof *netting->spare);
    if (netting->slots == NULL || netting->hashes == NULL || netting->selected == NULL ||
        netting->spare == NULL) {
        return false;
    }
    sum_equal_rows(netting);
    for (size_t start = 0; start < count;) {
        start = select_instant(netting, start, order);
    }
    return true;
}

static bool visit_net_rows(const Netter *netter, Netting *netting, SortOrder order,
                           BatchVisitor visitor, Arena *arena)
{
    ArenaMark mark = arena_mark(arena);
    const Batch *batch = &netting->batch;
    if (!select_net_rows(netter, netting, order, arena)) {
        return false;
    }
    bool is_done = batch->count <= netter->piece_rows &&
                           rows_are_all(netting->selected, netting->selected_count, batch->count)
                       ? visitor.visit(visitor.context, batch)
                       : batch_visit_rows(batch, netting->selected, netting->selected_count,
                                          netter->piece_rows, visitor, arena);
    arena_rewind(arena, mark);
    return is_done;
}

static bool net_rows(Netter *netter, size_t count, SortOrder order, BatchVisitor visitor,
                     Arena *arena)
{
    netter->rows.has_weights = true;
    Netting netting = {.batch = row_buffer_view(&netter->rows, 0), .weights = netter->rows.weights};
    netting.batch.count = count;
    return visit_net_rows(netter, &netting, order, visitor, arena);
}

bool netter_pass(const Netter *netter, const Batch *batch, BatchVisitor visitor, Arena *arena)
{
    Netting netting = {.batch = *batch};
    netting.batch.times.each = series_expand(batch->times, batch->count, arena);
    netting.weights = arena_allocate(arena, batch->count * sizeof *netting.weights);
    if (netting.batch.times.each == NULL || netting.weights == NULL) {
        return false;
    }
    if (!has_instant_beyond(&netting.batch, 1)) {
        return visitor.visit(visitor.context, batch);
    }
    series_copy(netting.weights, batch->weights, batch->count);
    netting.batch.weights.each = netting.weights;
    return visit_net_rows(netter, &netting, netter->order, visitor, arena);
}

static bool append_to_spare(void *context, const Batch *batch)
{
    Netter *netter = context;
    return row_buffer_append(&netter->spare, batch);
}

static void swap_in_spare(Netter *netter)
{
    RowBuffer emptied = netter->rows;
    netter->rows = netter->spare;
    netter->spare = emptied;
    row_buffer_clear(&netter->spare);
    netter->netted_count = netter->rows.count;
}

bool netter_add(Netter *netter, const Batch *batch, Arena *arena)
{
    size_t count = netter->rows.count;
    if (count >= SMALLEST_NETTING_IN_PLACE && count >= 2 * netter->netted_count) {
        BatchVisitor keep = {append_to_spare, netter};
        if (!net_rows(netter, count, (SortOrder){0}, keep, arena)) {
            return false;
        }
        swap_in_spare(netter);
    }
    return row_buffer_append(&netter->rows, batch);
}

static size_t count_through(Netter *netter, Time time)
{
    Batch held = {.count = netter->rows.count, .times.each = netter->rows.times};
    return batch_count_through(&held, time);
}

bool netter_read(Netter *netter, Time time, BatchVisitor visitor, Arena *arena)
{
    size_t count = count_through(netter, time);
    return count == 0 || net_rows(netter, count, netter->order, visitor, arena);
}

bool netter_drain(Netter *netter, Time time, BatchVisitor visitor, Arena *arena)
{
    size_t count = count_through(netter, time);
    if (count == 0) {
        return true;
    }
    if (!net_rows(netter, count, netter->order, visitor, arena)) {
        return false;
    }
    if (count == netter->rows.count) {
        row_buffer_clear(&netter->rows);
        netter->netted_count = 0;
        return true;
    }
    Batch rest = row_buffer_view(&netter->rows, count);
    if (!row_buffer_append(&netter->spare, &rest)) {
        return false;
    }
    swap_in_spare(netter);
    return true;
}

#include "engine/watch/tail.h"

#include "base/hash.h"

static const uint64_t HASH_SEED = UINT64_C(0x9E3779B97F4A7C15);

void tail_init(Tail *tail, RowType type, size_t most_rows, Memory *memory)
{
    *tail = (Tail){.most_rows = most_rows > 2 ? most_rows : 2, .first_number = 1, .stride = 1};
    row_buffer_init(&tail->kept, type, memory);
    row_buffer_init(&tail->latest, type, memory);
}

void tail_release(Tail *tail)
{
    row_buffer_release(&tail->kept);
    row_buffer_release(&tail->latest);
}

/* One copy of each, whatever its weight. */
static bool append_rows(RowBuffer *buffer, const Batch *batch, const uint32_t *rows, size_t count,
                        Arena *arena)
{
    Batch picked;
    if (count == 0 || !batch_gather(&picked, batch, rows, count, arena)) {
        return count == 0;
    }
    picked.weights = (Series){.all = 1};
    return row_buffer_append(buffer, &picked);
}

/* Of the two halves of a stretch, the one whose row it keeps; in stretches of half the stride. */
static size_t chosen_half(size_t stretch, int64_t stride)
{
    uint64_t hash = hash_word(hash_word(HASH_SEED, (uint64_t)stride), stretch);
    return 2 * stretch + (stretch > 0 && hash >> 63 != 0);
}

static int64_t number_kept_of(const Tail *tail, size_t stretch)
{
    for (int64_t stride = tail->stride; stride > 1; stride /= 2) {
        stretch = chosen_half(stretch, stride);
    }
    return tail->first_number + (int64_t)stretch;
}

static bool double_stride(Tail *tail, Arena *arena)
{
    Batch all = row_buffer_view(&tail->kept, 0);
    uint32_t *rows = arena_allocate(arena, all.count * sizeof *rows);
    size_t count = 0;
    for (size_t row; rows != NULL && (row = chosen_half(count, 2 * tail->stride)) < all.count;) {
        rows[count++] = (uint32_t)row;
    }
    RowBuffer half;
    row_buffer_init(&half, tail->kept.type, tail->kept.strings.memory);
    if (rows == NULL || !append_rows(&half, &all, rows, count, arena)) {
        row_buffer_release(&half);
        return false;
    }
    row_buffer_release(&tail->kept);
    tail->kept = half;
    tail->stride *= 2;
    return true;
}

/* The most rows that it would show, with the latest, if the stream had come so far. */
static int64_t count_shown(const Tail *tail, int64_t row_count)
{
    int64_t span = row_count - tail->first_number;
    return span / tail->stride + 1 + (tail->stride > 1);
}

bool tail_add(Tail *tail, const Batch *rows, Arena *arena)
{
    int64_t end = tail->row_count;
    for (size_t row = 0; row < rows->count; row++) {
        end += batch_weight(rows, row);
    }
    while (count_shown(tail, end) > (int64_t)tail->most_rows) {
        if (!double_stride(tail, arena)) {
            return false;
        }
    }
    uint32_t *picked = arena_allocate(arena, tail->most_rows * sizeof *picked);
    if (picked == NULL) {
        return false;
    }
    size_t count = 0;
    int64_t next = number_kept_of(tail, tail->kept.count);
    bool keeps_last = false;
    for (uint32_t row = 0; row < rows->count; row++) {
        tail->row_count += batch_weight(rows, row);
        while (next <= tail->row_count) {
            keeps_last = next == end;
            picked[count++] = row;
            next = number_kept_of(tail, tail->kept.count + count);
        }
    }
    uint32_t last = (uint32_t)rows->count - 1;
    row_buffer_clear(&tail->latest);
    return append_rows(&tail->kept, rows, picked, count, arena) &&
           append_rows(&tail->latest, rows, &last, !keeps_last, arena);
}

bool tail_drain(Tail *tail, BatchVisitor visitor, int64_t *numbers)
{
    Batch kept = row_buffer_view(&tail->kept, 0);
    Batch latest = row_buffer_view(&tail->latest, 0);
    for (size_t i = 0; i < kept.count + latest.count; i++) {
        numbers[i] = i < kept.count ? number_kept_of(tail, i) : tail->row_count;
    }
    bool is_done = visitor.visit(visitor.context, &kept) && visitor.visit(visitor.context, &latest);
    row_buffer_clear(&tail->kept);
    row_buffer_clear(&tail->latest);
    tail->first_number = tail->row_count + 1;
    tail->stride = 1;
    return is_done;
}

#include "engine/watch/tail.h"

void tail_init(Tail *tail, RowType type, size_t most_rows, Memory *memory)
{
    *tail = (Tail){.most_rows = most_rows > 2 ? most_rows : 2, .first_place = 1, .stride = 1};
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

static bool drop_every_other(Tail *tail, Arena *arena)
{
    Batch all = row_buffer_view(&tail->kept, 0);
    size_t count = (all.count + 1) / 2;
    uint32_t *rows = arena_allocate(arena, count * sizeof *rows);
    for (size_t i = 0; rows != NULL && i < count; i++) {
        rows[i] = (uint32_t)(2 * i);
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

/* How many rows it would show, with the latest, if the stream had come so far. */
static int64_t count_shown(const Tail *tail, int64_t row_count)
{
    int64_t span = row_count - tail->first_place;
    return span / tail->stride + 1 + (span % tail->stride != 0);
}

bool tail_add(Tail *tail, const Batch *rows, Arena *arena)
{
    int64_t end = tail->row_count;
    for (size_t row = 0; row < rows->count; row++) {
        end += batch_weight(rows, row);
    }
    while (count_shown(tail, end) > (int64_t)tail->most_rows) {
        if (!drop_every_other(tail, arena)) {
            return false;
        }
    }
    uint32_t *picked = arena_allocate(arena, tail->most_rows * sizeof *picked);
    if (picked == NULL) {
        return false;
    }
    size_t count = 0;
    int64_t next = tail->first_place + (int64_t)tail->kept.count * tail->stride;
    for (uint32_t row = 0; row < rows->count; row++) {
        tail->row_count += batch_weight(rows, row);
        for (; next <= tail->row_count; next += tail->stride) {
            picked[count++] = row;
        }
    }
    uint32_t last = (uint32_t)rows->count - 1;
    row_buffer_clear(&tail->latest);
    return append_rows(&tail->kept, rows, picked, count, arena) &&
           append_rows(&tail->latest, rows, &last, next - tail->stride != end, arena);
}

bool tail_drain(Tail *tail, BatchVisitor visitor)
{
    Batch kept = row_buffer_view(&tail->kept, 0);
    Batch latest = row_buffer_view(&tail->latest, 0);
    bool is_done = visitor.visit(visitor.context, &kept) && visitor.visit(visitor.context, &latest);
    row_buffer_clear(&tail->kept);
    row_buffer_clear(&tail->latest);
    tail->first_place = tail->row_count + 1;
    tail->stride = 1;
    return is_done;
}

#include "data/weave.h"

#include "base/vectorised.h"

#define FROM_SECOND (UINT32_C(1) << 31)

/* Appends what is left of one strand, once the other has ended for good. */
VECTORISED static size_t take_rest(uint32_t *rows, size_t room, size_t next, size_t end,
                                   uint32_t flag)
{
    size_t count = end - next < room ? end - next : room;
    for (size_t i = 0; i < count; i++) {
        rows[i] = (uint32_t)(next + i) | flag;
    }
    return count;
}

/* Merges until either strand ends. Returns how many of the rows are the first strand's. */
static size_t interleave(const Time *first, size_t first_end, const Time *second, size_t second_end,
                         uint32_t *rows, size_t *count)
{
    size_t limit = *count;
    size_t i = 0;
    size_t j = 0;
    while (i < first_end && j < second_end && i + j < limit) {
        bool takes_second = second[j] < first[i];
        rows[i + j] = takes_second ? (uint32_t)j | FROM_SECOND : (uint32_t)i;
        i += !takes_second;
        j += takes_second;
    }
    *count = i + j;
    return i;
}

/* The second strand's rows come to be numbered after the first's. */
VECTORISED static void renumber(uint32_t *rows, size_t count, uint32_t first_count)
{
    for (size_t i = 0; i < count; i++) {
        rows[i] += (rows[i] & FROM_SECOND) != 0 ? first_count - FROM_SECOND : 0;
    }
}

bool weave_by_time(Weave *weave, const Strand *first, const Strand *second, size_t max_rows,
                   Arena *arena)
{
    size_t first_end = first->batch.count;
    size_t second_end = second->batch.count;
    size_t limit = first_end + second_end < max_rows ? first_end + second_end : max_rows;
    uint32_t *rows = arena_allocate(arena, limit * sizeof *rows);
    const Time *first_times = series_expand(first->batch.times, first_end, arena);
    const Time *second_times = series_expand(second->batch.times, second_end, arena);
    if (rows == NULL || first_times == NULL || second_times == NULL) {
        return false;
    }

    size_t count = limit;
    size_t i = interleave(first_times, first_end, second_times, second_end, rows, &count);
    size_t j = count - i;
    if (i == first_end && !first->continues) {
        j += take_rest(rows + count, limit - count, j, second_end, FROM_SECOND);
    } else if (j == second_end && !second->continues) {
        i += take_rest(rows + count, limit - count, i, first_end, 0);
    }
    renumber(rows, i + j, (uint32_t)i);

    *weave = (Weave){first->batch, second->batch, i + j, rows};
    weave->first.count = i;
    weave->second.count = j;
    return true;
}

static inline void weave_array(char *restrict woven, const char *first, const char *second,
                               size_t width, const Weave *weave)
{
    size_t first_count = weave->first.count;
    const uint32_t *rows = weave->rows;

    /* A branch here could not be predicted. */
    const char *const sources[] = {first, second};
    for (size_t i = 0, count = weave->count; i < count; i++) {
        size_t side = rows[i] >= first_count;
        memcpy(woven + i * width, sources[side] + (rows[i] - side * first_count) * width, width);
    }
}

static bool weave_series(const Weave *weave, Series first, Series second, Series *woven,
                         Arena *arena)
{
    *woven = first;
    if (first.each == NULL && second.each == NULL && first.all == second.all) {
        return true;
    }
    const int64_t *firsts = series_expand(first, weave->first.count, arena);
    const int64_t *seconds = series_expand(second, weave->second.count, arena);
    int64_t *numbers = arena_allocate(arena, weave->count * sizeof *numbers);
    if (firsts == NULL || seconds == NULL || numbers == NULL) {
        return false;
    }
    weave_array((char *)numbers, (const char *)firsts, (const char *)seconds, 8, weave);
    woven->each = numbers;
    return true;
}

static bool weave_column(const Weave *weave, size_t index, Vector *woven, Arena *arena)
{
    Vector first = weave->first.columns[index];
    Vector second = weave->second.columns[index];
    if (!vector_allocate(woven, first.type, weave->count, arena)) {
        return false;
    }
    if (type_width(first.type) == 8) {
        weave_array(woven->values, first.values, second.values, 8, weave);
    } else {
        weave_array(woven->values, first.values, second.values, 16, weave);
    }
    if (first.nulls == NULL && second.nulls == NULL) {
        return true;
    }
    if (!vector_allow_nulls(&first, weave->first.count, arena) ||
        !vector_allow_nulls(&second, weave->second.count, arena) ||
        !vector_allow_nulls(woven, weave->count, arena)) {
        return false;
    }
    weave_array((char *)woven->nulls, (char *)first.nulls, (char *)second.nulls, 1, weave);
    vector_drop_unused_nulls(woven, weave->count);
    return true;
}

bool weave_to_batch(const Weave *weave, Batch *batch, Arena *arena)
{
    if (weave->first.count == 0 || weave->second.count == 0) {
        *batch = weave->first.count == 0 ? weave->second : weave->first;
        return true;
    }
    size_t column_count = weave->first.column_count;
    Vector *columns = arena_allocate(arena, column_count * sizeof *columns);
    bool is_done = columns != NULL;
    for (size_t i = 0; is_done && i < column_count; i++) {
        is_done = weave_column(weave, i, &columns[i], arena);
    }
    *batch = (Batch){.count = weave->count, .columns = columns, .column_count = column_count};
    return is_done &&
           weave_series(weave, weave->first.times, weave->second.times, &batch->times, arena) &&
           weave_series(weave, weave->first.weights, weave->second.weights, &batch->weights, arena);
}

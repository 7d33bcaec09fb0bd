#include "data/weave.h"

#define FROM_SECOND (UINT32_C(1) << 31)

/* Appends what is left of one strand, once the other has ended for good. */
static size_t take_rest(uint32_t *rows, size_t room, size_t next, size_t end, uint32_t flag)
{
    size_t count = end - next < room ? end - next : room;
    for (size_t i = 0; i < count; i++) {
        rows[i] = (uint32_t)(next + i) | flag;
    }
    return count;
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

    size_t i = 0;
    size_t j = 0;
    while (i < first_end && j < second_end && i + j < limit) {
        bool takes_second = second_times[j] < first_times[i];
        rows[i + j] = takes_second ? (uint32_t)j | FROM_SECOND : (uint32_t)i;
        i += !takes_second;
        j += takes_second;
    }
    if (i == first_end && !first->continues) {
        j += take_rest(rows + i + j, limit - i - j, j, second_end, FROM_SECOND);
    } else if (j == second_end && !second->continues) {
        i += take_rest(rows + i + j, limit - i - j, i, first_end, 0);
    }
    for (size_t k = 0; k < i + j; k++) {
        rows[k] += (rows[k] & FROM_SECOND) != 0 ? (uint32_t)i - FROM_SECOND : 0;
    }

    *weave = (Weave){first->batch, second->batch, i + j, rows};
    weave->first.count = i;
    weave->second.count = j;
    return true;
}

bool weave_to_batch(const Weave *weave, Batch *batch, Arena *arena)
{
    if (weave->first.count == 0 || weave->second.count == 0) {
        *batch = weave->first.count == 0 ? weave->second : weave->first;
        return true;
    }
    Batch both;
    return batch_concatenate(&both, &weave->first, &weave->second, arena) &&
           batch_gather(batch, &both, weave->rows, weave->count, arena);
}

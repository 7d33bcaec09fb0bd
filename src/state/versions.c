#include "state/versions.h"

enum {
    KEYS_FOR_EACH_ENDED = 4, /* a sweep reads all keys, so it waits for this share of them */
};

bool versions_init(Versions *versions, RowType type, size_t key_count, Memory *memory)
{
    *versions = (Versions){0};
    return row_table_init(&versions->histories, (RowType){type.types, key_count}, key_count,
                          sizeof(History), memory) &&
           row_table_init(&versions->present, type, type.count, sizeof(Version), memory);
}

void versions_release(Versions *versions)
{
    row_table_release(&versions->histories);
    row_table_release(&versions->present);
}

static void free_list(Versions *versions, const History *history)
{
    if (history->ended_capacity > 0) {
        heap_free(&versions->histories.store.heap, history->ended,
                  history->ended_capacity * sizeof(Version *));
    }
}

static size_t length_of_run(size_t number)
{
    return number & (0 - number);
}

/* Those before the position are in their places. */
static void place_ended(History *history, size_t position, Version *version)
{
    size_t start = position + 1 - length_of_run(position + 1);
    version->earliest_birth = version->span.born;
    for (size_t number = position; number > start; number -= length_of_run(number)) {
        version->earliest_birth =
            time_min(version->earliest_birth, history->ended[number - 1]->earliest_birth);
    }
    history->ended[position] = version;
}

static bool append_ended(Versions *versions, History *history, Version *version)
{
    if (history->ended_count == history->ended_capacity) {
        size_t capacity = 2 * history->ended_count + 2;
        Version **list =
            heap_allocate(&versions->histories.store.heap, capacity * sizeof(Version *));
        if (list == NULL) {
            return false;
        }
        for (size_t i = 0; i < history->ended_count; i++) {
            list[i] = history->ended[i];
        }
        free_list(versions, history);
        history->ended = list;
        history->ended_capacity = capacity;
    }
    place_ended(history, history->ended_count++, version);
    versions->ended_count++;
    return true;
}

/* It overlaps an ended one only when it is put back. */
static void note_overlap(History *history, const Version *version)
{
    size_t count = history->ended_count;
    history->has_overlaps |=
        history->present != NULL ||
        (count > 0 && history->ended[count - 1]->span.died > version->span.born);
}

static bool begin_version(Versions *versions, History *history, HashedRow row, int64_t count,
                          Span span)
{
    Version *version =
        row_table_intern_one(&versions->present, row.batch->columns, row.hash, row.index);
    if (version == NULL) {
        return false;
    }
    version->counted.count = count;
    version->span = span;
    note_overlap(history, version);
    version->next = history->present;
    if (version->next != NULL) {
        version->next->previous = version;
    }
    history->present = version;
    return true;
}

static bool end_version(Versions *versions, History *history, Version *version, Moment moment)
{
    *(version->previous == NULL ? &history->present : &version->previous->next) = version->next;
    if (version->next != NULL) {
        version->next->previous = version->previous;
    }
    if (version->span.born >= moment.unseen_from) {
        row_table_remove(&versions->present, version);
        return true;
    }
    row_table_detach(&versions->present, version);
    version->span.died = moment.number;
    version->span.died_at = moment.time;
    return append_ended(versions, history, version);
}

static History *history_of(Versions *versions, HashedRow row)
{
    return row_table_intern_one(&versions->histories, row.batch->columns, row.key_hash, row.index);
}

static void drop_if_unused(Versions *versions, History *history)
{
    if (history->present == NULL && history->ended_count == 0) {
        free_list(versions, history);
        row_table_remove(&versions->histories, history);
    }
}

bool versions_apply(Versions *versions, HashedRow change, Moment moment)
{
    History *history = history_of(versions, change);
    Version *old =
        row_table_find_one(&versions->present, change.batch->columns, change.hash, change.index);
    int64_t count =
        batch_weight(change.batch, change.index) + (old == NULL ? 0 : old->counted.count);
    if (history == NULL || (old != NULL && !end_version(versions, history, old, moment))) {
        return false;
    }
    if (count == 0) {
        drop_if_unused(versions, history);
        return true;
    }
    return begin_version(versions, history, change, count,
                         (Span){.born = moment.number, .died = TIME_NEVER});
}

bool versions_restore(Versions *versions, HashedRow row, Span span)
{
    History *history = history_of(versions, row);
    int64_t count = batch_weight(row.batch, row.index);
    if (history == NULL || span.died == TIME_NEVER) {
        return history != NULL && begin_version(versions, history, row, count, span);
    }
    Version *version = row_store_add(&versions->present.store, row.batch->columns, row.index);
    if (version == NULL) {
        return false;
    }
    version->counted.count = count;
    version->span = span;
    note_overlap(history, version);
    return append_ended(versions, history, version);
}

static void sweep_history(Versions *versions, History *history, Time time)
{
    size_t kept = 0;
    for (size_t i = 0; i < history->ended_count; i++) {
        Version *version = history->ended[i];
        if (version->span.holders > 0 || version->span.died_at >= time) {
            place_ended(history, kept++, version);
        } else {
            row_store_remove(&versions->present.store, version);
        }
    }
    versions->ended_count -= history->ended_count - kept;
    history->ended_count = kept;
    if (kept == 0) {
        free_list(versions, history);
        history->ended_capacity = 0;
    }
    drop_if_unused(versions, history);
}

void versions_sweep(Versions *versions, Time time)
{
    RowTable *histories = &versions->histories;
    if (versions->ended_count <= 2 * versions->survivors + histories->count / KEYS_FOR_EACH_ENDED) {
        return;
    }
    for (size_t i = histories->count; i-- > 0;) {
        sweep_history(versions, histories->rows[i], time);
    }
    versions->survivors = versions->ended_count;
}

size_t history_find(const History *history, int64_t moment)
{
    size_t low = 0;
    size_t high = history->ended_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (history->ended[middle]->span.died <= moment) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

Version *version_cursor_next(VersionCursor *cursor)
{
    const History *history = cursor->history;
    while (cursor->end > cursor->position) {
        Version *version = history->ended[cursor->end - 1];
        cursor->end -= version->earliest_birth > cursor->moment ? length_of_run(cursor->end) : 1;
        if (version->span.born <= cursor->moment) {
            return version;
        }
    }
    while (cursor->present != NULL) {
        Version *version = cursor->present;
        cursor->present = version->next;
        if (version->span.born <= cursor->moment) {
            return version;
        }
    }
    return NULL;
}

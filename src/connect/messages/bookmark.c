#include "connect/messages/bookmark.h"

void bookmark_release(Bookmark *bookmark)
{
    memory_free(bookmark->offsets);
    *bookmark = (Bookmark){0};
}

bool bookmark_set(Bookmark *bookmark, size_t partition, int64_t offset, Memory *memory)
{
    if (partition >= MOST_PARTITIONS ||
        !memory_reserve(memory, &bookmark->offsets, &bookmark->capacity, partition + 1,
                        sizeof(int64_t))) {
        return false;
    }
    while (bookmark->count <= partition) {
        bookmark->offsets[bookmark->count++] = 0;
    }
    bookmark->offsets[partition] = offset;
    return true;
}

bool bookmark_copy(Bookmark *bookmark, const Bookmark *other, Memory *memory)
{
    bookmark->identity = other->identity;
    bookmark->epoch = other->epoch;
    bookmark->count = 0;
    for (size_t i = 0; i < other->count; i++) {
        if (!bookmark_set(bookmark, i, other->offsets[i], memory)) {
            return false;
        }
    }
    return true;
}

void bookmark_transfer(Bookmark *bookmark, Transfer *transfer, Memory *memory)
{
    size_t count = bookmark->count;
    transfer_unsigned(transfer, &bookmark->identity);
    transfer_integer(transfer, &bookmark->epoch);
    transfer_count(transfer, &count);
    bookmark->count = transfer_is_reading(transfer) ? 0 : count;
    for (size_t i = 0; i < count; i++) {
        int64_t offset = bookmark_offset(bookmark, i);
        transfer_integer(transfer, &offset);
        if (!bookmark_set(bookmark, i, offset, memory)) {
            transfer_run_out_of_memory(transfer);
            return;
        }
    }
}

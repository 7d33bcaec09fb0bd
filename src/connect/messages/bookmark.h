/* How far the messages of a topic have been read. */
#ifndef WEIR_CONNECT_MESSAGES_BOOKMARK_H
#define WEIR_CONNECT_MESSAGES_BOOKMARK_H

#include "data/transfer.h"

enum {
    MOST_PARTITIONS = 1 << 16,
};

/* It starts as zeros. */
typedef struct Bookmark {
    uint64_t identity; /* of the input, for a peer that keeps a session under a name */
    int64_t epoch;     /* of the log that the offsets are in; 0 before the first connection */
    int64_t *offsets;  /* of the next message in each partition */
    size_t count;
    size_t capacity;
} Bookmark;

void bookmark_release(Bookmark *bookmark);

/* The partitions that this adds before it start at 0. */
bool bookmark_set(Bookmark *bookmark, size_t partition, int64_t offset, Memory *memory);
bool bookmark_copy(Bookmark *bookmark, const Bookmark *other, Memory *memory);
void bookmark_transfer(Bookmark *bookmark, Transfer *transfer, Memory *memory);

static inline int64_t bookmark_offset(const Bookmark *bookmark, size_t partition)
{
    return partition < bookmark->count ? bookmark->offsets[partition] : 0;
}

#endif

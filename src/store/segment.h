/*
 * A segment of the log, and how it is read.
 *
 *   | file header | frame | record | frame | record | ... | mark | zeros ... |
 *
 * A mark is a frame without a record, which the next frame overwrites. Each frame says how much of
 * the file was synced before it was written. So a bad record is damage if some later frame vouches
 * for it, and otherwise the start of a torn tail.
 *
 * An open segment durably has room for a frame past its last record. So one that lacks it was cut
 * short, and not torn.
 */
#ifndef WEIR_STORE_SEGMENT_H
#define WEIR_STORE_SEGMENT_H

#include "store/manifest.h"
#include "store/store.h"

enum {
    FRAME_BYTES = 40,
};

#define LENGTH_OF_MARK UINT64_MAX

typedef struct Frame {
    uint64_t number;
    uint64_t length;
    uint64_t synced_offset;
    uint64_t checksum; /* of the record */
} Frame;

/* The seed of a segment's checksums. */
uint64_t segment_seed(const Manifest *manifest, uint64_t number);

/* A frame is valid only in its own segment, and at its own offset. */
void frame_encode(Frame frame, uint64_t seed, uint64_t offset, char bytes[FRAME_BYTES]);

/* Where the log ends. The offsets are in its last segment. */
typedef struct LogEnd {
    uint64_t next_number;
    uint64_t offset;
    uint64_t synced_offset; /* as far as is known */
} LogEnd;

/* Checks the records of all the segments, and visits them unless `visit` is NULL. */
bool segments_read(const Folder *folder, const Manifest *manifest, RecordVisitor *visit,
                   void *context, LogEnd *end, Error *error);

#endif

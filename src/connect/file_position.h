/*
 * How far a set of finite files has been read, in a form that outlasts the process.
 *
 * A position lies just after a record, so whatever follows the last record is looked at again. It
 * comes with fingerprints: hashes of a file's first bytes, and of those just before a place.
 */
#ifndef WEIR_CONNECT_FILE_POSITION_H
#define WEIR_CONNECT_FILE_POSITION_H

#include "base/buffer.h"
#include "connect/file_set.h"

/* The first word of a position. Version 1 had words for all its numbers. */
typedef enum PositionVersion {
    POSITION_IN_WORDS = 1,
    POSITION_OF_SET = 2,
    POSITION_OF_GROUP = 3, /* see group/group_position.c */
} PositionVersion;

typedef enum Boundary {
    BOUNDARY_RECORD,
    BOUNDARY_OPEN_LINE, /* the record was the file's last, and had no line end */
    BOUNDARY_LONG_LINE, /* within a line that is too long, whose rest is skipped */
    BOUNDARY_FILE,      /* nothing is left of the file; only `position_restore` gives this */
} Boundary;

typedef struct FilePosition {
    size_t file_index;
    uint64_t offset; /* 0 before the file's first record: then no more is set but `cut_size` */
    uint64_t line;   /* of what follows */
    Boundary boundary;
    FormatOptions layout; /* which a file that has grown might no longer be taken to have */

    /*
     * Of a file with wrappings, within which the offsets count: what had been read of it. Else 0.
     */
    uint64_t raw_extent;

    /* If not 0, the file ended at this size in a record that was cut off, and has been reported. */
    uint64_t cut_size;

    /* Of a capture: the headers that were in force at an offset shortly before. */
    uint64_t headers_offset;
    const char *headers;
    size_t headers_length;
} FilePosition;

/* What is kept from one saving to the next. */
typedef struct Fingerprints {
    Buffer earlier; /* the size and the fingerprint of each file that has been left behind */
    size_t earlier_count;
    const File *file; /* the one that is open, or NULL */
    int descriptor;
} Fingerprints;

void fingerprints_init(Fingerprints *fingerprints, Memory *memory);
void fingerprints_release(Fingerprints *fingerprints);

/* Appends it, with what inference has settled about the set. Positions must not go back. */
bool position_save(const FilePosition *position, const FileSet *set, Fingerprints *fingerprints,
                   Buffer *bytes, Error *error);

/*
 * Checks the files against what was saved. Gives that as `saved`, and where reading is to go on as
 * `resumed`, whose headers are followed by all the records up to its offset. Both live in `arena`.
 */
bool position_restore(const char *bytes, size_t length, FileSet *set, Arena *arena,
                      FilePosition *saved, FilePosition *resumed, Error *error);

#endif

/* Goes through a set of files in order, and cuts them into chunks of whole records. */
#ifndef WEIR_CONNECT_CHUNKER_H
#define WEIR_CONNECT_CHUNKER_H

#include "connect/file_bytes.h"
#include "connect/file_notation.h"
#include "connect/file_position.h"
#include "format/framer.h"
#include "format/packets/capture.h"

enum {
    /* With its index and its vectors, a chunk stays in a core's second-level cache. */
    CHUNK_BYTES = 128 << 10,
    KEPT_OF_LONG_RECORD_BYTES = 1 << 10,
};

typedef enum ChunkKind {
    CHUNK_LINES,     /* possibly none */
    CHUNK_PACKETS,   /* possibly none; `text` is a capture of its own */
    CHUNK_MALFORMED, /* `text` is one record, or its start, that is too long or has no end */
    CHUNK_WAITING,   /* a live file has no whole record; fill this same chunk again */
    CHUNK_END,
    CHUNK_FAILED,
} ChunkKind;

typedef struct Chunk {
    ChunkKind kind;
    Buffer text;
    const File *file;
    const Binding *binding;
    uint64_t first_line;   /* if it is the first that is read of its file; else 0 */
    uint64_t offset;       /* of `text` in a finite file, past `headers_length` */
    size_t headers_length; /* of a capture: what `text` repeats of earlier chunks */
    uint64_t file_size;    /* as far as it is known */
    uint64_t raw_extent;   /* of a file with wrappings: what has been read of it; else 0 */
    bool ends_file;
    bool has_new_headers; /* of a capture */
    size_t packet_count;
    Fault fault;          /* of a malformed record */
    size_t skipped_lines; /* likewise */
    uint64_t done_bytes;  /* of all the files */
    Error error;
} Chunk;

typedef struct Chunker {
    const FileSet *set;
    bool decodes; /* the values will be converted, and not just surveyed */
    FieldList fields;
    size_t chunk_bytes;
    Arena arena;                    /* the bindings, which last until the chunker is released */
    const FilePosition *resumption; /* or NULL */

    size_t file_index;
    uint64_t earlier_bytes;
    FileBytes bytes;
    Binding *binding;      /* NULL until the file's layout is known */
    bool has_doubt;        /* its start leaves some field's notation open */
    bool has_met_document; /* of JSON, even one without records */
    Framer framer;
    Capture capture;
    uint64_t first_line; /* until a chunk has told of it */
    bool is_skipping;    /* the rest of a line that is too long */
} Chunker;

void chunker_init(Chunker *chunker, const FileSet *set);
void chunker_release(Chunker *chunker);

/*
 * Looks further into the first file that is not empty, and consumes none of it. DETECTION_EMPTY
 * means that they all are.
 */
Detection chunker_look_ahead(Chunker *chunker, Arena *arena, Head *head, Layout *layout,
                             Error *error);

/* Has a fresh chunker pass all that comes before a position, which it borrows. */
void chunker_resume(Chunker *chunker, const FilePosition *position);

/* Borrows the fields. A header that has already come is checked against them at once. */
bool chunker_start(Chunker *chunker, FieldList fields, Error *error);

void chunker_fill(Chunker *chunker, Chunk *chunk);

#endif

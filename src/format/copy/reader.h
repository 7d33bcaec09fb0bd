/* The data of COPY FROM to rows, as it arrives. The first thing that is wrong ends it. */
#ifndef WEIR_FORMAT_COPY_READER_H
#define WEIR_FORMAT_COPY_READER_H

#include "base/buffer.h"
#include "base/error.h"
#include "data/batch.h"
#include "format/copy/style.h"
#include "format/name_table.h"
#include "format/scan.h"

/* The first line decides it for all. */
typedef enum LineEnding {
    ENDING_UNKNOWN,
    ENDING_LINE_FEED,
    ENDING_RETURN,
    ENDING_BOTH,
} LineEnding;

/* What the `json` format is waiting for, outside its objects. */
typedef enum JsonStage {
    JSON_AT_START,
    JSON_AFTER_LONE_OBJECT,
    JSON_AFTER_OPENING,
    JSON_AFTER_ELEMENT,
    JSON_AFTER_COMMA,
    JSON_AFTER_CLOSING,
} JsonStage;

typedef struct CopyReader {
    const CopyStyle *style;
    const char *subject; /* the name of the input, for errors */

    /* The style's columns, and then for each that may be absent a boolean: whether it is. */
    RowType type;
    BatchVisitor visitor;

    Arena arena;
    Arena piece_arena;
    Buffer waiting;
    size_t piece_bytes; /* how much must wait before it is read */
    ScanLevel scan_level;
    NameTable names;
    size_t *field_columns; /* for each field of a line its column, or `column_count` for none */
    size_t field_count;

    uint64_t line; /* of the first byte that waits; in binary data, its row */
    LineEnding ending;
    JsonStage json_stage;
    bool has_begun;  /* what goes before the rows is behind it */
    bool has_marker; /* of the data's end */
    bool has_text_after_marker;
} CopyReader;

/* The style and the subject must outlive it. Release it even if this fails. */
bool copy_reader_init(CopyReader *reader, const CopyStyle *style, const char *subject,
                      BatchVisitor visitor, Memory *memory);
void copy_reader_release(CopyReader *reader);

/* The data may be cut anywhere. */
bool copy_reader_feed(CopyReader *reader, const char *bytes, size_t length, Error *error);
bool copy_reader_finish(CopyReader *reader, Error *error);

#endif

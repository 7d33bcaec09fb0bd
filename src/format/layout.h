/* How one file is written, as given by options and told from its first bytes. */
#ifndef WEIR_FORMAT_LAYOUT_H
#define WEIR_FORMAT_LAYOUT_H

#include "base/arena.h"
#include "base/error.h"
#include "format/field.h"
#include "format/name_table.h"
#include "format/scan.h"

typedef enum Format {
    FORMAT_DETECT,
    FORMAT_CSV,
    FORMAT_JSON_LINES,
    FORMAT_DEBEZIUM,
    FORMAT_PCAP, /* pcapng too */
} Format;

typedef enum HeaderChoice {
    HEADER_DETECT,
    HEADER_PRESENT,
    HEADER_ABSENT,
} HeaderChoice;

/* All zeros detects everything. */
typedef struct FormatOptions {
    Format format;
    char separator;
    HeaderChoice header;
    const char *null_text;
} FormatOptions;

typedef struct Layout {
    Format format;
    ScanLevel scan_level;
    size_t start;       /* of the first record: past the byte order mark and the header */
    size_t start_lines; /* before that */

    /* The rest is for CSV. */
    char separator;
    bool has_header;
    const char *null_text; /* or NULL */
    size_t column_count;
    const char **names; /* never empty, and unique ignoring case */
    NameTable columns;  /* by those names, and by the header's own */
} Layout;

/* The start of a file, with TEXT_PADDING_BYTES after it. */
typedef struct Head {
    const char *file;
    const char *bytes;
    size_t length;
    bool is_complete; /* no more will come; it is then empty or ends in a line feed */
} Head;

/* What the reader wants of a file helps to tell its layout. All zeros wants nothing. */
typedef struct FieldList {
    const Field *fields;
    size_t count;
} FieldList;

typedef enum Detection {
    DETECTION_DONE,
    DETECTION_EMPTY, /* the file has nothing but blank lines */
    DETECTION_NEEDS_MORE,
    DETECTION_FAILED,
} Detection;

/* The layout lives in `arena`, and borrows only the options' `null_text`. */
Detection layout_detect(const Head *head, const FormatOptions *options, FieldList declared,
                        Arena *arena, Layout *layout, Error *error);

/* How many of the fields have a position in a file without a header. */
size_t field_list_positions(FieldList list);

#endif

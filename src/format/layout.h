/* How one file is written, as given by options and told from its first bytes. */
#ifndef WEIR_FORMAT_LAYOUT_H
#define WEIR_FORMAT_LAYOUT_H

#include "base/arena.h"
#include "base/error.h"
#include "format/cell.h"
#include "format/field.h"
#include "format/name_table.h"
#include "format/scan.h"
#include "format/unwrap/stage.h"

enum {
    LAYOUT_MAX_REMARKS = 3,
};

/* The numbers of these two are stored. */
typedef enum Format {
    FORMAT_DETECT,
    FORMAT_CSV,
    FORMAT_JSON_LINES,
    FORMAT_DEBEZIUM,
    FORMAT_PCAP, /* pcapng too */
    FORMAT_JSON, /* documents, which are read as the lines that unwrap/document.c makes of them */
    FORMAT_LINES,
    FORMAT_ACCESS_LOG,
} Format;

typedef enum Choice {
    CHOICE_DETECT,
    CHOICE_YES,
    CHOICE_NO,
} Choice;

/* For a kind of row that spreadsheets add. */
typedef enum RowPolicy {
    ROWS_REMARKED, /* left out, and the user is told */
    ROWS_SKIPPED,
    ROWS_KEPT,
} RowPolicy;

/* All zeros detects everything. */
typedef struct FormatOptions {
    Format format;
    char separator;
    Choice header;
    Choice units;
    Choice trim;
    Choice common_nulls;
    RowPolicy empty_rows;
    RowPolicy totals;
    Notation notation;
    bool has_skip;
    size_t skip_lines;
    const char *null_text;
    const char *encoding;
    const char *root;
    const struct LinePattern *pattern;
    Cell earlier_header; /* of the file that this one continues, in case it has none */
} FormatOptions;

typedef struct Layout {
    Format format;
    ScanLevel scan_level;
    FormatOptions options;
    Wrapping wrapping;  /* all that is set after DETECTION_WRAPPED */
    size_t start;       /* of the first record: past the byte order mark and the header */
    size_t start_lines; /* before that */
    bool may_be_western;
    Remark remarks[LAYOUT_MAX_REMARKS];

    /* The rest is for formats with fixed columns. */
    bool has_header; /* or they have names in some other way */
    size_t column_count;
    const char **names;    /* never empty, and no two match */
    NameTable columns;     /* by those names, and by the header's own */
    const TypeKind *kinds; /* NULL unless the format gives them */

    /* And this for CSV. */
    char separator;
    bool has_closing_separator; /* which may follow a record's last field */
    bool has_western_header;
    bool has_guessed_units;
    bool has_earlier_header; /* and none of its own */
    Cell header;             /* with its line ending */
} Layout;

/* The start of a file, with TEXT_PADDING_BYTES zeros after it. */
typedef struct Head {
    const char *file;
    const char *bytes;
    size_t length;
    bool is_complete;       /* no more will come; it is then empty or ends in a line feed */
    WrappingKind unwrapped; /* the last that has come off */
    bool has_open_line; /* though it is complete: what follows its last line feed is no record */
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
    DETECTION_WRAPPED, /* take that off, and try again */
    DETECTION_FAILED,
} Detection;

/* The layout lives in `arena`, and borrows what the options point to. */
Detection layout_detect(const Head *head, const FormatOptions *options, FieldList declared,
                        Arena *arena, Layout *layout, Error *error);

/* Fails if the message is NULL. */
bool layout_remark(Layout *layout, const char *message, const char *hint);

/* The whole records of the head that follow the header. */
Lines layout_first_records(const Layout *layout, const Head *head);

static inline bool format_is_json(Format format)
{
    return format == FORMAT_JSON_LINES || format == FORMAT_DEBEZIUM || format == FORMAT_JSON;
}

/* The byte that stands for each line feed of the file. */
static inline char format_line_mark(Format format)
{
    return format == FORMAT_JSON ? '\r' : '\n';
}

/* How many of the fields have a position in a file without a header. */
size_t field_list_positions(FieldList list);

/* Whether a user has written them. */
bool field_list_is_declared(FieldList list);

#endif

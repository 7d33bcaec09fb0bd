/* What the options of a COPY say about its data. */
#ifndef WEIR_FORMAT_COPY_STYLE_H
#define WEIR_FORMAT_COPY_STYLE_H

#include "data/type.h"

typedef enum CopyFormat {
    COPY_TEXT,
    COPY_CSV,
    COPY_BINARY,
    COPY_JSON_LINES,
    COPY_JSON, /* only to be read: an array of objects, or objects */
} CopyFormat;

typedef enum CopyHeader {
    COPY_NO_HEADER,
    COPY_HEADER,
    COPY_HEADER_MATCH, /* it must name the columns, in their order */
    COPY_HEADER_NAMES, /* it says which column each field is for */
} CopyHeader;

typedef struct CopyColumn {
    const char *name;
    Type type;
    bool forces_quote;
    bool forces_null;
    bool forces_not_null;

    /* For reading. */
    bool is_listed; /* by the statement, so a header of names must have it */
    bool refuses_null;
    bool has_default;
} CopyColumn;

typedef struct CopyStyle {
    CopyFormat format;
    CopyHeader header;
    char delimiter;
    char quote;
    char escape;
    const char *null_text;
    CopyColumn *columns;
    size_t column_count;
} CopyStyle;

/* With the NUL that ends it, this starts binary data. */
#define COPY_SIGNATURE "PGCOPY\n\377\r\n"

/* In the text format, a backslash and one of these letters stands for one of these bytes. */
#define COPY_ESCAPE_LETTERS "bfnrtv"
#define COPY_ESCAPED_BYTES "\b\f\n\r\t\v"

/* Whether a row may have no value at all for the column, which then gets its default. */
static inline bool copy_column_may_be_absent(const CopyStyle *style, size_t column)
{
    bool goes_by_name = style->format >= COPY_JSON_LINES || style->header == COPY_HEADER_NAMES;
    return goes_by_name && style->columns[column].has_default;
}

#endif

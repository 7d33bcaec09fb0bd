/*
 * An uploaded file, turned into columns and rows that COPY takes.
 *
 * An engine of its own reads the file as `weir` would on the command line. So that can be done away
 * from the loop, and the server's engine needs no right to any file.
 */
#ifndef WEIR_SERVER_HTTP_CONVERSION_H
#define WEIR_SERVER_HTTP_CONVERSION_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "weir.h"

enum {
    MOST_REMARKS = 20,
};

/* A notice or an incident. Its texts have `file_name` for the file. */
typedef struct ConversionRemark {
    bool is_incident;
    const char *message;
    const char *hint;
} ConversionRemark;

typedef struct Conversion {
    /* What is asked for. The caller keeps the texts. */
    weir_string file;
    const char *file_name;
    const char *const *options; /* of the source, as "name=value", up to a NULL */
    const char *time;           /* the column that is to be the time; NULL to look for one */
    bool wants_table;
    size_t most_bytes; /* of the rows */

    /* What comes of it. */
    Buffer columns;          /* as CREATE lists them */
    const char *time_column; /* NULL for a table */
    const char *time_clause;
    Buffer rows; /* as CSV, in order of time */
    uint64_t row_count;
    ConversionRemark remarks[MOST_REMARKS];
    size_t remark_count; /* also of those that found no room */
    bool has_failed;
    Error error;

    Memory memory;
    Arena arena;
    weir *engine;
    char path[32];
    Buffer selected;      /* the columns, as the file calls them */
    size_t time_position; /* SIZE_MAX for none */
    bool lacks_time;      /* in some row */
} Conversion;

/* For one whose request is filled in, and is else zeroed. It must not move. Release it either way.
 */
bool conversion_open(Conversion *conversion, const Memory *like);
void conversion_release(Conversion *conversion);

/* These two are a Chore. */
void conversion_run(void *context);
void conversion_cancel(void *conversion);

#endif

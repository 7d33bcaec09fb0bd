/* The records in a run of lines. A malformed one keeps its row, so rows are in input order. */
#ifndef WEIR_FORMAT_RECORDS_H
#define WEIR_FORMAT_RECORDS_H

#include "base/arena.h"
#include "format/bytes.h"
#include "format/fault.h"

/* Offsets into the lines. `end` is at the record's line feed. */
typedef struct Span {
    uint32_t start;
    uint32_t end;
} Span;

typedef struct Records {
    Span *spans;
    const Fault **faults; /* NULL for a sound record; absent when all are */
    bool *continues;      /* whether a row is the second of its record; absent if none can be */
    size_t count;         /* of rows */
    size_t capacity;
    size_t line_count;   /* blank and continued lines too, so there are no more records than this */
    bool is_ascii;       /* no cell's text needs checking */
    bool has_empty_rows; /* which were left out, and call for a remark */
    bool has_headers;    /* likewise */
    bool ends_in_totals; /* or so it seems */
    bool was_western;    /* some were read as Windows-1252 */
} Records;

bool records_init(Records *records, size_t line_count, bool is_ascii, Arena *arena);

/* Lets each record have two rows. There are none yet. */
bool records_allow_pairs(Records *records, Arena *arena);

/* Gives the fault of either row of a pair to both. */
void records_share_faults(Records *records);

/* Keeps a copy of `fault`, unless the row already has one. */
bool records_reject(Records *records, size_t row, const Fault *fault, Arena *arena);

static inline const Fault *records_fault(const Records *records, size_t row)
{
    return records->faults == NULL ? NULL : records->faults[row];
}

/* `row` may be the count. */
static inline bool records_continue(const Records *records, size_t row)
{
    return records->continues != NULL && row < records->count && records->continues[row];
}

/* Makes those NULL that have the text, which may itself be NULL. */
void cells_blank_out(Cell *cells, size_t count, const char *null_text);

/* The text from `start` to the ending of its line. */
Cell rest_of_line(Lines lines, size_t start);

#endif

/*
 * Values as people and spreadsheets write them.
 *
 * Each function reads a cell in one given notation. Choosing that is the work of evidence.h.
 */
#ifndef WEIR_FORMAT_SPELLING_H
#define WEIR_FORMAT_SPELLING_H

#include "data/datetime_forms.h"
#include "format/cell.h"
#include "format/field.h"

enum {
    SPELLING_MAX_BYTES = 96,
};

/* Room for a value that is written again. */
typedef struct Respelling {
    char bytes[SPELLING_MAX_BYTES + 2 * CELL_PADDING_BYTES];
} Respelling;

/* Without the spaces around it, no-break ones too. */
Cell cell_trimmed(Cell cell);

/* NA, N/A, NULL and their kin. A mark is plain if it could hardly be a text in its own right. */
bool is_common_null(Cell cell);
bool is_plain_null(Cell cell);

/* Which pair of words a boolean is from, counted from 0 for true and false; or negative. */
int boolean_family(Cell cell, bool *truth);

/*
 * A number with groups of thousands, a decimal comma, or a sign of another form or place, as
 * PostgreSQL would write it. The result is empty if the cell is no such number.
 */
Cell respell_number(Cell cell, DecimalMark mark, Respelling *room);

/*
 * Without a currency sign at either end, or spaces between thousands; with `takes_percent`, also
 * without a percent sign.
 */
Cell without_unit(Cell cell, bool takes_percent, Respelling *room);

/*
 * A date, with or without a time, that has a whole year or two digits where one is usual. An order
 * is needed only if it starts with a number of one or two digits; without one, a date with dots has
 * its day first.
 */
bool read_spelled_time(Cell cell, DateOrder order, WrittenTime *written);

/* Whether it starts with three numbers, and only their order says which is which. */
bool depends_on_order(Cell cell);

/* The unit in which a number would be a time between 1990 and 2100, or 0. */
int64_t epoch_unit_ns_of(int64_t number);
const char *epoch_unit_name(int64_t unit_ns);

#endif

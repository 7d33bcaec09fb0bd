/* A value as text, between finding it in a record and giving it a type. */
#ifndef WEIR_FORMAT_CELL_H
#define WEIR_FORMAT_CELL_H

#include <string.h>

#include "data/digits.h"

typedef enum CellKind {
    CELL_NULL,    /* with a length of 0 */
    CELL_UNTYPED, /* whatever it looks like: a CSV field, or a JSON number or boolean */
    CELL_STRING,  /* a JSON string, which is never taken for a number or a boolean */
    CELL_NESTED,  /* a JSON object or array */
} CellKind;

enum {
    CELL_PADDING_BYTES = 16,
};

/*
 * Quotes and escapes are gone. CELL_PADDING_BYTES after the end may be read, and the first of
 * them is not a digit.
 */
typedef struct Cell {
    const char *bytes;
    uint32_t length;
    CellKind kind;
} Cell;

/* A NULL that may be read as any other cell may. */
static inline Cell cell_null(void)
{
    static const char padding[CELL_PADDING_BYTES + 1];
    return (Cell){padding, 0, CELL_NULL};
}

static inline bool cell_is(Cell cell, const char *word)
{
    return cell.bytes != NULL && cell.length == strlen(word) &&
           memcmp(cell.bytes, word, cell.length) == 0;
}

/* For a cell that holds JSON. */
static inline bool cell_is_object(Cell cell)
{
    return cell.kind != CELL_STRING && cell.length > 0 && cell.bytes[0] == '{';
}

/* As `digits_parse`, for text in a cell. The padding saves a branch on the length. */
static inline bool cell_read_digits(const char *text, size_t length, uint64_t *number)
{
    if (length - 1 >= 8) {
        return digits_parse(text, length, number);
    }
    uint64_t word = digits_load_eight(text) << 8 * (8 - length);
    *number = digits_value(word);
    return digits_are_valid(word);
}

#endif

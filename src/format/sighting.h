/* What one value looks like, in one notation. This defines what inference takes for what. */
#ifndef WEIR_FORMAT_SIGHTING_H
#define WEIR_FORMAT_SIGHTING_H

#include "format/spelling.h"

/* What a text is, as far as that is worth a remark. */
typedef enum TextKind {
    TEXT_WORD,
    TEXT_CODE,          /* digits that a number would not keep as they are */
    TEXT_QUOTED_NUMBER, /* in a JSON string */
    TEXT_AMOUNT,        /* a number with a currency or percent sign */
    TEXT_KIND_COUNT,
} TextKind;

enum {
    ORDERED_FRACTION_DIGITS = 9, /* before the point: fewer cannot be a time */
    EXACT_DOUBLE_DIGITS = 15,
};

typedef struct Sighting {
    TypeKind kind; /* the narrowest */
    bool has_number;
    int64_t number;     /* an integer, a time in microseconds, or a large fraction rounded down */
    uint32_t truth_bit; /* of a boolean: two bits for each family of words, false first */
    TextKind text_kind;
} Sighting;

/* The cell is not empty. */
Sighting sight(Cell written, Notation notation);

#endif

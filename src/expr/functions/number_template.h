/* A template for numbers, such as 'FM9,990.00'. */
#ifndef WEIR_EXPR_FUNCTIONS_NUMBER_TEMPLATE_H
#define WEIR_EXPR_FUNCTIONS_NUMBER_TEMPLATE_H

#include "expr/functions/template.h"

typedef enum NumberPart {
    NUMBER_DIGIT,
    NUMBER_ZERO, /* a digit that shows even where it adds nothing */
    NUMBER_POINT,
    NUMBER_COMMA,
    NUMBER_CURRENCY,
    NUMBER_MINUS,         /* MI */
    NUMBER_PLUS,          /* PL */
    NUMBER_SIGN,          /* SG */
    NUMBER_ANCHORED_SIGN, /* S */
    NUMBER_BRACKETS,      /* PR */
    NUMBER_ROMAN,
    NUMBER_ORDINAL,
    NUMBER_SHIFT, /* V */
    NUMBER_EXPONENT,
    NUMBER_UNPADDED, /* FM */
    NUMBER_IGNORED,
    NUMBER_LITERAL,
} NumberPart;

typedef struct NumberItem {
    NumberPart part;
    Text text;
} NumberItem;

/* Each digit and the point has a cell. Cells count from 0. */
typedef struct NumberTemplate {
    NumberItem *items;
    size_t count;
    bool is_empty;
    bool has[NUMBER_LITERAL + 1];

    int whole_digits;
    int fraction_digits;
    int shift;      /* the whole digits that follow V */
    int first_zero; /* the cell of the first 0 before the point, or that of the point */
    int zeros_end;  /* the cell after the last 0 */
    int sign_cell;  /* the one that follows S */
} NumberTemplate;

/* A Compiler that gives a NumberTemplate. */
const void *number_template_compile(Text source, Text options, Arena *arena, Error *error);

#endif

/* Changing the case of text, one character for one, whatever the locale. */
#ifndef WEIR_EXPR_FUNCTIONS_LETTER_CASE_H
#define WEIR_EXPR_FUNCTIONS_LETTER_CASE_H

#include "expr/functions/kernel.h"

typedef enum LetterCase {
    LOWER_CASE,
    UPPER_CASE,
    TITLE_CASE, /* upper at the start of each run of letters and digits, and lower in the rest */
} LetterCase;

/* A character of two bytes can turn into one of three. */
static inline size_t letter_case_room(size_t length)
{
    return length + length / 2;
}

/* Returns the end of what it wrote. */
char *letter_case_write(char *bytes, Text text, LetterCase letter_case);

#endif

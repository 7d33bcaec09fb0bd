/* What the templates of to_char and its inverses share, for times and for numbers. */
#ifndef WEIR_EXPR_FUNCTIONS_TEMPLATE_H
#define WEIR_EXPR_FUNCTIONS_TEMPLATE_H

#include "data/scanner.h"
#include "expr/functions/compiled.h"

enum {
    TEMPLATE_MAX_BYTES = 4096,
    ROMAN_MAX_BYTES = 15,
    ROMAN_MOST = 3999,
};

/* Refuses a template that is too long, and copies any other to the arena. */
bool template_open(Text source, Arena *arena, Scanner *scanner, Error *error);

/* Passes a keyword, which is given in upper case, if it is written all in upper or in lower. */
bool template_accept(Scanner *scanner, const char *keyword);

/* The next character that stands for itself; none for a double quote, which sets `is_quoted`. */
Text template_read_literal(Scanner *scanner, bool *is_quoted);

/* Passes one character of the text that is being read, if it has any left. */
void template_skip_character(Scanner *scanner);

/* "st", "nd", "rd" or "th", for the digits of a number. */
const char *ordinal_suffix(Text digits, bool is_upper);

/* `number` is from 1 to ROMAN_MOST. Returns the end of what it wrote. */
char *roman_write(char *text, int64_t number, bool is_upper);

#endif

/* A text with places for a row's values: {{column}}. A value always stays a value there. */
#ifndef WEIR_CONNECT_COURIER_TEMPLATE_H
#define WEIR_CONNECT_COURIER_TEMPLATE_H

#include "engine/queries/result.h"

typedef enum Escaping {
    ESCAPE_NOTHING,
    ESCAPE_LINE,    /* a line break is written as \n or \r */
    ESCAPE_JSON,    /* a part of a string inside quotes, and else a whole value */
    ESCAPE_PERCENT, /* all but letters, digits, - and _ */
} Escaping;

typedef struct TemplatePart {
    weir_string text;
    size_t column; /* that comes after the text, or NO_COLUMN */
    bool is_in_string;
} TemplatePart;

typedef struct Template {
    TemplatePart *parts; /* none if there is no template */
    size_t count;
    Escaping escaping;
} Template;

/* It borrows the text. */
bool template_compile(Template *template, const char *text, Escaping escaping,
                      const weir_result *result, Arena *arena, Error *error);

/* `row` has a vector for each of the result's columns, which starts at that row. */
void template_write(const Template *template, const Vector *row, Buffer *text, Buffer *scratch);

/* NO_COLUMN, with an error, if the result has no such column. */
size_t result_find_column(const weir_result *result, weir_string name, Error *error);

#endif

#include "answer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BOOLEAN_TYPE = 16,
    REAL_TYPE = 700,
    DOUBLE_TYPE = 701
};

/* A fraction is cut off. A decimal is read as an integer, since a double might round it up. */
static long long integer_of(unsigned type, const char *text)
{
    if (type == BOOLEAN_TYPE) {
        return *text == 't';
    }
    if (type == REAL_TYPE || type == DOUBLE_TYPE) {
        return llround(trunc(strtod(text, NULL)));
    }
    return strtoll(text, NULL, 10);
}

static char *plain_value(unsigned type, const char *text)
{
    if (type == BOOLEAN_TYPE) {
        return format_text("%c", *text);
    }
    return format_text("%s", *text == '\0' ? "(empty)" : text);
}

static char *sqlite_value(char letter, unsigned type, const char *text)
{
    if (letter == 'I') {
        return format_text("%lld", integer_of(type, text));
    }
    if (letter == 'R') {
        return format_text("%.3f", strtod(text, NULL));
    }
    char *value = plain_value(type, text);
    for (char *next = value; *next != '\0'; next++) {
        if (*next < ' ' || *next > '~') {
            *next = '@';
        }
    }
    return value;
}

void answer_add(Answer *answer, const Record *record, unsigned type, const char *text)
{
    size_t column = answer->values.count % answer->column_count;
    if (text == NULL) {
        texts_add(&answer->values, format_text("NULL"));
    } else if (record->dialect == DIALECT_SQLITE) {
        char letter = column < strlen(record->types) ? record->types[column] : 'T';
        texts_add(&answer->values, sqlite_value(letter, type, text));
    } else {
        texts_add(&answer->values, plain_value(type, text));
    }
}

void answer_fail(Answer *answer, const char *sqlstate, const char *message)
{
    answer->error = format_text("error %s: %s", sqlstate, message);
}

void answer_release(Answer *answer)
{
    free(answer->error);
    texts_release(&answer->values);
}

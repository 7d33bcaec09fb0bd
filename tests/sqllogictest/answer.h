/* What a statement gave, as the suites write it. */
#ifndef WEIR_SQLLOGICTEST_ANSWER_H
#define WEIR_SQLLOGICTEST_ANSWER_H

#include "script.h"

typedef struct Answer {
    char *error; /* NULL if there was none */
    size_t column_count;
    Texts values; /* row after row */
} Answer;

/* Adds the next value, from PostgreSQL's number for its type and its text, which may be NULL. */
void answer_add(Answer *answer, const Record *record, unsigned type, const char *text);

void answer_fail(Answer *answer, const char *sqlstate, const char *message);
void answer_release(Answer *answer);

#endif

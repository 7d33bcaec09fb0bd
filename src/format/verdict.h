/* From a column's evidence, and what the file's other columns show, to its notation and type. */
#ifndef WEIR_FORMAT_VERDICT_H
#define WEIR_FORMAT_VERDICT_H

#include "format/evidence.h"

/* What the columns of a file prove. All zeros, with its separator, has seen none. */
typedef struct Custom {
    char separator;
    bool proves_decimal[READING_COUNT];
    bool proves_order[READING_COUNT];
} Custom;

void custom_add(Custom *custom, const Evidence *evidence);

typedef struct Verdict {
    Notation notation;
    size_t reading;
    bool is_ambiguous; /* its values have two meanings, and nothing says which */
    bool is_assumed;   /* the other meaning is unlikely, but possible */
    bool is_open;      /* more of the file, or another column, might yet change it */
} Verdict;

Verdict verdict_of(const Evidence *evidence, const Custom *custom);

/* The error for an ambiguous verdict. */
bool refuse_ambiguity(const Evidence *evidence, const char *column, const char *file, Error *error);

/* Sets all but the name, which is there. `source` is for the remark, which lives in `arena`. */
bool evidence_conclude(const Evidence *evidence, const Custom *custom, const char *source,
                       Arena *arena, InferredField *field);

#endif

/* What a reader is asked for, and what inference finds. */
#ifndef WEIR_FORMAT_FIELD_H
#define WEIR_FORMAT_FIELD_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "data/type.h"

/* A column to be read. It matches a record's field by name, ignoring case, or else by position. */
typedef struct Field {
    const char *name;
    Type type;
    bool is_needed;   /* the others are not converted, and their values are not checked */
    bool is_optional; /* has no position, and is NULL if the header lacks it: `_op`, `_diff` */
    bool is_guessed;  /* from a pipe's start: a value that its type would cut short is a fault */
    bool is_strict;   /* as COPY reads: an empty cell is no NULL, and JSON is only where it says */
} Field;

typedef struct InferredField {
    const char *name; /* as the source spells it; never empty, and unique ignoring case */
    Type type;

    /*
     * For an integer, date or timestamp field that was checked against a whole file: the furthest
     * that a value lies behind the highest one before it, in the units of its storage, saturating.
     */
    int64_t disorder;

    /*
     * For a text field that began as something else: that type, and the value that was not of it.
     */
    TypeKind narrower_kind;
    Excerpt misfit;
    bool has_values;
} InferredField;

#endif

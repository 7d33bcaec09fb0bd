/* What a reader is asked for, and what inference finds. */
#ifndef WEIR_FORMAT_FIELD_H
#define WEIR_FORMAT_FIELD_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "data/type.h"

/* The column that has the name of each row's file. */
#define FILE_COLUMN "_file"

/* The column that has a message's partition, each of which has a watermark of its own. */
#define PARTITION_COLUMN "_partition"

/* The column for JSON records that have no keys. */
#define VALUE_COLUMN "value"

/* The numbers of these two are stored. */
typedef enum DecimalMark {
    DECIMAL_UNKNOWN,
    DECIMAL_POINT,
    DECIMAL_COMMA,
} DecimalMark;

typedef enum DateOrder {
    ORDER_UNKNOWN,
    ORDER_DAY_FIRST,
    ORDER_MONTH_FIRST,
    ORDER_YEAR_FIRST,
} DateOrder;

/* What settles values that can be read in two ways, such as 1,234 and 01/02/2024. */
typedef struct Notation {
    DecimalMark decimal;
    DateOrder date_order;
} Notation;

/* A column to be read. It matches a record's field by its loose name, or else by position. */
typedef struct Field {
    const char *name;
    Type type;
    bool is_needed;   /* the others are not converted, and their values are not checked */
    bool is_optional; /* has no position, and is NULL if the header lacks it: `_op`, `_diff` */
    bool is_inferred;
    bool is_guessed; /* from a pipe's start: a value that its type would cut short is a fault */
    bool is_key;     /* of its table */
    bool is_strict;  /* as COPY reads: an empty cell is no NULL, and JSON is only where it says */

    /* A binding sets these in its own copy. */
    Notation notation;
    bool takes_common_nulls; /* NA and its kin, unless it is a text */
    bool doubts_thousands;   /* 2.000 is a fault, since nothing has said which mark is which */
} Field;

/* Something that a reader has assumed, or that its user may not expect. */
typedef struct Remark {
    const char *message; /* NULL if there is none */
    const char *hint;
} Remark;

typedef struct InferredField {
    const char *name; /* as the source spells it; never empty, and no other matches it loosely */
    Type type;

    /*
     * For an integer, date, timestamp or epoch field that was checked against a whole file: the
     * furthest that a value lies behind the highest one before it, in its own units, saturating.
     */
    int64_t disorder;
    bool has_values;

    /* If all its numbers could be recent times since the Unix epoch, their unit. Else 0. */
    int64_t epoch_unit_ns;

    /* These two are for a source whose peer describes its columns. */
    bool is_key;
    bool is_time; /* in the unit above, if any. Its `disorder` is the period of its query, if any */

    /* The rest is not stored. */
    Remark remark;
    bool is_nearly_time; /* a text, though some of its values are dates */
    Notation notation;   /* where its values depend on that */
    bool has_common_nulls;
    bool has_unit; /* in a row under the header */
} InferredField;

#endif

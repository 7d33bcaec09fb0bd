/*
 * What a run of values says about their column's type.
 *
 *   boolean        bigint < double        date < timestamp < timestamptz        all < text
 *   jsonb          bigint < numeric(38,0)
 *
 * A type only moves to the right, and the evidence of two runs merges into that of both, so how a
 * file is cut up never changes the result.
 *
 * Values are read twice over: with a decimal point and the day first, and with a decimal comma and
 * the month first. A column holds numbers or dates, so two readings cover both questions.
 */
#ifndef WEIR_FORMAT_EVIDENCE_H
#define WEIR_FORMAT_EVIDENCE_H

#include "data/vector.h"
#include "format/sighting.h"
#include "format/timestamp_memo.h"

enum {
    READING_COUNT = 2,
};

/* Of the numbers that sightings have. */
typedef struct Spread {
    bool has_values;
    bool starts_afresh; /* what comes next is not out of order, however low */
    int64_t lowest;
    int64_t highest; /* since order began to count */
    uint64_t disorder;
} Spread;

typedef struct ValueReading {
    TypeKind kind;         /* TYPE_UNKNOWN until there is a value */
    bool has_wide_integer; /* one that a double would round */
    bool has_stray;        /* a fraction that is not in the spread */
    bool is_proved;        /* some value makes sense in this reading alone */
    Spread spread;
} ValueReading;

/* All zeros has seen nothing. */
typedef struct Evidence {
    ValueReading readings[READING_COUNT];
    TimestampMemo memo;
    uint32_t truth_bits;

    bool has_doubt; /* some value makes sense in both readings, and they differ */
    bool doubt_has_comma;
    Excerpt doubt;

    /* For remarks. Counting stops in a run that is plainly text. */
    Excerpt latest;         /* the value that last changed a reading's kind, or made it text */
    TypeKind narrower_kind; /* what the column was before that */
    TypeKind typed_kind;    /* of the first number or time */
    size_t typed_count;
    size_t text_counts[TEXT_KIND_COUNT];
    bool has_common_nulls;
    char plain_null[8]; /* the first, or empty */
} Evidence;

/* What the options say of values. */
typedef struct Conventions {
    Notation notation;
    bool takes_common_nulls;
    bool takes_amounts;     /* such as $5, since the column is declared a number */
    bool takes_short_dates; /* such as 18.12.10, which is more often a version */
} Conventions;

/* For a column whose type its format gives. */
Evidence evidence_of_kind(TypeKind kind);

/* Of the first reading that is not text. */
TypeKind evidence_kind(const Evidence *evidence);

Notation notation_of_reading(size_t index);

/* Empty cells say nothing. */
void evidence_add(Evidence *evidence, Conventions conventions, const Cell *cells, size_t count);

/* For integers or timestamps whose type is already known. It adds only to the spread. */
void evidence_add_numbers(Evidence *evidence, const Vector *vector, size_t count);

void evidence_merge(Evidence *evidence, const Evidence *later);

#endif

/*
 * What a run of values says about their column's type.
 *
 *   boolean        bigint < double        date < timestamp < timestamptz        all < text
 *   jsonb          bigint < numeric(38,0)
 *
 * A type only moves to the right, and the evidence of two runs merges into that of both, so how a
 * file is cut up never changes the result.
 */
#ifndef WEIR_FORMAT_EVIDENCE_H
#define WEIR_FORMAT_EVIDENCE_H

#include "data/vector.h"
#include "format/cell.h"
#include "format/field.h"
#include "format/timestamp_memo.h"

/* Of integers, or of dates and timestamps in microseconds. */
typedef struct Spread {
    bool has_values;
    int64_t lowest;
    int64_t highest;
    uint64_t disorder;
} Spread;

/* All zeros has seen nothing. */
typedef struct Evidence {
    TypeKind kind;         /* TYPE_UNKNOWN until there is a value */
    bool has_wide_integer; /* one that a double would round */
    Spread spread;
    TimestampMemo memo;
    Excerpt latest;         /* the value that last widened `kind` */
    TypeKind narrower_kind; /* what it was before that */
} Evidence;

/* Empty cells say nothing. */
void evidence_add(Evidence *evidence, const Cell *cells, size_t count);

/* For integers or timestamps whose type is already known. It adds only to the spread. */
void evidence_add_numbers(Evidence *evidence, const Vector *vector, size_t count);

void evidence_merge(Evidence *evidence, const Evidence *later);

/* Sets all but the name. */
void evidence_conclude(const Evidence *evidence, InferredField *field);

#endif

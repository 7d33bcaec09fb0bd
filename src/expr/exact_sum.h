/*
 * The exact sum of floats, which may be taken out again and leave no trace.
 *
 * It is mantissa × 2^exponent for as long as that fits in 128 bits, as it does for most real
 * data. After that, or once a NaN or an infinity comes, it is a fixed-point number wide enough for
 * any double, in the manner of Kulisch's long accumulator.
 */
#ifndef WEIR_EXPR_EXACT_SUM_H
#define WEIR_EXPR_EXACT_SUM_H

#include "data/encoding.h"
#include "state/heap.h"

typedef struct WideSum WideSum;

/* Starts zeroed. */
typedef struct ExactSum {
    union {
        Int128 mantissa;
        WideSum *wide;
    };
    int32_t exponent;
    bool is_wide;
} ExactSum;

bool exact_sum_add(ExactSum *sum, double value, int64_t weight, Heap *heap);

/* Correctly rounded to TYPE_DOUBLE or TYPE_REAL. */
double exact_sum_value(const ExactSum *sum, TypeKind kind);

/* Back to zero, and to the narrow form. */
void exact_sum_reset(ExactSum *sum, Heap *heap);

void exact_sum_encode(const ExactSum *sum, Buffer *buffer);
bool exact_sum_add_encoded(ExactSum *sum, Decoder *decoder, int64_t weight, Heap *heap);

#endif

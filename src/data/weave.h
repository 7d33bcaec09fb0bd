/* Merging two batches by time. */
#ifndef WEIR_DATA_WEAVE_H
#define WEIR_DATA_WEAVE_H

#include "data/batch.h"

/* The front of a sequence of rows. If it `continues`, more rows lie behind the batch. */
typedef struct Strand {
    Batch batch;
    bool continues;
} Strand;

/* A prefix of each of two strands, and the order in which their rows come. */
typedef struct Weave {
    Batch first;
    Batch second;
    size_t count;
    const uint32_t *rows; /* the first's rows count from 0, and the second's follow them */
} Weave;

/*
 * Takes up to `max_rows`, and stops where a strand that continues runs out. At equal times the
 * first strand goes first.
 */
bool weave_by_time(Weave *weave, const Strand *first, const Strand *second, size_t max_rows,
                   Arena *arena);

/* The woven rows as one batch. The strands must have the same columns. */
bool weave_to_batch(const Weave *weave, Batch *batch, Arena *arena);

#endif

/*
 * A batch as bytes, a column at a time. See data/encoding.h for integers and types.
 *
 *   batch  := count, column count, times, weights, column...
 *   series := 0, the one number | 1, each number less the one before it
 *   column := 0 (it has no values) | 1, type, values | 2, type, a byte for each NULL, values
 *
 * Integers are a series, floats 8 bytes and decimals 16, lowest first. Strings are their lengths
 * and bytes, and intervals their months, days and microseconds.
 */
#ifndef WEIR_DATA_BATCH_ENCODING_H
#define WEIR_DATA_BATCH_ENCODING_H

#include "data/batch.h"
#include "data/encoding.h"

/* The times need not be in order. */
void encode_batch(Buffer *buffer, const Batch *batch);

/* Long strings borrow the decoder's bytes. If it fails and the decoder has not, memory ran out. */
bool decode_batch(Decoder *decoder, Batch *batch, Arena *arena);

#endif

/*
 * A value as one integer, for histograms and the predicate index.
 *
 * Equal values have equal keys, and a greater value never has a lesser key. Different values may
 * share one, so a range of keys can hold more than the range of values that it stands for.
 */
#ifndef WEIR_DATA_ORDER_KEY_H
#define WEIR_DATA_ORDER_KEY_H

#include "data/vector.h"

/* Both ends are in it. */
typedef struct KeyRange {
    int64_t low;
    int64_t high;
} KeyRange;

bool type_has_order_keys(Type type);

/* A string's key is its first bytes; or else its hash, which tells more apart but has no order. */
int64_t order_key(Type type, const void *value, bool hashes_strings);

#endif

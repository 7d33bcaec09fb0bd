/*
 * Several values and an order as one BYTEA, which an accumulator takes as its only argument.
 *
 *   | keys, each in its direction | values, ascending | the values' length in 4 bytes |
 *
 * Two packs compare as their keys do, and then as their values.
 */
#ifndef WEIR_EXPR_AGGREGATES_PACKING_H
#define WEIR_EXPR_AGGREGATES_PACKING_H

#include "data/ordered_bytes.h"
#include "expr/expr.h"

/* The first `key_count` operands are keys. A NULL is packed as any other value is. */
const Expr *expr_pack(ExprBuilder builder, const Expr *const *operands, size_t count,
                      const Direction *directions, size_t key_count);

/* The first value of a pack. */
const Expr *expr_unpack(ExprBuilder builder, const Expr *pack, Type type);

/* The values that are left to read. They borrow the pack's bytes. */
typedef struct PackedValues {
    const char *next;
    const char *end;
} PackedValues;

PackedValues packed_values(const String *pack);

static inline bool packed_read(PackedValues *values, Type type, Arena *arena, Value *value)
{
    return ordered_bytes_read(&values->next, type, (Direction){0}, arena, value);
}

#endif

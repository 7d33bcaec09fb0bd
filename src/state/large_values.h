/*
 * Large strings, which all who keep them share.
 *
 * Whoever first keeps one copies it. The engine then knows that copy by its address, so the next to
 * keep it only adds a hold, and it passes through queues, windows and joins without being copied
 * again. Its bytes count against one of its holders.
 *
 *   registry -> value -> hold -> hold          each hold is also on the list of its holder
 */
#ifndef WEIR_STATE_LARGE_VALUES_H
#define WEIR_STATE_LARGE_VALUES_H

#include "data/batch.h"

enum {
    LARGE_VALUE_BYTES = 4096,
};

/* What one container holds. It has a NULL pointer until it first does, and may then move. */
typedef struct Holder Holder;

static inline bool string_is_large(const String *string)
{
    return string->length >= LARGE_VALUE_BYTES;
}

bool batch_has_large_value(const Batch *batch);

/* Makes the string's bytes last until it is let go as often as it was kept. */
bool holder_keep(Holder **holder, Memory *memory, String *string);
void holder_let_go(Holder *holder, const String *string);

/* Lets go of all. */
void holder_release(Holder **holder);
size_t holder_bytes(const Holder *holder);

#endif

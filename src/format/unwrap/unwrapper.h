/* A file's stages in a row, each with the bytes that wait for it. All zeros has no stage. */
#ifndef WEIR_FORMAT_UNWRAP_UNWRAPPER_H
#define WEIR_FORMAT_UNWRAP_UNWRAPPER_H

#include "format/unwrap/stage.h"

typedef struct Basin {
    Buffer bytes;
    size_t start;
    bool has_ended; /* nothing more will flow in */
} Basin;

/* ByteStage i takes from basin i, and fills the next. */
typedef struct Unwrapper {
    ByteStage *stages[WRAPPING_COUNT];
    Basin basins[WRAPPING_COUNT + 1];
    size_t count;
    WrappingKind innermost;
} Unwrapper;

void unwrapper_release(Unwrapper *unwrapper);

/*
 * Adds a stage after the others. It starts with the bytes of `head`, which are all that have come
 * out so far, and which it takes over.
 */
bool unwrapper_add(Unwrapper *unwrapper, Wrapping wrapping, const char *file, Buffer *head,
                   bool has_ended, Error *error);

/* The basin that the caller fills. */
Basin *unwrapper_intake(Unwrapper *unwrapper);

/* Copies up to `size` bytes. If there are none, it has ended, or else its intake must be filled. */
bool unwrapper_take(Unwrapper *unwrapper, char *target, size_t size, size_t *count, Error *error);

bool unwrapper_has_ended(const Unwrapper *unwrapper);

#endif

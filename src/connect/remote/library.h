/* A connector's library, which is loaded when the first connection needs it. */
#ifndef WEIR_CONNECT_REMOTE_LIBRARY_H
#define WEIR_CONNECT_REMOTE_LIBRARY_H

#include "base/error.h"
#include "base/shared_library.h"

typedef struct ClientLibrary {
    const char *const *names; /* end in NULL */
    const char *package;      /* Debian's */
    const LibrarySymbol *symbols;
    size_t symbol_count;
    void (*set_up)(void *context); /* once it is loaded; may be NULL */
    bool is_loaded;
} ClientLibrary;

/* Any thread may call it. */
bool client_library_load(ClientLibrary *library, Error *error);

#endif

#include "base/shared_library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static bool find_symbols(void *handle, const LibrarySymbol *symbols, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(handle, symbols[i].name);
        if (address == NULL) {
            return false;
        }
        memcpy(symbols[i].slot, (const void *)&address, sizeof address);
    }
    return true;
}

LoadResult shared_library_load(const char *const *names, const LibrarySymbol *symbols,
                               size_t symbol_count)
{
    LoadResult result = {0};
    for (; *names != NULL && !result.is_loaded; names++) {
        void *handle = dlopen(*names, RTLD_NOW | RTLD_LOCAL);
        result.is_loaded = handle != NULL && find_symbols(handle, symbols, symbol_count);
        const char *reason = result.is_loaded ? NULL : dlerror();
        if (reason != NULL && result.failure[0] == '\0') {
            snprintf(result.failure, sizeof result.failure, "%s", reason);
        }
    }
    return result;
}

#include "connect/remote/library.h"

#include "connect/remote/link.h"

bool client_library_load(ClientLibrary *library, Error *error)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    LoadResult result = {.is_loaded = true};
    pthread_mutex_lock(&mutex);
    if (!library->is_loaded) {
        result = shared_library_load(library->names, library->symbols, library->symbol_count);
        library->is_loaded = result.is_loaded;
        if (result.is_loaded && library->set_up != NULL) {
            keep_signal_handling(library->set_up, NULL);
        }
    }
    pthread_mutex_unlock(&mutex);
    if (result.is_loaded) {
        return true;
    }
    error_set(error, SQLSTATE_UNDEFINED_FILE, "the connector needs %s, which cannot be loaded: %s",
              library->names[0], result.failure);
    return error_hint(error, "install it; on Debian: sudo apt-get install %s", library->package);
}

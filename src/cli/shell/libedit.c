#include "cli/shell/libedit.h"

#include <dlfcn.h>
#include <string.h>

/* Debian's name for it, and that of its own releases. */
static const char *const LIBRARY_NAMES[] = {"libedit.so.2", "libedit.so.0"};

bool libedit_load(Libedit *library)
{
    const struct {
        const char *name;
        void *slot;
    } functions[] = {
        {"el_init", &library->init},
        {"el_end", &library->end},
        {"el_gets", &library->gets},
        {"el_set", &library->set},
        {"el_wset", &library->set_wide},
        {"el_source", &library->source},
        {"el_resize", &library->resize},
        {"el_line", &library->line},
        {"el_insertstr", &library->insert},
        {"el_deletestr", &library->erase},
        {"history_init", &library->history_init},
        {"history_end", &library->history_end},
        {"history", &library->history},
    };
    void *handle = NULL;
    for (size_t i = 0; handle == NULL && i < sizeof LIBRARY_NAMES / sizeof *LIBRARY_NAMES; i++) {
        handle = dlopen(LIBRARY_NAMES[i], RTLD_NOW | RTLD_LOCAL);
    }
    bool is_loaded = handle != NULL;
    for (size_t i = 0; is_loaded && i < sizeof functions / sizeof *functions; i++) {
        void *address = dlsym(handle, functions[i].name);
        memcpy(functions[i].slot, &address, sizeof address);
        is_loaded = address != NULL;
    }
    return is_loaded;
}

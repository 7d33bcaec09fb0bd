#include "cli/shell/libedit.h"

#include "base/shared_library.h"

/* Debian's name for it, and that of its own releases. */
static const char *const LIBRARY_NAMES[] = {"libedit.so.2", "libedit.so.0", NULL};

bool libedit_load(Libedit *library)
{
    const LibrarySymbol functions[] = {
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
    size_t count = sizeof functions / sizeof *functions;
    return shared_library_load(LIBRARY_NAMES, functions, count).is_loaded;
}

#include "connect/http/libcurl.h"

#include "connect/remote/library.h"

Libcurl libcurl;

static const LibrarySymbol SYMBOLS[] = {
    {"curl_global_init", (void *)&libcurl.global_init},
    {"curl_easy_init", (void *)&libcurl.easy_init},
    {"curl_easy_cleanup", (void *)&libcurl.easy_cleanup},
    {"curl_easy_setopt", (void *)&libcurl.easy_setopt},
    {"curl_easy_getinfo", (void *)&libcurl.easy_getinfo},
    {"curl_easy_strerror", (void *)&libcurl.easy_strerror},
    {"curl_slist_append", (void *)&libcurl.slist_append},
    {"curl_slist_free_all", (void *)&libcurl.slist_free_all},
    {"curl_multi_init", (void *)&libcurl.multi_init},
    {"curl_multi_cleanup", (void *)&libcurl.multi_cleanup},
    {"curl_multi_add_handle", (void *)&libcurl.multi_add_handle},
    {"curl_multi_remove_handle", (void *)&libcurl.multi_remove_handle},
    {"curl_multi_perform", (void *)&libcurl.multi_perform},
    {"curl_multi_wait", (void *)&libcurl.multi_wait},
    {"curl_multi_info_read", (void *)&libcurl.multi_info_read},
};

static void set_up(void *context)
{
    (void)context;
    libcurl.global_init(CURL_GLOBAL_DEFAULT);
}

bool libcurl_load(Error *error)
{
    static const char *const names[] = {"libcurl.so.4", "libcurl-gnutls.so.4", NULL};
    static ClientLibrary library = {names, "libcurl4", SYMBOLS,
                                    .symbol_count = sizeof SYMBOLS / sizeof *SYMBOLS,
                                    .set_up = set_up};
    return client_library_load(&library, error);
}

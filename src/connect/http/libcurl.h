/* The functions of libcurl that webhooks need. */
#ifndef WEIR_CONNECT_HTTP_LIBCURL_H
#define WEIR_CONNECT_HTTP_LIBCURL_H

#include <curl/curl.h>

#include "base/error.h"

typedef struct Libcurl {
    __typeof__(curl_global_init) *global_init;
    __typeof__(curl_easy_init) *easy_init;
    __typeof__(curl_easy_cleanup) *easy_cleanup;
    __typeof__(curl_easy_setopt) *easy_setopt;
    __typeof__(curl_easy_getinfo) *easy_getinfo;
    __typeof__(curl_easy_strerror) *easy_strerror;
    __typeof__(curl_slist_append) *slist_append;
    __typeof__(curl_slist_free_all) *slist_free_all;
    __typeof__(curl_multi_init) *multi_init;
    __typeof__(curl_multi_cleanup) *multi_cleanup;
    __typeof__(curl_multi_add_handle) *multi_add_handle;
    __typeof__(curl_multi_remove_handle) *multi_remove_handle;
    __typeof__(curl_multi_perform) *multi_perform;
    __typeof__(curl_multi_wait) *multi_wait;
    __typeof__(curl_multi_info_read) *multi_info_read;
} Libcurl;

/* Its functions are there once `libcurl_load` has succeeded. */
extern Libcurl libcurl;

bool libcurl_load(Error *error);

#endif

/* The pieces of JSON that the server writes itself. Rows come from the engine. */
#ifndef WEIR_SERVER_HTTP_JSON_H
#define WEIR_SERVER_HTTP_JSON_H

#include "base/buffer.h"
#include "weir.h"

/* A byte that is not UTF-8 becomes U+FFFD. */
void json_append_string(Buffer *json, const char *text);
void json_append_bytes(Buffer *json, const char *text, size_t length);

/* `,"name":"text"`, unless the text is empty. */
void json_append_member(Buffer *json, const char *name, const char *text);

/* {"error":{"sqlstate":...}} */
void json_append_error(Buffer *json, const weir_error *error);

/* [{"name":...,"type":...},...] */
void json_append_columns(Buffer *json, const weir_result *result);

/* Marks each column that has the name of an earlier one. False if there is none. */
bool json_find_repeated_names(const weir_result *result, bool *is_repeated);

/*
 * Appends a row's object. A reader would keep only one of two equal keys, so a repeated one gets
 * the number of its column, as in "count:2". `is_repeated` may be NULL for none.
 */
void json_append_row(Buffer *json, weir_string object, const bool *is_repeated);

#endif

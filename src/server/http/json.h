/* The pieces of JSON that the server writes itself. Rows come from the engine. */
#ifndef WEIR_SERVER_HTTP_JSON_H
#define WEIR_SERVER_HTTP_JSON_H

#include "base/buffer.h"
#include "weir.h"

/* A byte that is not UTF-8 becomes U+FFFD. */
void json_append_string(Buffer *json, const char *text);

/* `,"name":"text"`, unless the text is empty. */
void json_append_member(Buffer *json, const char *name, const char *text);

/* {"error":{"sqlstate":...}} */
void json_append_error(Buffer *json, const weir_error *error);

/* [{"name":...,"type":...},...] */
void json_append_columns(Buffer *json, const weir_result *result);

#endif

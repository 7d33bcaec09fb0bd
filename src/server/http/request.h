/* Requests, one after another, read from bytes that may be cut anywhere. llhttp has the grammar. */
#ifndef WEIR_SERVER_HTTP_REQUEST_H
#define WEIR_SERVER_HTTP_REQUEST_H

#include <llhttp.h>

#include "base/buffer.h"
#include "weir.h"

enum {
    MOST_HEAD_BYTES = 32 * 1024,
};

typedef enum RequestStatus {
    REQUEST_NEEDS_MORE,
    REQUEST_HEAD, /* and a body follows */
    REQUEST_WHOLE,
    REQUEST_MALFORMED,
    REQUEST_HEAD_TOO_LONG,
    REQUEST_BODY_TOO_LONG,
    REQUEST_OUT_OF_MEMORY,
} RequestStatus;

typedef struct Request {
    llhttp_t parser;
    uint64_t most_body_bytes;
    RequestStatus status;
    size_t head_bytes; /* read so far */
    bool has_head;

    /* The target, and then each header's name and value, all ending in NULs. */
    Buffer head;
    Buffer body;
    llhttp_method_t method;
    bool is_version_1_1;
    bool keeps_alive;
} Request;

/* It must not move afterwards. */
void request_init(Request *request, uint64_t most_body_bytes, Memory *memory);
void request_release(Request *request);

/* Forgets a whole request, to read the next. */
void request_clear(Request *request);

/* Reads up to the end of the head or of the request, and says how many bytes that took. */
RequestStatus request_read(Request *request, weir_string input, size_t *used_bytes);

/* After REQUEST_MALFORMED. */
const char *request_complaint(const Request *request);

/* The target up to its "?", still with its escapes. */
weir_string request_path(const Request *request);

/* What follows the "?", or "". */
const char *request_query(const Request *request);

/* The value of a parameter in the query, or NULL bytes. */
weir_string request_parameter(const Request *request, const char *name);

/* The first of that name, or NULL. */
const char *request_header(const Request *request, const char *name);

/* Whether the Content-Type is this one, whatever its parameters. */
bool request_has_type(const Request *request, const char *type);

/* The first byte of the body that is neither white space nor a byte order mark, and the rest. */
weir_string request_content(const Request *request);

bool string_equals(weir_string string, const char *text);

#endif

/*
 * The answer to a request.
 *
 * Its body is held until it ends, so that a failure can still choose the status. One that is long
 * or continuous is flushed, and goes on in chunks. A failure after that appends the error and cuts
 * the connection short of the last chunk, so that no client takes the part for the whole.
 */
#ifndef WEIR_SERVER_HTTP_REPLY_H
#define WEIR_SERVER_HTTP_REPLY_H

#include "server/connection.h"
#include "server/http/request.h"

typedef enum ReplyStage {
    REPLY_HELD,
    REPLY_IN_CHUNKS,
    REPLY_IN_EVENTS, /* in chunks of server-sent events, which have their own way to fail */
} ReplyStage;

typedef struct Reply {
    Connection *connection;
    const Request *request;
    const char *type; /* of the content */
    Buffer headers;   /* further lines */
    Buffer body;
    ReplyStage stage;
    bool closes; /* the connection, even if the request would keep it */
    bool has_ended;

    /* The stage that the client has seen, as of the last time that the output was handed on. */
    ReplyStage released_stage;
    uint64_t release_count;
    bool has_written;
} Reply;

extern const char TYPE_JSON[];
extern const char TYPE_EVENTS[];

void reply_init(Reply *reply, Connection *connection, const Request *request);
void reply_release(Reply *reply);

/* Makes it ready for the next request. */
void reply_clear(Reply *reply);

/* "100 Continue". */
void reply_invite_body(Reply *reply);

/* Sends the body so far, under the status 200. */
void reply_flush(Reply *reply);

/* Each of these ends it. */
void reply_end(Reply *reply, int status);
void reply_refuse(Reply *reply, int status, const weir_error *error);
void reply_fail(Reply *reply, const weir_error *error); /* with the status for its SQLSTATE */

/* Whether what it wrote last was taken back. If so, it returns to where the client is. */
bool reply_rewind(Reply *reply);

#endif

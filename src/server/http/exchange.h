/* A request with its reply, and the routes that make one from the other. */
#ifndef WEIR_SERVER_HTTP_EXCHANGE_H
#define WEIR_SERVER_HTTP_EXCHANGE_H

#include "base/arena.h"
#include "base/error.h"
#include "server/http/reply.h"
#include "server/http/request.h"

#define SQLSTATE_PROTOCOL_VIOLATION "08P01"

typedef enum RowFormat {
    ROWS_AS_JSON,
    ROWS_AS_JSON_LINES,
    ROWS_AS_CSV,
    ROWS_AS_EVENTS,
} RowFormat;

/* A value from a JSON request. */
typedef struct Argument {
    uint32_t oid;     /* 0 leaves the type to the context */
    weir_string text; /* NULL bytes for null */
} Argument;

/* How far a route has come. It starts zeroed for each request. */
typedef struct Progress {
    weir_session *session;
    weir_statement *statement;
    size_t statement_count; /* of those that have been prepared */
    weir_string sql;
    size_t offset; /* of what is next, in the SQL or the body */
    Argument *arguments;
    size_t argument_count;

    RowFormat format;
    size_t result_count;          /* of those with columns */
    const bool *is_name_repeated; /* for each column of this one, if any is */
    bool has_begun_result;
    bool has_written_row;
    bool has_timeout; /* which then has the alarm to itself */
    bool is_live;     /* a continuous query has caught up */
    bool is_feeding;  /* COPY waits for the rest of the body */
    size_t notice_count;

    void *state; /* what only its own route knows of, in the arena */
} Progress;

typedef struct Exchange {
    Connection *connection;
    Request request;
    Reply reply;
    Progress progress;
    Arena arena;      /* for one request */
    Buffer notices;   /* JSON objects, with commas between them */
    weir_string name; /* the end of the path, unescaped */
} Exchange;

typedef struct Route {
    const char *path; /* if it ends in a slash and is longer than that, a name follows */
    llhttp_method_t method;
    bool is_public;                /* it needs no secret, and gets no session */
    const char *const *parameters; /* that its query may have, up to a NULL; or NULL for any */

    /* Either may end the reply. Until one has, `resume` is called as `advance` is. */
    void (*start)(Exchange *exchange);
    void (*resume)(Exchange *exchange);

    /* For a route that has a `state`; either may be NULL. The first may come during a chore. */
    void (*alarm)(Exchange *exchange);
    void (*release)(void *state);
} Route;

extern const Route SQL_ROUTE;
extern const Route SUBSCRIBE_ROUTE;
extern const Route INGEST_ROUTE;
extern const Route METRICS_ROUTE;
extern const Route WATCH_ROUTE;
extern const Route CHECK_ROUTE;
extern const Route UPLOAD_ROUTE;
extern const Route PAGE_ROUTE;
extern const Route ASSET_ROUTE;

/* These end the reply, and return false. */
bool exchange_refuse(Exchange *exchange, int status, const Error *error);
bool exchange_refuse_value(Exchange *exchange, const char *parameter, const char *choices);
bool exchange_fail_as_engine(Exchange *exchange);
bool exchange_run_out_of_memory(Exchange *exchange);

/* Makes a statement of the server's own the current one, or ends the reply. */
bool exchange_prepare(Exchange *exchange, const char *sql);

/* `before "name" after`, with the name of the path quoted. NULL if memory ran out. */
const char *exchange_sql_with_name(Exchange *exchange, const char *before, const char *after);

/* The text with its escapes, such as %20, undone. NULL once it has refused. */
const char *exchange_unescape(Exchange *exchange, weir_string text);

/* Goes on with the current COPY, which takes this data a piece at a time. True once it is done. */
bool exchange_run_copy(Exchange *exchange, const Buffer *data);

/* `connection_step` for the current statement. A failure ends the reply. */
weir_status exchange_step(Exchange *exchange, weir_rows **rows);

void exchange_finalize(Exchange *exchange);

void exchange_add_notice(Exchange *exchange, bool is_incident, const char *message,
                         const char *hint);

/* Appends the members "notices" and "notice_count", if there were any. */
void exchange_append_notices(Exchange *exchange);

#endif

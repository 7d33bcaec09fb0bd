/*
 * A connection reads a head, then a body, and then runs its route. Each request has a session of
 * its own, so that nothing passes from one to the next.
 */
#include "server/http/protocol.h"

#include <inttypes.h>
#include <strings.h>

#include "server/http/routes.h"

typedef enum Stage {
    READING_HEAD,
    READING_BODY,
    RUNNING,
} Stage;

typedef struct Http {
    Exchange exchange;
    Stage stage;
    const Route *route;
} Http;

static const Limits *limits_of(const Http *http)
{
    return &connection_policy(http->exchange.connection)->limits;
}

static void *http_open(Connection *connection)
{
    Memory *memory = connection_memory(connection);
    Http *http = memory_allocate_zeroed(memory, 1, sizeof *http);
    if (http == NULL) {
        return NULL;
    }
    Exchange *exchange = &http->exchange;
    exchange->connection = connection;
    request_init(&exchange->request, (uint64_t)limits_of(http)->message_bytes, memory);
    reply_init(&exchange->reply, connection, &exchange->request);
    arena_init(&exchange->arena, memory);
    buffer_init(&exchange->notices, memory);
    return http;
}

static void release_progress(Http *http)
{
    Exchange *exchange = &http->exchange;
    exchange_finalize(exchange);
    if (exchange->progress.state != NULL && http->route->release != NULL) {
        http->route->release(exchange->progress.state);
    }
    exchange->progress = (Progress){0};
}

static void http_close(void *state)
{
    Http *http = state;
    Exchange *exchange = &http->exchange;
    release_progress(http);
    request_release(&exchange->request);
    reply_release(&exchange->reply);
    arena_release(&exchange->arena);
    buffer_release(&exchange->notices);
    memory_free(http);
}

static void forget_exchange(Http *http)
{
    Exchange *exchange = &http->exchange;
    release_progress(http);
    connection_log_out(exchange->connection);
    connection_set_alarm(exchange->connection, 0);
    request_clear(&exchange->request);
    reply_clear(&exchange->reply);
    buffer_clear(&exchange->notices);
    arena_release(&exchange->arena);
    arena_init(&exchange->arena, connection_memory(exchange->connection));
    http->stage = READING_HEAD;
}

/* There is no telling where the next request would start. */
static void refuse_unread(Http *http, RequestStatus status)
{
    Exchange *exchange = &http->exchange;
    Error error = {0};
    exchange->reply.closes = true;
    if (status == REQUEST_HEAD_TOO_LONG) {
        error_set(&error, SQLSTATE_LIMIT_EXCEEDED, "the request's head is longer than %d bytes",
                  MOST_HEAD_BYTES);
        exchange_refuse(exchange, 431, &error);
    } else if (status == REQUEST_BODY_TOO_LONG) {
        error_set(&error, SQLSTATE_LIMIT_EXCEEDED,
                  "the request's body is longer than %" PRId64 " bytes",
                  limits_of(http)->message_bytes);
        error_hint(&error, "send it in parts, or raise the server's --max-message");
        exchange_refuse(exchange, 413, &error);
    } else if (status == REQUEST_MALFORMED) {
        error_set(&error, SQLSTATE_PROTOCOL_VIOLATION, "this is not an HTTP request");
        error_detail(&error, "%s", request_complaint(&exchange->request));
        exchange_refuse(exchange, 400, &error);
    } else {
        exchange_run_out_of_memory(exchange);
    }
}

/* A reply that comes before the body closes the connection, which saves reading that body. */
static void admit_before_body(Http *http)
{
    Exchange *exchange = &http->exchange;
    exchange->reply.closes = true;
    http->route = routes_admit(exchange);
    if (http->route == NULL) {
        return;
    }
    if (http->route->is_public) {
        http->route->start(exchange);
        return;
    }
    exchange->reply.closes = false;
    http->stage = READING_BODY;
    const char *expectation = request_header(&exchange->request, "Expect");
    if (expectation != NULL && strcasecmp(expectation, "100-continue") == 0 &&
        exchange->request.is_version_1_1) {
        reply_invite_body(&exchange->reply);
    }
}

static void start_route(Http *http)
{
    Exchange *exchange = &http->exchange;
    if (http->stage == READING_HEAD) {
        http->route = routes_admit(exchange);
    }
    http->stage = RUNNING;
    connection_set_alarm(exchange->connection, 0);
    if (http->route != NULL) {
        http->route->start(exchange);
    }
}

/* False if there was nothing to read. */
static bool read_request(Http *http)
{
    Connection *connection = http->exchange.connection;
    weir_string input = connection_input(connection);
    if (input.length == 0) {
        return false;
    }
    size_t used_bytes;
    RequestStatus status = request_read(&http->exchange.request, input, &used_bytes);
    connection_consume(connection, used_bytes);
    if (status == REQUEST_HEAD) {
        admit_before_body(http);
    } else if (status == REQUEST_WHOLE) {
        start_route(http);
    } else if (status != REQUEST_NEEDS_MORE) {
        refuse_unread(http, status);
    }
    if (http->stage == READING_BODY) {
        connection_set_alarm(connection, limits_of(http)->login_ms);
    }
    return true;
}

static void http_advance(void *state)
{
    Http *http = state;
    Exchange *exchange = &http->exchange;
    const Reply *reply = &exchange->reply;
    while (!connection_should_yield(exchange->connection)) {
        if (http->stage == RUNNING) {
            http->route->resume(exchange);
            if (!reply->has_ended) {
                return;
            }
        } else if (!read_request(http)) {
            return;
        }
        if (reply->has_ended && reply->closes) {
            return;
        }
        if (reply->has_ended) {
            forget_exchange(http);
        }
    }
}

static bool http_is_idle(const void *state)
{
    const Http *http = state;
    return http->stage == READING_HEAD;
}

static size_t http_backlog(const void *state)
{
    const Http *http = state;
    const weir_statement *statement = http->exchange.progress.statement;
    return statement == NULL ? 0 : weir_statement_backlog(statement);
}

static void http_notice(void *state, bool is_incident, const char *message, const char *hint)
{
    Http *http = state;
    exchange_add_notice(&http->exchange, is_incident, message, hint);
}

/* A comment now and then keeps a proxy from closing a quiet subscription. */
static void http_alarm(void *state)
{
    Http *http = state;
    Exchange *exchange = &http->exchange;
    Reply *reply = &exchange->reply;
    if (http->stage == READING_BODY) {
        weir_error reason = reason_of("08006", "the rest of the request's body did not come",
                                      "the limit on a pause is the server's --login-timeout");
        reply->closes = true;
        reply_fail(reply, &reason);
    } else if (exchange->progress.state != NULL && http->route->alarm != NULL) {
        http->route->alarm(exchange);
    } else if (exchange->progress.has_timeout) {
        connection_cancel(exchange->connection, CANCELED_BY_TIMEOUT);
    } else if (reply->stage == REPLY_IN_EVENTS) {
        buffer_append_text(&reply->body, ": keep-alive\n\n");
        reply_flush(reply);
        connection_set_alarm(exchange->connection, limits_of(http)->keep_alive_ms);
    }
}

/* Between requests, nobody is waiting for an answer. */
static void http_farewell(void *state, const weir_error *reason)
{
    Http *http = state;
    Exchange *exchange = &http->exchange;
    if (reply_rewind(&exchange->reply) || exchange->request.head_bytes > 0) {
        exchange->reply.closes = true;
        reply_fail(&exchange->reply, reason);
    }
}

const Protocol HTTP_PROTOCOL = {
    .name = "HTTP",
    .open = http_open,
    .advance = http_advance,
    .is_idle = http_is_idle,
    .backlog = http_backlog,
    .notice = http_notice,
    .alarm = http_alarm,
    .farewell = http_farewell,
    .close = http_close,
};

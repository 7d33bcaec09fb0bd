/* POST /v1/sql, whose statements are one transaction, and GET /v1/subscribe/NAME. */
#include "server/http/arguments.h"
#include "server/http/results.h"

static const char *const PARAMETERS[] = {"format", NULL};

static void refuse_copy(Exchange *exchange)
{
    Error error = {0};
    error_set(&error, SQLSTATE_NOT_SUPPORTED, "COPY cannot use STDIN or STDOUT over HTTP");
    error_hint(&error, "send rows to /v1/ingest/NAME, and get them with /v1/sql?format=csv");
    exchange_refuse(exchange, 400, &error);
}

/* True once the current statement is done, and has been finalized. */
static bool run_statement(Exchange *exchange)
{
    Connection *connection = exchange->connection;
    while (!connection_should_yield(connection)) {
        weir_rows *rows;
        weir_status status = exchange_step(exchange, &rows);
        if (status == WEIR_ERROR || (status == WEIR_WAIT && connection_is_held(connection))) {
            return false;
        }
        if (weir_statement_copy(exchange->progress.statement).direction != WEIR_NO_COPY) {
            refuse_copy(exchange);
            return false;
        }
        if (!results_begin_statement(exchange)) {
            return false;
        }
        if (status == WEIR_WAIT) {
            results_catch_up(exchange);
            return false;
        }
        if (status == WEIR_DONE) {
            results_end_statement(exchange);
            exchange_finalize(exchange);
            return true;
        }
        if (!results_add_rows(exchange, rows)) {
            return false;
        }
    }
    return false;
}

static void commit(Exchange *exchange)
{
    weir_session *session = exchange->progress.session;
    Error error = {0};
    if (exchange->progress.statement_count == 0) {
        error_set(&error, SQLSTATE_SYNTAX_ERROR, "the request has no SQL");
        error_hint(&error, "put it in the body, as with curl --data-binary 'SELECT 1'");
        exchange_refuse(exchange, 400, &error);
    } else if (weir_session_end_batch(session) != WEIR_OK) {
        exchange_fail_as_engine(exchange);
    } else if (weir_session_transaction(session) != WEIR_NO_TRANSACTION) {
        error_set(&error, SQLSTATE_ACTIVE_TRANSACTION,
                  "the request leaves a transaction open, so that is rolled back");
        error_hint(&error, "end it with COMMIT: a transaction cannot span requests");
        exchange_refuse(exchange, 400, &error);
    } else {
        results_end(exchange);
    }
}

/* False once the reply has ended. */
static bool prepare_next(Exchange *exchange)
{
    Progress *progress = &exchange->progress;
    if (weir_session_prepare(progress->session, progress->sql.bytes, progress->sql.length,
                             &progress->offset, &progress->statement) != WEIR_OK) {
        return exchange_fail_as_engine(exchange);
    }
    if (progress->statement == NULL) {
        commit(exchange);
        return false;
    }
    progress->statement_count++;
    int64_t timeout_ms = connection_statement_timeout_ms(exchange->connection);
    progress->has_timeout = timeout_ms > 0;
    connection_set_alarm(exchange->connection, timeout_ms);
    return arguments_bind(exchange);
}

static void resume_sql(Exchange *exchange)
{
    bool goes_on = true;
    while (goes_on) {
        goes_on = (exchange->progress.statement != NULL || prepare_next(exchange)) &&
                  run_statement(exchange);
    }
}

/* No SQL starts with a brace, and curl calls whatever it sends a form. */
static void start_sql(Exchange *exchange)
{
    const Request *request = &exchange->request;
    weir_string content = request_content(request);
    if (request_has_type(request, TYPE_JSON) || content.bytes[0] == '{') {
        if (!arguments_read(exchange)) {
            return;
        }
    } else if (content.length == 0) {
        exchange->progress.sql = content;
    } else {
        exchange->progress.sql = (weir_string){request->body.bytes, request->body.length};
    }
    if (results_begin(exchange, ROWS_AS_JSON)) {
        weir_session_begin_batch(exchange->progress.session);
    }
}

const Route SQL_ROUTE = {
    .path = "/v1/sql",
    .method = HTTP_POST,
    .parameters = PARAMETERS,
    .start = start_sql,
    .resume = resume_sql,
};

static void start_subscription(Exchange *exchange)
{
    if (results_begin(exchange, ROWS_AS_EVENTS)) {
        exchange_prepare(exchange, exchange_sql_with_name(exchange, "SUBSCRIBE", ""));
    }
}

static void resume_subscription(Exchange *exchange)
{
    if (run_statement(exchange)) {
        results_end(exchange);
    }
}

const Route SUBSCRIBE_ROUTE = {
    .path = "/v1/subscribe/",
    .method = HTTP_GET,
    .parameters = PARAMETERS,
    .start = start_subscription,
    .resume = resume_subscription,
};

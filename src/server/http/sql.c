/* POST /v1/sql, whose statements are one transaction, and GET /v1/subscribe/NAME. */
#include "server/http/arguments.h"
#include "server/http/results.h"
#include "server/http/script.h"

static const char *const PARAMETERS[] = {"format", NULL};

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
        if (!script_check_is_not_copy(exchange) || !results_begin_statement(exchange)) {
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
    if (!script_check_is_not_empty(exchange)) {
        return;
    }
    if (weir_session_end_batch(exchange->progress.session) != WEIR_OK) {
        exchange_fail_as_engine(exchange);
    } else if (script_check_is_settled(exchange)) {
        results_end(exchange);
    }
}

/* False once the reply has ended. */
static bool prepare_next(Exchange *exchange)
{
    Progress *progress = &exchange->progress;
    if (!script_prepare_next(exchange)) {
        return false;
    }
    if (progress->statement == NULL) {
        commit(exchange);
        return false;
    }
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

static void start_sql(Exchange *exchange)
{
    if (script_read(exchange) && results_begin(exchange, ROWS_AS_JSON)) {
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

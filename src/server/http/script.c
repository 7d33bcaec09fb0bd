#include "server/http/script.h"

#include "server/http/arguments.h"

/* No SQL starts with a brace, and curl calls whatever it sends a form. */
bool script_read(Exchange *exchange)
{
    const Request *request = &exchange->request;
    weir_string content = request_content(request);
    if (request_has_type(request, TYPE_JSON) || content.bytes[0] == '{') {
        return arguments_read(exchange);
    }
    exchange->progress.sql =
        content.length == 0 ? content : (weir_string){request->body.bytes, request->body.length};
    return true;
}

bool script_prepare_next(Exchange *exchange)
{
    Progress *progress = &exchange->progress;
    exchange_finalize(exchange);
    if (weir_session_prepare(progress->session, progress->sql.bytes, progress->sql.length,
                             &progress->offset, &progress->statement) != WEIR_OK) {
        return exchange_fail_as_engine(exchange);
    }
    progress->statement_count += progress->statement != NULL;
    return true;
}

bool script_check_is_not_empty(Exchange *exchange)
{
    if (exchange->progress.statement_count > 0) {
        return true;
    }
    Error error = {0};
    error_set(&error, SQLSTATE_SYNTAX_ERROR, "the request has no SQL");
    error_hint(&error, "put it in the body, as with curl --data-binary 'SELECT 1'");
    return exchange_refuse(exchange, 400, &error);
}

bool script_check_is_not_copy(Exchange *exchange)
{
    if (weir_statement_copy(exchange->progress.statement).direction == WEIR_NO_COPY) {
        return true;
    }
    Error error = {0};
    error_set(&error, SQLSTATE_NOT_SUPPORTED, "COPY cannot use STDIN or STDOUT over HTTP");
    error_hint(&error, "send rows to /v1/ingest/NAME, and get them with /v1/sql?format=csv");
    return exchange_refuse(exchange, 400, &error);
}

bool script_check_is_settled(Exchange *exchange)
{
    if (weir_session_transaction(exchange->progress.session) == WEIR_NO_TRANSACTION) {
        return true;
    }
    Error error = {0};
    error_set(&error, SQLSTATE_ACTIVE_TRANSACTION,
              "the request leaves a transaction open, so that is rolled back");
    error_hint(&error, "end it with COMMIT: a transaction cannot span requests");
    return exchange_refuse(exchange, 400, &error);
}

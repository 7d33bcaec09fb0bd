#include "server/http/exchange.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "server/http/json.h"

enum {
    MOST_NOTICES = 20,
    COPY_PIECE_BYTES = 512 * 1024, /* for each turn of the loop */
};

bool exchange_refuse(Exchange *exchange, int status, const Error *error)
{
    weir_error reason = reason_of(error->code, error->message, error->hint);
    reason.detail = error->detail;
    reply_refuse(&exchange->reply, status, &reason);
    return false;
}

bool exchange_refuse_value(Exchange *exchange, const char *parameter, const char *choices)
{
    weir_string value = request_parameter(&exchange->request, parameter);
    Error error = {0};
    error_set(&error, SQLSTATE_INVALID_PARAMETER, "%s takes %s, not \"%s\"", parameter, choices,
              excerpt_of(value.bytes, value.length).text);
    return exchange_refuse(exchange, 400, &error);
}

/* A position in SQL that the client did not write would only mislead it. */
static bool fail(Exchange *exchange, const weir_error *error)
{
    weir_error shown = *error;
    if (exchange->progress.sql.bytes == NULL) {
        shown.line = 0;
    }
    reply_fail(&exchange->reply, &shown);
    return false;
}

bool exchange_fail_as_engine(Exchange *exchange)
{
    return fail(exchange, weir_last_error(connection_engine(exchange->connection)));
}

bool exchange_run_out_of_memory(Exchange *exchange)
{
    weir_error error = reason_of(SQLSTATE_OUT_OF_MEMORY, "out of memory", "");
    return fail(exchange, &error);
}

bool exchange_prepare(Exchange *exchange, const char *sql)
{
    Progress *progress = &exchange->progress;
    exchange_finalize(exchange);
    if (sql == NULL) {
        return exchange_run_out_of_memory(exchange);
    }
    size_t offset = 0;
    return weir_session_prepare(progress->session, sql, strlen(sql), &offset,
                                &progress->statement) == WEIR_OK ||
           exchange_fail_as_engine(exchange);
}

const char *exchange_sql_with_name(Exchange *exchange, const char *before, const char *after)
{
    weir_string name = exchange->name;
    char *doubled = arena_allocate(&exchange->arena, 2 * name.length + 1);
    if (doubled == NULL) {
        return NULL;
    }
    char *end = doubled;
    for (size_t i = 0; i < name.length; i++) {
        *end++ = name.bytes[i];
        if (name.bytes[i] == '"') {
            *end++ = '"';
        }
    }
    *end = '\0';
    return arena_format(&exchange->arena, "%s \"%s\" %s", before, doubled, after);
}

/* The byte of an escape such as %20, or 0 if there is none. The text ends in a NUL. */
static char unescape(const char *text)
{
    if (!isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2])) {
        return 0;
    }
    char digits[] = {text[1], text[2], '\0'};
    return (char)strtol(digits, NULL, 16);
}

const char *exchange_unescape(Exchange *exchange, weir_string text)
{
    char *plain = arena_allocate_zeroed(&exchange->arena, text.length + 1, 1);
    if (plain == NULL) {
        exchange_run_out_of_memory(exchange);
        return NULL;
    }
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.bytes[i];
        if (byte == '%') {
            byte = unescape(text.bytes + i);
            i += 2;
        }
        if (byte == '\0') {
            Error error = {0};
            error_set(&error, SQLSTATE_PROTOCOL_VIOLATION, "the path has a bad escape");
            error_hint(&error, "write a percent sign as %%25");
            exchange_refuse(exchange, 400, &error);
            return NULL;
        }
        plain[length++] = byte;
    }
    return plain;
}

/* True once COPY has all the data. */
static bool feed_copy(Exchange *exchange, const Buffer *data)
{
    Progress *progress = &exchange->progress;
    size_t left = data->length - progress->offset;
    size_t length = left < COPY_PIECE_BYTES ? left : COPY_PIECE_BYTES;
    if (length > 0 &&
        weir_copy_write(progress->statement, data->bytes + progress->offset, length) != WEIR_OK) {
        return exchange_fail_as_engine(exchange);
    }
    progress->offset += length;
    if (length < left) {
        connection_yield(exchange->connection);
        return false;
    }
    progress->is_feeding = false;
    return weir_copy_end(progress->statement) == WEIR_OK || exchange_fail_as_engine(exchange);
}

weir_status exchange_step(Exchange *exchange, weir_rows **rows)
{
    weir_status status = connection_step(exchange->connection, exchange->progress.statement, rows);
    if (status == WEIR_ERROR) {
        fail(exchange, connection_error(exchange->connection));
    }
    return status;
}

bool exchange_run_copy(Exchange *exchange, const Buffer *data)
{
    Progress *progress = &exchange->progress;
    weir_status status = WEIR_INPUT;
    while (status == WEIR_INPUT && (!progress->is_feeding || feed_copy(exchange, data))) {
        weir_rows *rows;
        status = exchange_step(exchange, &rows);
        progress->is_feeding = status == WEIR_INPUT;
    }
    return status == WEIR_DONE;
}

void exchange_finalize(Exchange *exchange)
{
    weir_finalize(exchange->progress.statement);
    exchange->progress.statement = NULL;
}

void exchange_add_notice(Exchange *exchange, bool is_incident, const char *message,
                         const char *hint)
{
    Buffer *notices = &exchange->notices;
    if (exchange->progress.notice_count++ < MOST_NOTICES) {
        buffer_format(notices, "%s{\"kind\":\"%s\"", notices->length > 0 ? "," : "",
                      is_incident ? "incident" : "notice");
        json_append_member(notices, "message", message);
        json_append_member(notices, "hint", hint);
        buffer_append_byte(notices, '}');
    }
}

void exchange_append_notices(Exchange *exchange)
{
    if (exchange->progress.notice_count > 0) {
        const char *notices = buffer_text(&exchange->notices);
        buffer_format(&exchange->reply.body, ",\"notices\":[%s],\"notice_count\":%zu",
                      notices != NULL ? notices : "", exchange->progress.notice_count);
    }
}

/* The engine reads JSON, so it is asked to take the request apart. */
#include "server/http/arguments.h"

#include <string.h>

enum {
    OID_BOOLEAN = 16,
    OID_BIGINT = 20,
    OID_INTEGER = 23,
    OID_NUMERIC = 1700,
    OID_JSONB = 3802,

    MOST_INTEGER_LENGTH = 9,
    MOST_BIGINT_LENGTH = 18,
};

static const char MEMBERS_SQL[] =
    "SELECT jsonb_typeof(value), value #>> '{}', key FROM jsonb_each(CAST($1 AS jsonb))";

static const char ELEMENTS_SQL[] =
    "SELECT jsonb_typeof(value), value #>> '{}' "
    "FROM jsonb_array_elements(CAST($1 AS jsonb)) WITH ORDINALITY AS e (value, place) "
    "ORDER BY place";

/* A member or an element. Its text is valid until the exchange ends. */
typedef struct Part {
    weir_string type;
    weir_string text;
    weir_string key;
} Part;

typedef struct Reading {
    Exchange *exchange;
    weir_string sql;
    weir_string parameters;
} Reading;

typedef bool TakePart(Reading *reading, const Part *part);

static bool refuse_shape(Exchange *exchange, const char *message)
{
    Error error = {0};
    error_set(&error, SQLSTATE_INVALID_PARAMETER, "%s", message);
    error_hint(&error, "send {\"sql\": \"SELECT $1\", \"params\": [1]}");
    return exchange_refuse(exchange, 400, &error);
}

static weir_string string_at(const weir_rows *rows, size_t row, size_t column)
{
    weir_string string;
    string.bytes = weir_rows_bytes(rows, row, column, &string.length);
    return string;
}

static bool take_rows(Reading *reading, const weir_rows *rows, TakePart *take)
{
    Exchange *exchange = reading->exchange;
    size_t column_count =
        weir_result_column_count(weir_statement_result(exchange->progress.statement));
    for (size_t row = 0; row < weir_rows_count(rows); row++) {
        Part part = {.type = string_at(rows, row, 0), .text = string_at(rows, row, 1)};
        if (column_count > 2) {
            part.key = string_at(rows, row, 2);
        }
        if (part.text.bytes != NULL) {
            part.text.bytes = arena_copy_text(&exchange->arena, part.text.bytes, part.text.length);
            if (part.text.bytes == NULL) {
                return exchange_run_out_of_memory(exchange);
            }
        }
        if (!take(reading, &part)) {
            return false;
        }
    }
    return true;
}

static bool take_apart(Reading *reading, const char *sql, weir_string json, TakePart *take)
{
    Exchange *exchange = reading->exchange;
    if (!exchange_prepare(exchange, sql)) {
        return false;
    }
    weir_statement *statement = exchange->progress.statement;
    weir_status status = weir_bind_text(statement, 1, json.bytes, json.length);
    while (status != WEIR_DONE && status != WEIR_ERROR) {
        weir_rows *rows;
        status = weir_step(statement, &rows);
        if (status == WEIR_WORK) {
            weir_work(statement);
        } else if (status == WEIR_ROWS && !take_rows(reading, rows, take)) {
            return false;
        }
    }
    if (status == WEIR_ERROR) {
        return exchange_fail_as_engine(exchange);
    }
    exchange_finalize(exchange);
    return true;
}

static bool take_member(Reading *reading, const Part *part)
{
    if (string_equals(part->key, "sql")) {
        reading->sql = part->text;
        return string_equals(part->type, "string") ||
               refuse_shape(reading->exchange, "\"sql\" must be a string");
    }
    if (string_equals(part->key, "params")) {
        reading->parameters = part->text;
        return part->text.bytes == NULL || string_equals(part->type, "array") ||
               refuse_shape(reading->exchange, "\"params\" must be an array");
    }
    return refuse_shape(reading->exchange, "a request can only have \"sql\" and \"params\"");
}

/* A string is like a quoted literal, and so takes whatever type its place calls for. */
static uint32_t oid_of(const Part *part)
{
    if (part->text.bytes == NULL || string_equals(part->type, "string")) {
        return 0;
    }
    if (!string_equals(part->type, "number")) {
        return string_equals(part->type, "boolean") ? OID_BOOLEAN : OID_JSONB;
    }
    size_t length = part->text.length;
    if (strspn(part->text.bytes, "-0123456789") < length || length > MOST_BIGINT_LENGTH) {
        return OID_NUMERIC;
    }
    return length > MOST_INTEGER_LENGTH ? OID_BIGINT : OID_INTEGER;
}

static bool take_element(Reading *reading, const Part *part)
{
    Exchange *exchange = reading->exchange;
    Progress *progress = &exchange->progress;
    Argument argument = {oid_of(part), part->text};
    return arena_append(&exchange->arena, &progress->arguments, &progress->argument_count,
                        &argument, sizeof argument) ||
           exchange_run_out_of_memory(exchange);
}

bool arguments_read(Exchange *exchange)
{
    weir_string content = request_content(&exchange->request);
    if (content.length == 0 || content.bytes[0] != '{') {
        return refuse_shape(exchange, "the body is not a JSON object");
    }
    Reading reading = {.exchange = exchange};
    if (!take_apart(&reading, MEMBERS_SQL, content, take_member)) {
        return false;
    }
    if (reading.sql.bytes == NULL) {
        return refuse_shape(exchange, "the request has no \"sql\"");
    }
    if (reading.parameters.bytes != NULL &&
        !take_apart(&reading, ELEMENTS_SQL, reading.parameters, take_element)) {
        return false;
    }
    exchange->progress.sql = reading.sql;
    return true;
}

static bool bind(weir_statement *statement, size_t number, Argument argument)
{
    if (argument.text.bytes == NULL) {
        return weir_bind_null(statement, number) == WEIR_OK;
    }
    return weir_declare_parameter(statement, number, argument.oid) == WEIR_OK &&
           weir_bind_text(statement, number, argument.text.bytes, argument.text.length) == WEIR_OK;
}

bool arguments_bind(Exchange *exchange)
{
    const Progress *progress = &exchange->progress;
    size_t count = weir_parameter_count(progress->statement);
    if (count > progress->argument_count) {
        Error error = {0};
        error_set(&error, SQLSTATE_UNDEFINED_PARAMETER, "there is no value for $%zu",
                  progress->argument_count + 1);
        error_hint(&error, "send {\"sql\": \"SELECT $1\", \"params\": [1]}");
        return exchange_refuse(exchange, 400, &error);
    }
    for (size_t i = 0; i < count; i++) {
        if (!bind(progress->statement, i + 1, progress->arguments[i])) {
            return exchange_fail_as_engine(exchange);
        }
    }
    return true;
}

/*
 * POST /v1/ingest/NAME: the body goes through COPY, and so is written whole or not at all. It has
 * arrived before COPY starts, so a slow sender keeps no other writer waiting.
 */
#include <inttypes.h>
#include <string.h>

#include "server/http/exchange.h"

static const char *const PARAMETERS[] = {"format", "header", NULL};

static const char *const JSON_LINES_TYPES[] = {
    "application/x-ndjson",  "application/ndjson",      "application/jsonl",
    "application/jsonlines", "application/x-jsonlines",
};

/* Objects that follow each other have a line each. A lone one may take several. */
static const char *json_format_of(weir_string content)
{
    const char *end = memchr(content.bytes, '\n', content.length);
    end = end != NULL ? end : content.bytes + content.length;
    while (end > content.bytes && strchr(" \t\r", end[-1]) != NULL) {
        end--;
    }
    return end == content.bytes || (content.bytes[0] == '{' && end[-1] == '}') ? "jsonl" : "json";
}

static const char *detect_format(const Request *request)
{
    if (request_has_type(request, "text/csv")) {
        return "csv";
    }
    for (size_t i = 0; i < sizeof JSON_LINES_TYPES / sizeof *JSON_LINES_TYPES; i++) {
        if (request_has_type(request, JSON_LINES_TYPES[i])) {
            return "jsonl";
        }
    }
    weir_string content = request_content(request);
    bool is_json =
        request_has_type(request, TYPE_JSON) || content.bytes[0] == '{' || content.bytes[0] == '[';
    return is_json ? json_format_of(content) : "csv";
}

/* What follows the name in COPY, or NULL once it has refused. */
static const char *choose_clause(Exchange *exchange)
{
    weir_string format = request_parameter(&exchange->request, "format");
    weir_string header = request_parameter(&exchange->request, "header");
    if (format.bytes == NULL) {
        format.bytes = detect_format(&exchange->request);
        format.length = strlen(format.bytes);
    }
    if (header.bytes != NULL && !string_equals(header, "true") && !string_equals(header, "false")) {
        exchange_refuse_value(exchange, "header", "true or false");
        return NULL;
    }
    if (string_equals(format, "csv")) {
        return string_equals(header, "false") ? "FROM STDIN (FORMAT csv)"
                                              : "FROM STDIN (FORMAT csv, HEADER names)";
    }
    if (string_equals(format, "jsonl")) {
        return "FROM STDIN (FORMAT jsonl)";
    }
    if (string_equals(format, "json")) {
        return "FROM STDIN (FORMAT json)";
    }
    exchange_refuse_value(exchange, "format", "csv, jsonl or json");
    return NULL;
}

static void start(Exchange *exchange)
{
    const char *clause = choose_clause(exchange);
    if (clause != NULL) {
        exchange_prepare(exchange, exchange_sql_with_name(exchange, "COPY", clause));
    }
}

static void resume(Exchange *exchange)
{
    if (exchange_run_copy(exchange, &exchange->request.body)) {
        buffer_format(&exchange->reply.body, "{\"row_count\":%" PRIu64,
                      weir_statement_row_count(exchange->progress.statement));
        exchange_append_notices(exchange);
        buffer_append_text(&exchange->reply.body, "}\n");
        reply_end(&exchange->reply, 200);
    }
}

const Route INGEST_ROUTE = {
    .path = "/v1/ingest/",
    .method = HTTP_POST,
    .parameters = PARAMETERS,
    .start = start,
    .resume = resume,
};

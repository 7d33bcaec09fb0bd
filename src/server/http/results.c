#include "server/http/results.h"

#include <inttypes.h>
#include <string.h>

#include "server/http/json.h"

enum {
    /* A longer body goes in chunks. */
    MOST_HELD_BYTES = 128 * 1024,
};

typedef struct Layout {
    const char *name;
    const char *accepted;
    const char *type;
    const char *before_row;
    const char *after_row;
} Layout;

static const Layout LAYOUTS[] = {
    [ROWS_AS_JSON] = {"json", TYPE_JSON, TYPE_JSON, "", ""},
    [ROWS_AS_JSON_LINES] = {"jsonl", "application/x-ndjson", "application/x-ndjson", "", "\n"},
    [ROWS_AS_CSV] = {"csv", "text/csv", "text/csv; charset=utf-8", "", ""},
    [ROWS_AS_EVENTS] = {"events", TYPE_EVENTS, TYPE_EVENTS, "data: ", "\n\n"},
};

enum {
    FORMAT_COUNT = sizeof LAYOUTS / sizeof *LAYOUTS,
};

/* The one that is named first. Many libraries accept JSON by habit, so that is no choice. */
static RowFormat accepted_format(const char *accept, RowFormat usual)
{
    RowFormat format = usual;
    const char *earliest = NULL;
    for (size_t i = 0; accept != NULL && i < FORMAT_COUNT; i++) {
        const char *place = strcasestr(accept, LAYOUTS[i].accepted);
        if (place != NULL && (earliest == NULL || place < earliest)) {
            earliest = place;
            format = i == ROWS_AS_JSON ? usual : (RowFormat)i;
        }
    }
    return format;
}

static bool choose_format(Exchange *exchange, RowFormat usual)
{
    weir_string name = request_parameter(&exchange->request, "format");
    if (name.bytes == NULL) {
        exchange->progress.format =
            accepted_format(request_header(&exchange->request, "Accept"), usual);
        return true;
    }
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        if (string_equals(name, LAYOUTS[i].name)) {
            exchange->progress.format = (RowFormat)i;
            return true;
        }
    }
    Error error = {0};
    error_set(&error, SQLSTATE_INVALID_PARAMETER, "there is no format \"%s\" for results",
              excerpt_of(name.bytes, name.length).text);
    error_hint(&error, "use json, jsonl, csv or events");
    return exchange_refuse(exchange, 400, &error);
}

bool results_begin(Exchange *exchange, RowFormat usual)
{
    if (!choose_format(exchange, usual)) {
        return false;
    }
    RowFormat format = exchange->progress.format;
    exchange->reply.type = LAYOUTS[format].type;
    if (format == ROWS_AS_JSON) {
        buffer_append_text(&exchange->reply.body, "{\"results\":[");
    } else if (format == ROWS_AS_EVENTS) {
        buffer_append_text(&exchange->reply.headers, "X-Accel-Buffering: no\r\n");
    }
    return true;
}

static void write_columns(Exchange *exchange, const weir_result *result)
{
    Progress *progress = &exchange->progress;
    Buffer *body = &exchange->reply.body;
    if (progress->format == ROWS_AS_JSON) {
        buffer_append_text(body, "\"columns\":");
        json_append_columns(body, result);
        buffer_append_text(body, ",\"rows\":[");
    } else if (progress->format == ROWS_AS_EVENTS) {
        buffer_append_text(body, "event: columns\ndata: ");
        json_append_columns(body, result);
        buffer_append_text(body, "\n\n");
    } else if (progress->format == ROWS_AS_CSV) {
        buffer_append_text(body, progress->result_count > 0 ? "\n" : "");
        buffer_append_text(body, weir_result_csv_header(result));
    }
}

bool results_begin_statement(Exchange *exchange)
{
    Progress *progress = &exchange->progress;
    if (progress->has_begun_result) {
        return true;
    }
    progress->has_begun_result = true;
    if (progress->format == ROWS_AS_JSON) {
        buffer_append_text(&exchange->reply.body, progress->statement_count > 1 ? ",{" : "{");
    }
    const weir_result *result = weir_statement_result(progress->statement);
    if (result == NULL) {
        return true;
    }
    bool *is_repeated = arena_allocate(&exchange->arena, weir_result_column_count(result) + 1);
    if (is_repeated == NULL) {
        return exchange_run_out_of_memory(exchange);
    }
    progress->is_name_repeated = json_find_repeated_names(result, is_repeated) ? is_repeated : NULL;
    write_columns(exchange, result);
    progress->result_count++;
    return true;
}

/* JSON has no line break within a value, so each line is a row. */
static void write_objects(Exchange *exchange, const char *lines, size_t length)
{
    Progress *progress = &exchange->progress;
    const Layout *format = &LAYOUTS[progress->format];
    Buffer *body = &exchange->reply.body;
    const char *end = lines + length;
    while (lines < end) {
        weir_string object = {lines, (size_t)(strchrnul(lines, '\n') - lines)};
        if (progress->format == ROWS_AS_JSON && progress->has_written_row) {
            buffer_append_byte(body, ',');
        }
        buffer_append_text(body, format->before_row);
        json_append_row(body, object, progress->is_name_repeated);
        buffer_append_text(body, format->after_row);
        progress->has_written_row = true;
        lines += object.length + 1;
    }
}

bool results_add_rows(Exchange *exchange, weir_rows *rows)
{
    RowFormat format = exchange->progress.format;
    Reply *reply = &exchange->reply;
    size_t length;
    const char *lines =
        weir_rows_format(rows, format == ROWS_AS_CSV ? WEIR_CSV : WEIR_JSON_LINES, &length);
    if (lines == NULL) {
        return exchange_run_out_of_memory(exchange);
    }
    if (format == ROWS_AS_CSV) {
        buffer_append(&reply->body, lines, length);
    } else {
        write_objects(exchange, lines, length);
    }
    if (reply->stage != REPLY_HELD || reply->body.length > MOST_HELD_BYTES) {
        reply_flush(reply);
    }
    return !reply->has_ended;
}

void results_catch_up(Exchange *exchange)
{
    Progress *progress = &exchange->progress;
    if (progress->is_live) {
        return;
    }
    progress->is_live = true;
    if (progress->format == ROWS_AS_EVENTS) {
        buffer_append_text(&exchange->reply.body, "event: live\ndata: {}\n\n");
    }
    if (progress->format == ROWS_AS_EVENTS && !progress->has_timeout) {
        connection_set_alarm(exchange->connection,
                             connection_policy(exchange->connection)->limits.keep_alive_ms);
    }
    reply_flush(&exchange->reply);
}

void results_end_statement(Exchange *exchange)
{
    Progress *progress = &exchange->progress;
    Buffer *body = &exchange->reply.body;
    const weir_statement *statement = progress->statement;
    if (progress->format == ROWS_AS_JSON) {
        buffer_format(body, "%s\"command\":\"%s\",\"row_count\":%" PRIu64 "}",
                      weir_statement_result(statement) != NULL ? "]," : "",
                      weir_statement_command(statement), weir_statement_row_count(statement));
    }
    progress->has_begun_result = false;
    progress->has_written_row = false;
    progress->is_live = false;
}

void results_end(Exchange *exchange)
{
    Buffer *body = &exchange->reply.body;
    if (exchange->progress.format == ROWS_AS_JSON) {
        buffer_append_byte(body, ']');
        exchange_append_notices(exchange);
        buffer_append_text(body, "}\n");
    } else if (exchange->progress.format == ROWS_AS_EVENTS) {
        buffer_append_text(body, "event: end\ndata: {}\n\n");
    }
    reply_end(&exchange->reply, 200);
}

/*
 * POST /v1/upload/NAME: makes a stream or a table of a file, whose columns are inferred. It is
 * created with all its rows, or not at all.
 */
#include <inttypes.h>
#include <string.h>

#include "server/http/conversion.h"
#include "server/http/exchange.h"
#include "server/http/json.h"

enum {
    ROWS_PER_BODY_BYTE = 4, /* what a compressed file may grow to, by --max-message */
    LONGEST_CONVERSION_MS = 30000,
    SPARE_RETAINED_ROWS = 100000, /* so that later rows do not push the file's out at once */
    OWN_PARAMETER_COUNT = 3,
};

/* The route's own, and then the options of a source. */
static const char *const PARAMETERS[] = {
    "file",       "as",      "time", "format",    "encoding", "null",  "common_nulls",
    "date_order", "decimal", "skip", "delimiter", "header",   "units", "trim",
    "empty_rows", "totals",  "root", "regex",     NULL,
};

typedef enum Stage {
    CONVERTING,
    CREATING,
    COPYING,
    FINDING_END,
    CLOSING,
} Stage;

typedef struct Upload {
    Stage stage;
    Conversion conversion;
    const char *options[sizeof PARAMETERS / sizeof *PARAMETERS];
    bool has_timed_out;
} Upload;

/* `*value` stays as it is if the query has none. */
static bool read_parameter(Exchange *exchange, const char *name, const char **value)
{
    weir_string given = request_parameter(&exchange->request, name);
    *value = given.bytes != NULL ? exchange_unescape(exchange, given) : *value;
    return !exchange->reply.has_ended;
}

static bool read_options(Exchange *exchange, const char **options)
{
    for (const char *const *name = PARAMETERS + OWN_PARAMETER_COUNT; *name != NULL; name++) {
        const char *value = NULL;
        if (!read_parameter(exchange, *name, &value)) {
            return false;
        }
        if (value != NULL) {
            *options = arena_format(&exchange->arena, "%s=%s", *name, value);
            if (*options++ == NULL) {
                return exchange_run_out_of_memory(exchange);
            }
        }
    }
    return true;
}

static bool read_request(Exchange *exchange, Upload *upload)
{
    const Buffer *body = &exchange->request.body;
    weir_string kind = request_parameter(&exchange->request, "as");
    if (kind.bytes != NULL && !string_equals(kind, "table")) {
        return exchange_refuse_value(exchange, "as", "table");
    }
    int64_t message_bytes = connection_policy(exchange->connection)->limits.message_bytes;
    Conversion *conversion = &upload->conversion;
    conversion->file = (weir_string){body->bytes, body->length};
    conversion->file_name = exchange->name.bytes;
    conversion->options = upload->options;
    conversion->wants_table = kind.bytes != NULL;
    conversion->most_bytes = ROWS_PER_BODY_BYTE * (size_t)message_bytes;
    return read_parameter(exchange, "file", &conversion->file_name) &&
           read_parameter(exchange, "time", &conversion->time) &&
           read_options(exchange, upload->options);
}

/* CREATE would say so too, but only after all the work. */
static bool check_may_write(Exchange *exchange)
{
    if (strcmp(weir_session_get(exchange->progress.session, "transaction_read_only"), "on") != 0) {
        return true;
    }
    Error error = {0};
    error_set(&error, "25006", "a client that only reads cannot upload a file");
    error_hint(&error, "use the password or the token for writing");
    return exchange_refuse(exchange, 403, &error);
}

static void start(Exchange *exchange)
{
    Upload *upload = arena_allocate_zeroed(&exchange->arena, 1, sizeof *upload);
    if (upload == NULL) {
        exchange_run_out_of_memory(exchange);
        return;
    }
    if (!check_may_write(exchange) || !read_request(exchange, upload)) {
        return;
    }
    exchange->progress.state = upload;
    if (!conversion_open(&upload->conversion, connection_memory(exchange->connection))) {
        exchange_run_out_of_memory(exchange);
    }
}

/* False if it is under way. */
static bool convert(Exchange *exchange, Upload *upload)
{
    upload->stage = CREATING;
    connection_set_alarm(exchange->connection, LONGEST_CONVERSION_MS);
    Chore chore = {conversion_run, conversion_cancel, &upload->conversion};
    return !connection_start_chore(exchange->connection, chore);
}

static void time_out(Exchange *exchange)
{
    Upload *upload = exchange->progress.state;
    upload->has_timed_out = true;
    conversion_cancel(&upload->conversion);
}

static bool check_conversion(Exchange *exchange, Upload *upload)
{
    Conversion *conversion = &upload->conversion;
    Error *error = &conversion->error;
    if (!conversion->has_failed) {
        return true;
    }
    if (upload->has_timed_out) {
        error_clear(error);
        error_set(error, SQLSTATE_LIMIT_EXCEEDED, "\"%s\" takes more than %d s to read",
                  conversion->file_name, LONGEST_CONVERSION_MS / 1000);
        error_hint(error, "load it in parts");
    }
    if (!error_is_set(error)) {
        return exchange_run_out_of_memory(exchange);
    }
    bool is_too_large = strcmp(error->code, SQLSTATE_LIMIT_EXCEEDED) == 0;
    return exchange_refuse(exchange, is_too_large ? 413 : 400, error);
}

static bool prepare_creation(Exchange *exchange, Upload *upload)
{
    const Conversion *conversion = &upload->conversion;
    connection_set_alarm(exchange->connection, 0);
    if (!check_conversion(exchange, upload)) {
        return false;
    }
    for (size_t i = 0; i < conversion->remark_count; i++) {
        const ConversionRemark *remark = &conversion->remarks[i < MOST_REMARKS ? i : 0];
        exchange_add_notice(exchange, remark->is_incident, remark->message, remark->hint);
    }
    const char *columns = conversion->columns.bytes;
    bool is_stream = conversion->time_column != NULL;
    const char *rest = is_stream ? arena_format(&exchange->arena, "(%s) %s RETAIN %" PRIu64 " ROWS",
                                                columns, conversion->time_clause,
                                                conversion->row_count + SPARE_RETAINED_ROWS)
                                 : arena_format(&exchange->arena, "(%s)", columns);
    const char *verb = is_stream ? "CREATE STREAM" : "CREATE TABLE";
    weir_session_begin_batch(exchange->progress.session);
    return exchange_prepare(exchange,
                            rest != NULL ? exchange_sql_with_name(exchange, verb, rest) : NULL);
}

static bool create(Exchange *exchange, Upload *upload)
{
    weir_rows *rows;
    if ((exchange->progress.statement == NULL && !prepare_creation(exchange, upload)) ||
        exchange_step(exchange, &rows) != WEIR_DONE) {
        return false;
    }
    upload->stage = COPYING;
    return exchange_prepare(exchange,
                            exchange_sql_with_name(exchange, "COPY", "FROM STDIN (FORMAT csv)"));
}

static bool answer(Exchange *exchange, const Conversion *conversion)
{
    Buffer *body = &exchange->reply.body;
    buffer_format(body, "{\"kind\":\"%s\",\"row_count\":%" PRIu64,
                  conversion->time_column != NULL ? "stream" : "table", conversion->row_count);
    json_append_member(body, "time", conversion->time_column);
    exchange_append_notices(exchange);
    buffer_append_text(body, "}\n");
    reply_end(&exchange->reply, 200);
    return false;
}

static bool prepare_with_text(Exchange *exchange, const char *sql, const char *text)
{
    return exchange_prepare(exchange, sql) &&
           (weir_bind_text(exchange->progress.statement, 1, text, strlen(text)) == WEIR_OK ||
            exchange_fail_as_engine(exchange));
}

static bool copy(Exchange *exchange, Upload *upload)
{
    const Conversion *conversion = &upload->conversion;
    if (!exchange_run_copy(exchange, &conversion->rows)) {
        return false;
    }
    if (weir_session_end_batch(exchange->progress.session) != WEIR_OK) {
        return exchange_fail_as_engine(exchange);
    }
    if (conversion->time_column == NULL || conversion->row_count == 0) {
        return answer(exchange, conversion);
    }
    upload->stage = FINDING_END;
    return prepare_with_text(
        exchange, "SELECT watermark, stored_rows FROM pg_catalog.weir_inputs WHERE name = $1",
        exchange->name.bytes);
}

/*
 * A heartbeat closes the last instant, as the end of a file does. The stream may have left out rows
 * whose times are out of range, as incidents.
 */
static bool find_end(Exchange *exchange, Upload *upload)
{
    weir_rows *rows;
    weir_status status = exchange_step(exchange, &rows);
    size_t length = 0;
    const char *time = status == WEIR_ROWS ? weir_rows_bytes(rows, 0, 0, &length) : NULL;
    if (status == WEIR_ERROR || status == WEIR_WAIT) {
        return false;
    }
    if (status == WEIR_ROWS) {
        upload->conversion.row_count = (uint64_t)weir_rows_int64(rows, 0, 1);
    }
    if (length == 0) {
        return answer(exchange, &upload->conversion);
    }
    time = arena_copy_text(&exchange->arena, time, length);
    upload->stage = CLOSING;
    return time != NULL
               ? prepare_with_text(exchange, exchange_sql_with_name(exchange, "HEARTBEAT", "AT $1"),
                                   time)
               : exchange_run_out_of_memory(exchange);
}

static bool close_last_instant(Exchange *exchange, Upload *upload)
{
    weir_rows *rows;
    return exchange_step(exchange, &rows) == WEIR_DONE && answer(exchange, &upload->conversion);
}

/* Each gives true once the next can follow. */
static bool (*const STAGES[])(Exchange *, Upload *) = {
    [CONVERTING] = convert,         [CREATING] = create, [COPYING] = copy, [FINDING_END] = find_end,
    [CLOSING] = close_last_instant,
};

static void resume(Exchange *exchange)
{
    Upload *upload = exchange->progress.state;
    bool goes_on = true;
    while (goes_on) {
        goes_on = STAGES[upload->stage](exchange, upload);
    }
}

static void release(void *state)
{
    Upload *upload = state;
    conversion_release(&upload->conversion);
}

const Route UPLOAD_ROUTE = {
    .path = "/v1/upload/",
    .method = HTTP_POST,
    .parameters = PARAMETERS,
    .start = start,
    .resume = resume,
    .alarm = time_out,
    .release = release,
};

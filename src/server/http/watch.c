/*
 * POST /v1/watch: runs statements as a script does, and shows the last one's result as frames.
 *
 * Frames are paced so that making them takes a twentieth of the loop's time at most, and sending
 * them about a megabyte a second. A client that reads slowly just gets fewer.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "base/steady_clock.h"
#include "server/http/arguments.h"
#include "server/http/frames.h"
#include "server/http/script.h"

enum {
    USUAL_ROWS = 1000,
    MOST_ROWS = 10000,
    MOST_VALUES = 100000,
    SHORTEST_PAUSE_MS = 100,
    PAUSE_PER_WORK = 20,
    BYTES_PER_MS = 1000,
};

static const char *const PARAMETERS[] = {"rows", "once", NULL};

typedef struct Watching {
    weir_watching options;
    size_t script_length;   /* in statements; 0 until they have been counted */
    size_t statement_start; /* of the current one, in the SQL */
    bool has_head;
    int64_t next_frame_ms;
    int64_t written_ms;
} Watching;

static bool read_options(Exchange *exchange, weir_watching *options)
{
    weir_string rows = request_parameter(&exchange->request, "rows");
    weir_string once = request_parameter(&exchange->request, "once");
    char *end = NULL;
    long count = rows.bytes != NULL ? strtol(rows.bytes, &end, 10) : USUAL_ROWS;
    if (count < 2 || count > MOST_ROWS || (end != NULL && end != rows.bytes + rows.length)) {
        return exchange_refuse_value(exchange, "rows", "a number from 2 to 10000");
    }
    if (once.bytes != NULL && !string_equals(once, "true") && !string_equals(once, "false")) {
        return exchange_refuse_value(exchange, "once", "true or false");
    }
    *options = (weir_watching){(size_t)count, MOST_VALUES, string_equals(once, "true")};
    return true;
}

/* So a mistake in the syntax of any keeps all from running. True once the events have begun. */
static bool count_statements(Exchange *exchange, Watching *watching)
{
    Progress *progress = &exchange->progress;
    do {
        if (connection_should_pause(exchange->connection) || !script_prepare_next(exchange)) {
            return false;
        }
    } while (progress->statement != NULL);
    if (!script_check_is_not_empty(exchange)) {
        return false;
    }
    watching->script_length = progress->statement_count;
    progress->statement_count = 0;
    progress->offset = 0;
    exchange->reply.type = TYPE_EVENTS;
    buffer_append_text(&exchange->reply.headers, "X-Accel-Buffering: no\r\n");
    reply_flush(&exchange->reply);
    return true;
}

static void start(Exchange *exchange)
{
    Watching *watching = arena_allocate_zeroed(&exchange->arena, 1, sizeof *watching);
    exchange->progress.state = watching;
    if (watching == NULL) {
        exchange_run_out_of_memory(exchange);
    } else if (read_options(exchange, &watching->options)) {
        script_read(exchange);
    }
}

static bool is_at_last_statement(const Exchange *exchange, const Watching *watching)
{
    return exchange->progress.statement_count == watching->script_length;
}

static bool prepare_next(Exchange *exchange, Watching *watching)
{
    watching->statement_start = exchange->progress.offset;
    if (!script_prepare_next(exchange) || !arguments_bind(exchange)) {
        return false;
    }
    weir_watching options = watching->options;
    options.answers_once |= !is_at_last_statement(exchange, watching);
    return weir_watch(exchange->progress.statement, &options) == WEIR_OK ||
           exchange_fail_as_engine(exchange);
}

static void write_notices(Exchange *exchange)
{
    if (exchange->progress.notice_count > 0) {
        buffer_format(&exchange->reply.body, "event: notices\ndata: {\"statement\":%zu",
                      exchange->progress.statement_count);
        exchange_append_notices(exchange);
        buffer_append_text(&exchange->reply.body, "}\n\n");
        buffer_clear(&exchange->notices);
        exchange->progress.notice_count = 0;
    }
}

static bool write_frame(Exchange *exchange, Watching *watching)
{
    const Progress *progress = &exchange->progress;
    Buffer *body = &exchange->reply.body;
    int64_t start_ms = steady_clock_ms();
    weir_frame frame;
    if (weir_take_frame(progress->statement, &frame) != WEIR_OK) {
        return exchange_fail_as_engine(exchange);
    }
    const weir_result *result = weir_statement_result(progress->statement);
    if (!watching->has_head) {
        weir_string sql = {progress->sql.bytes + watching->statement_start,
                           progress->offset - watching->statement_start};
        frames_write_head(body, result, &frame, sql);
        watching->has_head = true;
    }
    frames_write(body, result, &frame);
    int64_t end_ms = steady_clock_ms();
    int64_t pause_ms = (end_ms - start_ms) * PAUSE_PER_WORK + (int64_t)body->length / BYTES_PER_MS;
    watching->next_frame_ms =
        end_ms + (pause_ms > SHORTEST_PAUSE_MS ? pause_ms : SHORTEST_PAUSE_MS);
    return true;
}

static bool refuse_early_subscription(Exchange *exchange)
{
    Error error = {0};
    error_set(&error, SQLSTATE_NOT_SUPPORTED,
              "statement %zu never ends, so those after it would never run",
              exchange->progress.statement_count);
    error_hint(&error, "put it last");
    return exchange_refuse(exchange, 400, &error);
}

/* Sends what is due, and sets the alarm for what is next. */
static void keep_showing(Exchange *exchange, Watching *watching)
{
    weir_statement *statement = exchange->progress.statement;
    Reply *reply = &exchange->reply;
    int64_t quiet_ms = connection_policy(exchange->connection)->limits.keep_alive_ms;
    int64_t now = steady_clock_ms();
    if (weir_has_frame(statement) && now >= watching->next_frame_ms &&
        !write_frame(exchange, watching)) {
        return;
    }
    if (reply->body.length == 0 && now >= watching->written_ms + quiet_ms) {
        buffer_append_text(&reply->body, ": keep-alive\n\n");
    }
    if (reply->body.length > 0 || reply->body.failed) {
        watching->written_ms = now;
        reply_flush(reply);
    }
    int64_t due_ms =
        weir_has_frame(statement) ? watching->next_frame_ms : watching->written_ms + quiet_ms;
    connection_set_alarm(exchange->connection, due_ms > now ? due_ms - now : 1);
}

static void end_statement(Exchange *exchange, Watching *watching)
{
    const weir_statement *statement = exchange->progress.statement;
    Reply *reply = &exchange->reply;
    bool is_last = is_at_last_statement(exchange, watching);
    if (is_last && weir_has_frame(statement) && !write_frame(exchange, watching)) {
        return;
    }
    buffer_format(&reply->body, "event: done\ndata: {\"command\":\"%s\"",
                  weir_statement_command(statement));
    if (weir_statement_result(statement) == NULL) {
        buffer_format(&reply->body, ",\"row_count\":%" PRIu64, weir_statement_row_count(statement));
    }
    buffer_append_text(&reply->body, "}\n\n");
    reply_flush(reply);
    exchange_finalize(exchange);
    if (is_last && !reply->has_ended && script_check_is_settled(exchange)) {
        buffer_append_text(&reply->body, "event: end\ndata: {}\n\n");
        reply_end(reply, 200);
    }
}

/* True if the statement is done. */
static bool step(Exchange *exchange, Watching *watching)
{
    weir_rows *rows;
    weir_status status = exchange_step(exchange, &rows);
    if (status == WEIR_ERROR || (status == WEIR_WAIT && connection_is_held(exchange->connection)) ||
        !script_check_is_not_copy(exchange)) {
        return false;
    }
    write_notices(exchange);
    if (status == WEIR_DONE) {
        end_statement(exchange, watching);
        return true;
    }
    bool is_live = watching->has_head || weir_has_frame(exchange->progress.statement);
    if (is_live && !is_at_last_statement(exchange, watching)) {
        return refuse_early_subscription(exchange);
    }
    if (!is_live || script_check_is_settled(exchange)) {
        keep_showing(exchange, watching);
    }
    return false;
}

static void resume(Exchange *exchange)
{
    Watching *watching = exchange->progress.state;
    bool goes_on = watching->script_length > 0 || count_statements(exchange, watching);
    while (goes_on && !exchange->reply.has_ended &&
           !connection_should_yield(exchange->connection)) {
        goes_on = (exchange->progress.statement != NULL || prepare_next(exchange, watching)) &&
                  step(exchange, watching);
    }
}

static void wake(Exchange *exchange)
{
    connection_wake(exchange->connection);
}

const Route WATCH_ROUTE = {
    .path = "/v1/watch",
    .method = HTTP_POST,
    .parameters = PARAMETERS,
    .start = start,
    .resume = resume,
    .alarm = wake,
};

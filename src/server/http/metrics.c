/* GET /metrics, in Prometheus's text format. */
#include <inttypes.h>
#include <string.h>
#include <uv.h>

#include "server/http/exchange.h"

/* A column of a monitoring view, with a sample for each row in which it is not NULL. */
typedef struct Family {
    const char *subject; /* "input" or "view" */
    const char *name;
    const char *value; /* SQL */
    const char *help;
} Family;

static const char IS_DOWN[] =
    "CASE WHEN connection_error IS NOT NULL THEN 1 WHEN connection IS NOT NULL THEN 0 END";

static const Family FAMILIES[] = {
    {"input", "rows_total", "\"rows\"", "Rows that have arrived."},
    {"input", "late_rows_total", "late_rows", "Rows that came behind the watermark."},
    {"input", "malformed_rows_total", "malformed_rows", "Records that could not be read."},
    {"input", "shed_rows_total", "shed_rows", "Rows that were dropped under overload."},
    {"input", "waiting_rows", "waiting_rows", "Rows that wait for the watermark."},
    {"input", "stored_rows", "stored_rows", "Rows that are kept."},
    {"input", "state_bytes", "state_bytes", "Memory in use."},
    {"input", "lag_seconds", "lag_seconds", "How far the watermark is behind the wall clock."},
    {"input", "connection_down", IS_DOWN, "1 if its source cannot be read now."},
    {"input", "source_lag", "source_lag", "Messages, or bytes of log, that its peer is ahead."},
    {"input", "reconnects_total", "reconnects", "Times that its connection has come back."},
    {"view", "stopped", "CASE status WHEN 'stopped' THEN 1 ELSE 0 END", "1 if it has stopped."},
    {"view", "rows_total", "rows_out", "Rows and changes that it has made."},
    {"view", "stored_rows", "stored_rows", "Rows that are kept."},
    {"view", "state_bytes", "state_bytes", "Memory in use."},
    {"view", "lag_seconds", "lag_seconds", "How far its clock is behind the wall clock."},
    {"view", "connection_down", IS_DOWN, "1 if its target cannot be reached now."},
    {"view", "unsent_messages", "unsent_messages", "Messages that its target has yet to confirm."},
};

static void write_heading(Buffer *body, const char *subject, const char *name, const char *help)
{
    const char *ending = strrchr(name, '_');
    bool is_counter = ending != NULL && strcmp(ending, "_total") == 0;
    buffer_format(body, "# HELP weir_%s_%s %s\n# TYPE weir_%s_%s %s\n", subject, name, help,
                  subject, name, is_counter ? "counter" : "gauge");
}

static void write_label(Buffer *body, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\n') {
            buffer_append_text(body, "\\n");
        } else {
            buffer_append_text(body, text[i] == '"' || text[i] == '\\' ? "\\" : "");
            buffer_append_byte(body, text[i]);
        }
    }
}

static void write_samples(Buffer *body, const Family *family, weir_rows *rows)
{
    for (size_t row = 0; row < weir_rows_count(rows); row++) {
        size_t length;
        const char *name = weir_rows_bytes(rows, row, 0, &length);
        const char *value = weir_rows_text(rows, row, 1, NULL);
        if (value != NULL) {
            buffer_format(body, "weir_%s_%s{%s=\"", family->subject, family->name, family->subject);
            write_label(body, name, length);
            buffer_format(body, "\"} %s\n", value);
        }
    }
}

static void write_figure(Buffer *body, const char *name, uint64_t value, const char *help)
{
    write_heading(body, "server", name, help);
    buffer_format(body, "weir_server_%s %" PRIu64 "\n", name, value);
}

static void start(Exchange *exchange)
{
    const Counters *counters = connection_counters(exchange->connection);
    Buffer *body = &exchange->reply.body;
    size_t resident_bytes = 0;
    uv_resident_set_memory(&resident_bytes);
    exchange->reply.type = "text/plain; version=0.0.4; charset=utf-8";
    write_figure(body, "connections", counters->open_connections, "Open connections.");
    write_figure(body, "sessions", counters->open_sessions, "Connections that have logged in.");
    write_figure(body, "long_statements", counters->running_work,
                 "Reads and backups that run on threads of their own.");
    write_figure(body, "resident_bytes", resident_bytes, "Memory of the process.");
    write_figure(body, "connections_total", counters->connections, "Accepted connections.");
    write_figure(body, "statements_total", counters->statements, "Statements that have ended.");
    write_figure(body, "failed_statements_total", counters->failed_statements,
                 "Statements that have failed.");
    write_figure(body, "received_bytes_total", counters->received_bytes, "Bytes from clients.");
    write_figure(body, "sent_bytes_total", counters->sent_bytes, "Bytes to clients.");
    write_figure(body, "cut_subscribers_total", counters->cut_subscribers,
                 "Subscribers that fell too far behind.");
    write_figure(body, "recoveries_total", counters->recoveries,
                 "Failures after which the data folder was opened again.");
    write_figure(body, "incidents_total",
                 weir_incident_count(connection_engine(exchange->connection)),
                 "Late rows, malformed records and other incidents.");
}

/* True once its samples are written. */
static bool write_family(Exchange *exchange, const Family *family)
{
    Buffer *body = &exchange->reply.body;
    if (exchange->progress.statement == NULL) {
        write_heading(body, family->subject, family->name, family->help);
        const char *sql = arena_format(&exchange->arena, "SELECT name, %s FROM pg_catalog.weir_%ss",
                                       family->value, family->subject);
        if (!exchange_prepare(exchange, sql)) {
            return false;
        }
    }
    weir_rows *rows;
    weir_status status = exchange_step(exchange, &rows);
    while (status == WEIR_ROWS) {
        write_samples(body, family, rows);
        status = exchange_step(exchange, &rows);
    }
    return status == WEIR_DONE;
}

static void resume(Exchange *exchange)
{
    Progress *progress = &exchange->progress;
    while (progress->statement_count < sizeof FAMILIES / sizeof *FAMILIES) {
        if (connection_should_yield(exchange->connection) ||
            !write_family(exchange, &FAMILIES[progress->statement_count])) {
            return;
        }
        exchange_finalize(exchange);
        progress->statement_count++;
    }
    reply_end(&exchange->reply, 200);
}

const Route METRICS_ROUTE = {
    .path = "/metrics",
    .method = HTTP_GET,
    .start = start,
    .resume = resume,
};

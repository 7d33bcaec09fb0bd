#include "server/http/reply.h"

#include <string.h>
#include <time.h>

#include "server/http/json.h"

const char TYPE_JSON[] = "application/json";
const char TYPE_EVENTS[] = "text/event-stream";

typedef struct StatusRule {
    const char *sqlstate; /* or its class */
    int status;
} StatusRule;

/* The first that fits counts. Anything else is the client's mistake. */
static const StatusRule STATUS_RULES[] = {
    {"23505", 409}, {"25006", 403}, {"25P03", 408}, {"42501", 403}, {"42P01", 404}, {"42P07", 409},
    {"42710", 409}, {"53100", 507}, {"55P03", 409}, {"08", 408},    {"2B", 409},    {"40", 409},
    {"53", 503},    {"57", 503},    {"58P01", 400}, {"58", 500},    {"XX", 500},
};

static int status_for(const char *sqlstate)
{
    for (size_t i = 0; i < sizeof STATUS_RULES / sizeof *STATUS_RULES; i++) {
        const StatusRule *rule = &STATUS_RULES[i];
        if (strncmp(sqlstate, rule->sqlstate, strlen(rule->sqlstate)) == 0) {
            return rule->status;
        }
    }
    return 400;
}

static const char *phrase_for(int status)
{
    static const struct {
        int status;
        const char *phrase;
    } phrases[] = {
        {200, "OK"},
        {204, "No Content"},
        {400, "Bad Request"},
        {401, "Unauthorized"},
        {403, "Forbidden"},
        {404, "Not Found"},
        {405, "Method Not Allowed"},
        {408, "Request Timeout"},
        {409, "Conflict"},
        {413, "Content Too Large"},
        {415, "Unsupported Media Type"},
        {431, "Request Header Fields Too Large"},
        {503, "Service Unavailable"},
        {507, "Insufficient Storage"},
    };
    for (size_t i = 0; i < sizeof phrases / sizeof *phrases; i++) {
        if (phrases[i].status == status) {
            return phrases[i].phrase;
        }
    }
    return "Internal Server Error";
}

void reply_init(Reply *reply, Connection *connection, const Request *request)
{
    *reply = (Reply){.connection = connection, .request = request, .type = TYPE_JSON};
    buffer_init(&reply->headers, connection_memory(connection));
    buffer_init(&reply->body, connection_memory(connection));
}

void reply_release(Reply *reply)
{
    buffer_release(&reply->headers);
    buffer_release(&reply->body);
}

void reply_clear(Reply *reply)
{
    Reply last = *reply;
    reply_release(reply);
    reply_init(reply, last.connection, last.request);
    reply->released_stage = last.released_stage;
    reply->release_count = last.release_count;
    reply->has_written = last.has_written;
}

static bool has_unreleased_output(const Reply *reply)
{
    return reply->has_written &&
           reply->release_count == connection_release_count(reply->connection);
}

static Buffer *output_of(Reply *reply)
{
    if (!has_unreleased_output(reply)) {
        reply->released_stage = reply->stage;
        reply->release_count = connection_release_count(reply->connection);
        reply->has_written = true;
    }
    return connection_output(reply->connection);
}

bool reply_rewind(Reply *reply)
{
    if (!has_unreleased_output(reply) || connection_output(reply->connection)->length > 0) {
        return false;
    }
    reply->stage = reply->released_stage;
    reply->has_ended = false;
    return true;
}

void reply_invite_body(Reply *reply)
{
    buffer_append_text(output_of(reply), "HTTP/1.1 100 Continue\r\n\r\n");
}

/* All but the line that says how the body ends. */
static Buffer *write_head(Reply *reply, int status)
{
    char date[40] = "";
    time_t now = time(NULL);
    struct tm parts;
    if (gmtime_r(&now, &parts) != NULL) {
        strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT", &parts);
    }
    reply->closes = reply->closes || !reply->request->keeps_alive;
    Buffer *output = output_of(reply);
    buffer_format(output,
                  "HTTP/1.1 %d %s\r\nDate: %s\r\nContent-Type: %s\r\nCache-Control: no-store\r\n"
                  "X-Content-Type-Options: nosniff\r\n%s",
                  status, phrase_for(status), date, reply->type,
                  reply->closes ? "Connection: close\r\n" : "");
    buffer_append(output, reply->headers.bytes, reply->headers.length);
    return output;
}

/* HTTP/1.0 has no chunks: there, the end of the connection ends the body. */
static void write_chunk(Reply *reply)
{
    Buffer *output = output_of(reply);
    bool has_frame = reply->request->is_version_1_1;
    if (has_frame) {
        buffer_format(output, "%zx\r\n", reply->body.length);
    }
    buffer_append(output, reply->body.bytes, reply->body.length);
    buffer_append_text(output, has_frame ? "\r\n" : "");
    buffer_clear(&reply->body);
}

static bool has_run_out_of_memory(const Reply *reply)
{
    return reply->body.failed || reply->headers.failed;
}

static void finish(Reply *reply)
{
    reply->has_ended = true;
    if (reply->closes) {
        connection_finish(reply->connection);
    }
}

static void cut_short(Reply *reply)
{
    reply->closes = true;
    finish(reply);
}

void reply_flush(Reply *reply)
{
    if (has_run_out_of_memory(reply)) {
        cut_short(reply);
        return;
    }
    if (reply->stage == REPLY_HELD) {
        Buffer *output = write_head(reply, 200);
        buffer_append_text(
            output, reply->request->is_version_1_1 ? "Transfer-Encoding: chunked\r\n\r\n" : "\r\n");
        reply->stage = reply->type == TYPE_EVENTS ? REPLY_IN_EVENTS : REPLY_IN_CHUNKS;
    }
    if (reply->body.length > 0) {
        write_chunk(reply);
    }
}

void reply_end(Reply *reply, int status)
{
    if (has_run_out_of_memory(reply)) {
        cut_short(reply);
        return;
    }
    if (reply->stage != REPLY_HELD) {
        reply_flush(reply);
        write_chunk(reply);
    } else if (status == 204) {
        buffer_append_text(write_head(reply, status), "\r\n");
    } else {
        Buffer *output = write_head(reply, status);
        buffer_format(output, "Content-Length: %zu\r\n\r\n", reply->body.length);
        if (!reply->request->has_head || reply->request->method != HTTP_HEAD) {
            buffer_append(output, reply->body.bytes, reply->body.length);
        }
    }
    finish(reply);
}

void reply_refuse(Reply *reply, int status, const weir_error *error)
{
    Buffer *body = &reply->body;
    buffer_clear(body);
    reply->type = TYPE_JSON;
    buffer_append_text(body, reply->stage == REPLY_IN_EVENTS ? "event: error\ndata: " : "");
    buffer_append_text(body, reply->stage == REPLY_IN_CHUNKS ? "\n" : "");
    json_append_error(body, error);
    buffer_append_text(body, reply->stage == REPLY_IN_EVENTS ? "\n\n" : "\n");
    if (reply->stage == REPLY_IN_CHUNKS) {
        reply_flush(reply);
        cut_short(reply);
    } else {
        reply_end(reply, status);
    }
}

void reply_fail(Reply *reply, const weir_error *error)
{
    reply_refuse(reply, status_for(error->sqlstate), error);
}

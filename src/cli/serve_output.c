#include "cli/serve_output.h"

#include <string.h>

#include "base/steady_clock.h"
#include "cli/system.h"

enum {
    MINUTE_MS = 60 * 1000,
    INCIDENTS_PER_MINUTE = 60,
};

void serve_output_init(ServeOutput *output, Console *console, Memory *memory)
{
    *output = (ServeOutput){.console = console};
    buffer_init(&output->held, memory);
}

void serve_output_release(ServeOutput *output)
{
    buffer_release(&output->held);
}

/* Each run of rows from one result is a block with its own header. */
static bool hold_rows(void *context, weir_result *result, weir_rows *rows)
{
    ServeOutput *output = context;
    weir_format format;
    if (!weir_result_asks_for_format(result, &format)) {
        format = WEIR_CSV;
    }
    if (output->last_result != result) {
        buffer_append_text(&output->held, output->has_printed ? "\n" : "");
        buffer_append_text(&output->held, format == WEIR_CSV ? weir_result_csv_header(result) : "");
        output->last_result = result;
        output->has_printed = true;
    }
    size_t length;
    const char *lines = weir_rows_format(rows, format, &length);
    if (lines == NULL) {
        output->held.failed = true;
    } else {
        buffer_append(&output->held, lines, length);
    }
    return true;
}

static void forget_result(void *context, weir_result *result)
{
    ServeOutput *output = context;
    if (output->last_result == result) {
        output->last_result = NULL;
    }
}

weir_handler serve_output_handler(ServeOutput *output)
{
    return (weir_handler){.context = output, .rows = hold_rows, .close = forget_result};
}

void serve_output_settle(ServeOutput *output, bool is_durable)
{
    Console *console = output->console;
    if (!is_durable) {
        output->last_result = NULL;
    } else if (output->held.length > 0) {
        output_write(&console->output, output->held.bytes, output->held.length);
        output_flush(&console->output);
    }
    if (is_durable && output->held.failed) {
        messages_notice(&console->messages, "memory ran out, and some rows were not printed", "");
    }
    buffer_clear(&output->held);
}

static void log_notice(void *context, const char *message, const char *hint)
{
    ServeOutput *output = context;
    messages_notice(&output->console->messages, message, hint);
}

/* A bad source must not fill the disk with its log, but a query that stops is always news. */
static bool should_log(ServeOutput *output, const weir_incident *incident)
{
    if (strcmp(incident->kind, "stopped") == 0) {
        return true;
    }
    int64_t now_ms = steady_clock_ms();
    if (now_ms >= output->minute_end_ms) {
        output->minute_end_ms = now_ms + MINUTE_MS;
        output->minute_incident_count = 0;
    }
    if (++output->minute_incident_count == INCIDENTS_PER_MINUTE + 1) {
        log_notice(output, "no more incidents are logged in this minute",
                   "the view weir_incidents has them");
    }
    return output->minute_incident_count <= INCIDENTS_PER_MINUTE;
}

static void log_incident(void *context, const weir_incident *incident)
{
    ServeOutput *output = context;
    if (should_log(output, incident)) {
        messages_show_incident(&output->console->messages, incident);
    }
}

weir_listener serve_output_listener(ServeOutput *output)
{
    return (weir_listener){.context = output, .incident = log_incident, .notice = log_notice};
}

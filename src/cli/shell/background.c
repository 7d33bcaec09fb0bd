#include "cli/shell/state.h"

#include <poll.h>
#include <string.h>

#include "cli/display.h"
#include "cli/shell/interrupts.h"

enum {
    /* A signal that comes just before a wait, or to another thread, is noticed this much later. */
    LONGEST_WAIT_MS = 100,
};

static void on_incident(void *context, const weir_incident *incident)
{
    Shell *shell = context;
    editor_hide(&shell->editor);
    messages_incident(&shell->console->messages, incident);
}

static void on_notice(void *context, const char *message, const char *hint)
{
    Shell *shell = context;
    editor_hide(&shell->editor);
    messages_notice(&shell->console->messages, message, hint);
}

/* The prompt has the line on which it would be shown. */
static void on_progress(void *context, const weir_progress *progress)
{
    Shell *shell = context;
    if (shell->editor.prompt == NULL) {
        progress_line_update(&shell->progress, progress);
    }
}

void background_listen(Shell *shell)
{
    bool shows_progress = shell->editor.line != NULL && shell->console->screen.can_show_status;
    weir_listener listener = {shell, on_incident, on_notice, shows_progress ? on_progress : NULL};
    weir_listen(shell->engine, &listener);
}

static bool print_lines(Shell *shell, const char *lines)
{
    Output *output = &shell->console->output;
    if (lines == NULL || output->screen == NULL) {
        output_write(output, lines != NULL ? lines : "", lines != NULL ? strlen(lines) : 0);
        return lines != NULL;
    }
    Buffer harmless;
    buffer_init(&harmless, shell->memory);
    display_append_lines(&harmless, lines);
    output_write(output, harmless.bytes, harmless.length);
    bool is_printed = !harmless.failed;
    buffer_release(&harmless);
    return is_printed;
}

/* They come at any time and never end, so they are lines, which need no aligning. */
static bool on_sent_rows(void *context, weir_result *result, weir_rows *rows)
{
    Shell *shell = context;
    weir_format format;
    if (!weir_result_asks_for_format(result, &format)) {
        format = shell->options->format == OUTPUT_JSON_LINES ? WEIR_JSON_LINES : WEIR_CSV;
    }
    editor_hide(&shell->editor);
    bool needs_header = format == WEIR_CSV && shell->last_sender != result;
    if (shell->last_sender != result && !shell->is_interactive) {
        printer_begin_other_block(&shell->printer);
    }
    shell->last_sender = result;
    if ((needs_header && !print_lines(shell, weir_result_csv_header(result))) ||
        !print_lines(shell, weir_rows_format(rows, format, NULL))) {
        shell->has_failed = true;
        messages_error(&shell->console->messages, &(Error){0});
    }
    return true;
}

static void on_sender_close(void *context, weir_result *result)
{
    Shell *shell = context;
    if (shell->last_sender == result) {
        shell->last_sender = NULL;
    }
}

weir_handler background_handler(Shell *shell)
{
    return (weir_handler){shell, .rows = on_sent_rows, .close = on_sender_close};
}

void shell_report_error(Shell *shell)
{
    editor_hide(&shell->editor);
    messages_report(&shell->console->messages, weir_last_error(shell->engine)->report);
    shell->has_failed |= !shell->is_interactive || weir_is_broken(shell->engine);
}

bool shell_must_end(const Shell *shell)
{
    return shell->has_failed || shell->console->output.error_number != 0 ||
           interrupts_ask_to_leave();
}

/* An engine whose poll has failed takes no more input. */
static void poll_engine(Shell *shell)
{
    if (weir_poll(shell->engine, 0) == WEIR_ERROR &&
        strcmp(weir_last_error(shell->engine)->sqlstate, SQLSTATE_CANCELED) != 0) {
        shell_report_error(shell);
        shell->has_failed = true;
    }
}

bool background_work(Shell *shell, int descriptor)
{
    output_flush(&shell->console->output);
    editor_show(&shell->editor);
    int delay_ms = weir_poll_delay(shell->engine);
    struct pollfd wait = {.fd = descriptor, .events = POLLIN};
    if (poll(&wait, 1, delay_ms >= 0 && delay_ms < LONGEST_WAIT_MS ? delay_ms : LONGEST_WAIT_MS) >
        0) {
        return true;
    }
    if (delay_ms >= 0) {
        poll_engine(shell);
    }
    return false;
}

void background_catch_up(Shell *shell)
{
    while (weir_poll_delay(shell->engine) == 0 && !shell_must_end(shell) &&
           !interrupts_are_pending()) {
        poll_engine(shell);
    }
}

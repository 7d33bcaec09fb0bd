/* One statement, from its text to its last row and its tag. */
#include "cli/shell/state.h"

#include <inttypes.h>
#include <string.h>

#include "cli/preview.h"
#include "cli/settings.h"
#include "cli/shell/interrupts.h"

typedef struct Running {
    Shell *shell;
    weir_statement *statement;
    weir_result *result; /* once it is being printed */
    Preview preview;
    bool has_told_how_to_end;
    uint64_t row_count;
} Running;

static bool is_among(const char *command, const char *const *commands)
{
    while (*commands != NULL && strcmp(*commands, command) != 0) {
        commands++;
    }
    return *commands != NULL;
}

/* A SELECT is shown as on the command line. These ask for changes, as they do of a server. */
static void choose_emit(Shell *shell, const char *command)
{
    static const char *const subscribing[] = {"SUBSCRIBE", "DECLARE CURSOR", "COPY", NULL};
    if (options_setting(shell->options, "emit") == NULL) {
        weir_set(shell->engine, "emit",
                 is_among(command, subscribing) ? "changes"
                                                : settings_emit(shell->options, shell->console));
    }
}

static bool printed(Shell *shell, bool is_done)
{
    if (!is_done && !shell->has_failed) {
        shell->has_failed = true;
        messages_error(&shell->console->messages, &shell->error);
    }
    return is_done;
}

static bool keeps_contents(const weir_result *result)
{
    return weir_result_get_kind(result) == WEIR_RESULT_CONTENTS &&
           weir_result_is_continuous(result);
}

static bool open_result(Running *running)
{
    Shell *shell = running->shell;
    weir_result *result = (weir_result *)weir_statement_result(running->statement);
    if (running->result != NULL || result == NULL ||
        weir_result_get_kind(result) == WEIR_RESULT_COUNT) {
        return true;
    }
    running->result = result;
    bool is_drawn = keeps_contents(result) && settings_redraws(shell->options, shell->console);
    return printed(shell, printer_open(&shell->printer, result) &&
                              (!is_drawn || preview_add(&running->preview, result)));
}

static bool print_rows(void *context, weir_rows *rows)
{
    Running *running = context;
    Shell *shell = running->shell;
    shell->last_sender = NULL;
    running->row_count += weir_rows_count(rows);
    return printed(shell, printer_add_rows(&shell->printer, running->result, rows));
}

static void wait_for_rows(Running *running)
{
    Shell *shell = running->shell;
    if (shell->is_interactive && !running->has_told_how_to_end &&
        weir_poll_delay(shell->engine) != 0) {
        running->has_told_how_to_end = true;
        messages_report(&shell->console->messages, "(live: Ctrl-C ends it)");
    }
    printed(shell, printer_catch_up(&shell->printer));
    output_flush(&shell->console->output);
    preview_refresh(&running->preview);
    background_work(shell, -1);
}

static bool is_end_of_data(const Buffer *line)
{
    return (line->length == 3 && memcmp(line->bytes, "\\.\n", 3) == 0) ||
           (line->length == 4 && memcmp(line->bytes, "\\.\r\n", 4) == 0);
}

/* After a bad line the rest are still read, so that they are not taken for SQL. */
static weir_status copy_lines(Running *running)
{
    Shell *shell = running->shell;
    if (shell->is_interactive) {
        messages_report(&shell->console->messages, "(type the rows, and then \\. on a line alone)");
    }
    Buffer line;
    buffer_init(&line, shell->memory);
    weir_status status = WEIR_OK;
    while (!shell_must_end(shell) && shell_read_line(shell, ">> ", &line) == READING_DONE &&
           printed(shell, !line.failed) && !is_end_of_data(&line)) {
        if (status == WEIR_OK &&
            weir_copy_write(running->statement, line.bytes, line.length) != WEIR_OK) {
            shell_report_error(shell);
            status = WEIR_DONE;
        }
        buffer_clear(&line);
    }
    buffer_release(&line);
    bool is_abandoned = status != WEIR_OK || shell_must_end(shell) || interrupts_are_pending();
    return is_abandoned ? WEIR_INPUT : weir_copy_end(running->statement);
}

/* WEIR_DONE, WEIR_ERROR, or else the status at which it was given up. */
static weir_status step_to_end(Running *running)
{
    Shell *shell = running->shell;
    for (;;) {
        weir_rows *rows;
        interrupts_note_statement(true);
        weir_status status = weir_step(running->statement, &rows);
        interrupts_note_statement(false);
        if (status == WEIR_INPUT && (status = copy_lines(running)) != WEIR_OK) {
            return status;
        }
        if (status == WEIR_ERROR || !open_result(running) || status == WEIR_DONE) {
            return status;
        }
        if (status == WEIR_ROWS) {
            print_rows(running, rows);
        }
        if (status != WEIR_OK && (interrupts_are_pending() || shell_must_end(shell))) {
            return status;
        }
        if (status == WEIR_WAIT) {
            wait_for_rows(running);
        }
    }
}

static void say_tag(const Running *running)
{
    static const char *const counting[] = {"INSERT", "UPDATE", "DELETE", "COPY", "MOVE", NULL};
    const char *command = weir_statement_command(running->statement);
    const weir_result *result = running->result;
    uint64_t count = running->row_count;
    char tag[64];
    if (is_among(command, counting)) {
        snprintf(tag, sizeof tag, "%s %" PRIu64, command,
                 weir_statement_row_count(running->statement));
    } else if (result == NULL) {
        snprintf(tag, sizeof tag, "%s", command);
    } else if (weir_result_get_kind(result) != WEIR_RESULT_PLAN) {
        snprintf(tag, sizeof tag, "(%" PRIu64 " row%s)", count, count == 1 ? "" : "s");
    } else {
        return;
    }
    messages_report(&running->shell->console->messages, tag);
}

/* A relation that was being kept current is printed for good as it stands. */
static void conclude(Running *running, weir_status status)
{
    Shell *shell = running->shell;
    const weir_result *result = weir_statement_result(running->statement);
    screen_erase(&shell->console->screen);
    if (status == WEIR_ERROR) {
        printed(shell, printer_salvage(&shell->printer));
        shell_report_error(shell);
        return;
    }
    if (status != WEIR_DONE && shell->is_interactive && interrupts_are_pending()) {
        messages_report(&shell->console->messages, "\n");
    }
    interrupts_clear();
    if (status == WEIR_WAIT && running->result != NULL && keeps_contents(result)) {
        weir_result_read(running->result, print_rows, running);
    }
    if (shell->has_failed || (running->result != NULL &&
                              !printed(shell, printer_close(&shell->printer, running->result)))) {
        return;
    }
    if (result != NULL && weir_result_get_kind(result) == WEIR_RESULT_COUNT) {
        messages_change_count(&shell->console->messages, weir_result_row_count(result));
    } else if (shell->is_interactive && status != WEIR_INPUT) {
        say_tag(running);
    }
}

/*
 * A statement that is not valid goes to the engine again as a script, so that it fails any open
 * transaction. So does a sink to `stdout`, which is valid only there.
 */
static void run_as_script(Shell *shell, const char *sql)
{
    weir_handler handler = background_handler(shell);
    if (weir_execute(shell->engine, sql, &handler) != WEIR_OK) {
        shell_report_error(shell);
    }
}

void shell_run_statement(Shell *shell, const char *sql)
{
    Running running = {.shell = shell};
    if (weir_prepare(shell->engine, sql, &running.statement) != WEIR_OK) {
        run_as_script(shell, sql);
        return;
    }
    choose_emit(shell, weir_statement_command(running.statement));
    preview_init(&running.preview, &shell->console->screen, shell->memory);
    progress_line_release(&shell->progress);
    progress_line_init(&shell->progress, &shell->console->screen, shell->memory);
    shell->printer.has_printed_block &= !shell->is_interactive;

    conclude(&running, step_to_end(&running));

    interrupts_clear();
    preview_release(&running.preview);
    weir_finalize(running.statement);
}

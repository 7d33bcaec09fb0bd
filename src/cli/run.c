#include "cli/run.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/steady_clock.h"
#include "cli/preview.h"
#include "cli/printer.h"
#include "cli/progress.h"
#include "cli/rejects.h"
#include "cli/settings.h"
#include "cli/signals.h"
#include "cli/system.h"

enum {
    /* A signal that comes just before the engine starts to wait is noticed this much later. */
    LONGEST_WAIT_MS = 50,
    FLUSH_INTERVAL_MS = 100,
};

typedef struct Run {
    weir *engine;
    const Options *options;
    Console *console;
    Printer printer;
    Preview preview;
    ProgressLine progress;
    Output rejects; /* its descriptor is -1 without --rejects */
    bool has_live_result;
    int64_t next_flush_ms;

    bool has_failed; /* in the command line itself, and then `error` says why */
    Error error;
    Buffer engine_report; /* the engine's first error, kept to be printed after the results */
    bool has_engine_failed;
} Run;

/* Whether nothing more can be printed or kept, so that there is no point in going on. */
static bool is_cut_off(const Run *run)
{
    return run->has_failed || run->console->output.error_number != 0 ||
           run->rejects.error_number != 0 || signals_is_reader_gone();
}

/* Returns whether the run goes on. If it does not, the engine's current call ends early. */
static bool goes_on_after(Run *run, bool has_succeeded)
{
    if (!has_succeeded) {
        run->has_failed = true;
    }
    if (is_cut_off(run)) {
        weir_interrupt(run->engine);
        return false;
    }
    return true;
}

/* ---- Callbacks ----------------------------------------------------------------------------- */

static bool is_previewed(const Run *run, const weir_result *result)
{
    return weir_result_get_kind(result) == WEIR_RESULT_CONTENTS &&
           weir_result_is_continuous(result) && settings_redraws(run->options, run->console);
}

static bool on_open(void *context, weir_result *result)
{
    Run *run = context;
    if (weir_result_is_live(result)) {
        run->has_live_result = true;
    }
    if (weir_result_get_kind(result) == WEIR_RESULT_COUNT) {
        return true;
    }
    return goes_on_after(run, printer_open(&run->printer, result)) &&
           goes_on_after(run, !is_previewed(run, result) || preview_add(&run->preview, result));
}

static bool on_rows(void *context, weir_result *result, weir_rows *rows)
{
    Run *run = context;
    return !is_cut_off(run) && goes_on_after(run, printer_add_rows(&run->printer, result, rows));
}

static void on_close(void *context, weir_result *result)
{
    Run *run = context;
    preview_remove(&run->preview, result);
    if (is_cut_off(run)) {
        return;
    }
    if (weir_result_get_kind(result) == WEIR_RESULT_COUNT) {
        messages_change_count(&run->console->messages, weir_result_row_count(result));
    } else {
        goes_on_after(run, printer_close(&run->printer, result));
    }
}

static void on_incident(void *context, const weir_incident *incident)
{
    Run *run = context;
    if (is_cut_off(run)) {
        return;
    }
    messages_incident(&run->console->messages, incident);
    if (incident->record != NULL && run->rejects.descriptor >= 0) {
        rejects_keep(&run->rejects, incident->record, incident->record_length);
    }
}

static void on_notice(void *context, const char *message, const char *hint)
{
    Run *run = context;
    messages_notice(&run->console->messages, message, hint);
}

static void on_progress(void *context, const weir_progress *progress)
{
    Run *run = context;
    progress_line_update(&run->progress, progress);
}

/* ---- Driving the engine -------------------------------------------------------------------- */

static bool was_interrupted(const Run *run)
{
    return strcmp(weir_last_error(run->engine)->sqlstate, SQLSTATE_CANCELED) == 0;
}

static bool was_stopped_by_incident(const Run *run)
{
    const char *strict = options_setting(run->options, "strict");
    return strict != NULL && strcmp(strict, "false") != 0 && weir_incident_count(run->engine) > 0;
}

/* Once the run is cut off, an error is only the echo of that. */
static void keep_engine_error(Run *run)
{
    if (!run->has_engine_failed && !is_cut_off(run)) {
        run->has_engine_failed = true;
        buffer_append_text(&run->engine_report, weir_last_error(run->engine)->report);
    }
}

/* Any poll may be the last before a live input falls silent, so then each one is flushed. */
static void show_what_is_known(Run *run)
{
    int64_t now_ms = steady_clock_ms();
    if (run->has_live_result || now_ms >= run->next_flush_ms) {
        run->next_flush_ms = now_ms + FLUSH_INTERVAL_MS;
        goes_on_after(run, printer_catch_up(&run->printer));
        output_flush(&run->rejects);
        output_flush(&run->console->output);
    }
    preview_refresh(&run->preview);
}

/* This and the next return whether the results are worth finishing. */
static bool execute(Run *run, const char *sql)
{
    weir_handler handler = {.context = run, .open = on_open, .rows = on_rows, .close = on_close};
    const char *folder = run->options->data_path;
    if (folder != NULL && weir_use_folder(run->engine, folder, &handler) != WEIR_OK) {
        keep_engine_error(run);
        return false;
    }
    weir_status status = weir_run_script(run->engine, sql, &handler);
    signals_begin_reading();
    if (status == WEIR_ERROR) {
        keep_engine_error(run);
        return was_stopped_by_incident(run);
    }
    return true;
}

static bool read_sources(Run *run)
{
    weir_status status = weir_end_input(run->engine, NULL);
    while (status == WEIR_OK && !signals_is_stop_requested() && !is_cut_off(run)) {
        show_what_is_known(run);
        status = weir_poll(run->engine, LONGEST_WAIT_MS);
    }
    if (status != WEIR_DONE && signals_is_stop_requested() && !run->has_live_result) {
        messages_notice(&run->console->messages,
                        "interrupted: the results cover only the input read so far", NULL);
    }
    if (status == WEIR_ERROR && !was_interrupted(run)) {
        keep_engine_error(run);
        return was_stopped_by_incident(run);
    }
    return true;
}

/* An interrupt stops one query at most, and a second try ends the others. */
static void finish(Run *run)
{
    weir_status status = weir_finish(run->engine);
    if (status == WEIR_ERROR && was_interrupted(run) && !is_cut_off(run)) {
        status = weir_finish(run->engine);
    }
    if (status == WEIR_ERROR) {
        keep_engine_error(run);
    }
}

static void drive(Run *run, const char *sql)
{
    weir_listener listener = {
        .context = run,
        .incident = on_incident,
        .notice = on_notice,
        .progress = run->console->screen.can_show_status ? on_progress : NULL,
    };
    weir_listen(run->engine, &listener);
    signals_watch(run->engine);

    bool is_worth_finishing = execute(run, sql);
    if (is_worth_finishing && !run->has_engine_failed) {
        is_worth_finishing = read_sources(run);
    }
    if (is_worth_finishing && !is_cut_off(run)) {
        finish(run);
    }
    if (!is_cut_off(run)) {
        goes_on_after(run, printer_salvage(&run->printer));
    }
    signals_stop_watching();
}

/* ---- Before and after ---------------------------------------------------------------------- */

static void open_rejects(Run *run, Memory *memory)
{
    const char *path = run->options->rejects_path;
    int old_contents = run->options->data_path != NULL ? O_APPEND : O_TRUNC;
    int descriptor =
        path == NULL ? -1 : open(path, O_WRONLY | O_CREAT | O_CLOEXEC | old_contents, 0666);
    int error_number = path != NULL && descriptor < 0 ? errno : 0;
    output_init(&run->rejects, descriptor, &run->console->screen, memory);
    run->rejects.error_number = error_number;
}

static void close_rejects(Run *run)
{
    Output *rejects = &run->rejects;
    output_flush(rejects);
    if (rejects->descriptor >= 0 && close(rejects->descriptor) != 0 && rejects->error_number == 0) {
        rejects->error_number = errno;
    }
    if (rejects->error_number != 0) {
        run->has_failed = true;
        error_set(&run->error, SQLSTATE_IO_ERROR, "cannot write rejected records to \"%s\": %s",
                  run->options->rejects_path, strerror(rejects->error_number));
    }
    output_release(rejects);
}

static ExitStatus conclude(Run *run)
{
    Messages *messages = &run->console->messages;
    messages_incident_counts(messages, run->options->rejects_path != NULL);
    messages_shed_totals(messages, run->engine);

    const char *report = buffer_text(&run->engine_report);
    if (report != NULL && run->has_engine_failed) {
        messages_report(messages, report);
    }
    if (report == NULL || run->has_failed) {
        messages_error(messages, &run->error);
        return STATUS_ERROR;
    }
    if (run->has_engine_failed) {
        return STATUS_ERROR;
    }
    return messages->tally_count > 0 ? STATUS_INCIDENTS : STATUS_EXACT;
}

ExitStatus run_program(weir *engine, const Program *program, const Options *options,
                       Console *console, Memory *memory)
{
    Run run = {.engine = engine, .options = options, .console = console};
    printer_init(&run.printer, settings_format(options, console), &console->output, memory,
                 &run.error);
    preview_init(&run.preview, &console->screen, memory);
    progress_line_init(&run.progress, &console->screen, memory);
    buffer_init(&run.engine_report, memory);

    open_rejects(&run, memory);
    if (!is_cut_off(&run)) {
        drive(&run, program->sql);
    }
    close_rejects(&run);
    ExitStatus status = conclude(&run);

    buffer_release(&run.engine_report);
    progress_line_release(&run.progress);
    preview_release(&run.preview);
    printer_release(&run.printer);
    return status;
}

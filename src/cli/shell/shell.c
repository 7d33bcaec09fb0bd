/* From lines to statements and commands, and the shell's beginning and end. */
#include "cli/shell/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/settings.h"
#include "cli/shell/interrupts.h"
#include "cli/shell/state.h"

static const char SPACES[] = " \t\r\n";

static const char HELP[] = "A statement ends with a semicolon, and may take several lines.\n"
                           "\n"
                           "  \\d          list the streams, tables, views and indexes\n"
                           "  \\d NAME     describe one\n"
                           "  \\?          print this\n"
                           "  \\q          leave, as Ctrl-D does\n"
                           "  Tab         complete a keyword or a name\n"
                           "  Up, Ctrl-R  go back in the history, or search it\n"
                           "  Ctrl-C      end a query, or drop what has been typed\n";

/* 2200 is PostgreSQL's number for the schema `public`. */
static const char LISTING[] =
    "SELECT name, kind FROM pg_catalog.weir_relations WHERE schema = 2200 ORDER BY name";

static Reading wait_for_input(void *context)
{
    Shell *shell = context;
    while (!shell_must_end(shell) && !interrupts_are_pending()) {
        if (background_work(shell, shell->keyboard.descriptor)) {
            return READING_DONE;
        }
    }
    return READING_INTERRUPTED;
}

Reading shell_read_line(Shell *shell, const char *prompt, Buffer *line)
{
    if (!shell->is_interactive) {
        return keyboard_read_line(&shell->keyboard, line);
    }
    output_flush(&shell->console->output);
    screen_erase(&shell->console->screen);
    if (shell->editor.line != NULL) {
        return editor_read_line(&shell->editor, prompt, line);
    }
    fputs(prompt, stderr);
    return keyboard_read_line(&shell->keyboard, line);
}

static void fail(Shell *shell, const Error *error)
{
    messages_error(&shell->console->messages, error);
    shell->has_failed |= !shell->is_interactive || !error_is_set(error);
}

static size_t trimmed_length(const char *text, size_t length)
{
    while (length > 0 && strchr(SPACES, text[length - 1]) != NULL) {
        length--;
    }
    return length;
}

/* Runs `prefix` and `length` bytes of text as one statement. */
static void run_text(Shell *shell, const char *prefix, const char *text, size_t length)
{
    Buffer sql;
    buffer_init(&sql, shell->memory);
    buffer_append_text(&sql, prefix);
    buffer_append(&sql, text, length);
    if (buffer_text(&sql) != NULL) {
        shell_run_statement(shell, sql.bytes);
    } else {
        fail(shell, &(Error){0});
    }
    buffer_release(&sql);
}

/* The line starts with a backslash. Returns whether the shell goes on. */
static bool obey_command(Shell *shell, const char *line)
{
    size_t length = strcspn(line, " \t\r\n;");
    const char *argument = line + length + strspn(line + length, " \t\r\n;");
    int letter = length == 2 ? line[1] : 0;
    if (letter == 'd' && argument[0] == '\0') {
        shell_run_statement(shell, LISTING);
    } else if (letter == 'd') {
        run_text(shell, "DESCRIBE ", argument, strlen(argument));
    } else if (letter == '?') {
        output_write(&shell->console->output, HELP, strlen(HELP));
    } else if (letter != 'q') {
        Error error = {0};
        error_set(&error, SQLSTATE_SYNTAX_ERROR, "there is no command %s",
                  excerpt_of(line, length).text);
        error_hint(&error, "\\? lists the commands");
        fail(shell, &error);
    }
    return letter != 'q';
}

static void remember(Shell *shell, const char *text, size_t length)
{
    if (shell->editor.line == NULL) {
        return;
    }
    Buffer entry;
    buffer_init(&entry, shell->memory);
    buffer_append(&entry, text, trimmed_length(text, length));
    if (buffer_text(&entry) != NULL) {
        editor_remember(&shell->editor, entry.bytes);
    }
    buffer_release(&entry);
}

/* Runs the statements that are complete, and leaves only one that is not. */
static void run_complete(Shell *shell, Buffer *typed, bool is_at_end)
{
    size_t start = 0;
    while (start < typed->length && !shell_must_end(shell)) {
        size_t length;
        const char *text = typed->bytes + start;
        weir_sql_state state = weir_find_statement_end(text, typed->length - start, &length);
        if (state != WEIR_SQL_BLANK && state != WEIR_SQL_COMPLETE && !is_at_end) {
            break;
        }
        start += length;
        if (state != WEIR_SQL_BLANK) {
            size_t indent = strspn(text, SPACES);
            remember(shell, text + indent, length - indent);
            run_text(shell, "", text + indent, length - indent);
        }
    }
    memmove(typed->bytes, typed->bytes + start, typed->length - start);
    typed->length -= start;
}

static bool is_in_quotes(const Buffer *typed, size_t length)
{
    size_t ignored;
    return weir_find_statement_end(typed->bytes, length, &ignored) == WEIR_SQL_IN_QUOTES;
}

/* The new line starts at `start`. Returns whether the shell goes on. */
static bool take_line(Shell *shell, Buffer *typed, size_t start)
{
    const char *line = typed->bytes + start;
    size_t length = typed->length - start;
    if (strlen(line) < length) {
        Error error = {0};
        error_set(&error, SQLSTATE_INVALID_ENCODING, "the input has a zero byte");
        error_hint(&error, "SQL is text in UTF-8");
        fail(shell, &error);
        buffer_clear(typed);
        return true;
    }
    const char *first = line + strspn(line, " \t");
    if (first[0] == '\\' && !is_in_quotes(typed, start)) {
        remember(shell, first, strlen(first));
        typed->length = start;
        return obey_command(shell, first);
    }
    if (start == 0 || strchr(line, ';') != NULL || strstr(line, "*/") != NULL) {
        run_complete(shell, typed, false);
    }
    return true;
}

/* Returns whether the input came to its end, rather than being left. */
static bool converse(Shell *shell, Buffer *typed)
{
    while (!shell_must_end(shell)) {
        size_t start = typed->length;
        Reading reading = shell_read_line(shell, start == 0 ? "weir> " : "  ... ", typed);
        if (reading != READING_DONE && shell->is_interactive && !shell->has_failed) {
            messages_report(&shell->console->messages, "\n");
        }
        if (buffer_text(typed) == NULL) {
            fail(shell, &(Error){0});
        } else if (reading == READING_ENDED) {
            return true;
        } else if (reading == READING_INTERRUPTED && shell->is_interactive) {
            interrupts_clear();
            buffer_clear(typed);
        } else if (reading == READING_INTERRUPTED || !take_line(shell, typed, start)) {
            return false;
        }
    }
    return false;
}

/* Piped SQL is a script: its last statement needs no semicolon, and its files are read through. */
static void end_piped_input(Shell *shell, Buffer *typed)
{
    if (shell->keyboard.error_number != 0) {
        Error error = {0};
        error_set(&error, SQLSTATE_IO_ERROR, "cannot read standard input: %s",
                  strerror(shell->keyboard.error_number));
        fail(shell, &error);
    }
    run_complete(shell, typed, true);
    background_catch_up(shell);
}

/* The commands come on another descriptor, so that the stream `stdin` cannot take them. */
static int take_standard_input(void)
{
    int commands = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (commands >= 0 && nothing >= 0) {
        dup2(nothing, STDIN_FILENO);
    }
    if (nothing >= 0) {
        close(nothing);
    }
    return commands >= 0 ? commands : STDIN_FILENO;
}

static void greet(Shell *shell)
{
    weir_session *session;
    char greeting[80];
    snprintf(greeting, sizeof greeting, "Weir %s. Type \\? for help.", weir_version());
    messages_report(&shell->console->messages, greeting);
    if (isatty(STDERR_FILENO) && weir_session_open(shell->engine, &session) == WEIR_OK &&
        !editor_open(&shell->editor, &shell->keyboard, session, shell->memory)) {
        messages_notice(&shell->console->messages, "libedit is missing, so lines cannot be edited",
                        "install it; on Debian: sudo apt-get install libedit2");
    }
    background_listen(shell);
}

static bool recover(Shell *shell)
{
    const char *folder = shell->options->data_path;
    weir_handler handler = background_handler(shell);
    if (folder != NULL && weir_use_folder(shell->engine, folder, &handler) != WEIR_OK) {
        shell_report_error(shell);
        shell->has_failed = true;
    }
    return !shell->has_failed;
}

/* The inputs do not end with the shell: the next one takes them up. */
static void checkpoint(Shell *shell)
{
    if (shell->options->data_path == NULL || weir_is_broken(shell->engine)) {
        return;
    }
    weir_listen(shell->engine, NULL); /* there may well be no transaction to roll back */
    if (weir_execute(shell->engine, "ROLLBACK", NULL) != WEIR_OK ||
        weir_checkpoint(shell->engine) != WEIR_OK) {
        shell_report_error(shell);
        shell->has_failed = true;
    }
}

static void run(Shell *shell)
{
    if (!recover(shell)) {
        return;
    }
    if (shell->is_interactive) {
        greet(shell);
    }
    Buffer typed;
    buffer_init(&typed, shell->memory);
    interrupts_watch(shell->engine);
    if (converse(shell, &typed) && !shell->is_interactive) {
        end_piped_input(shell, &typed);
    }
    interrupts_clear();
    interrupts_stop_watching();
    checkpoint(shell);
    buffer_release(&typed);
}

ExitStatus run_shell(weir *engine, const Options *options, Console *console, Memory *memory)
{
    Shell shell = {engine, options, console, memory, .is_interactive = isatty(STDIN_FILENO)};
    shell.keyboard.descriptor = take_standard_input();
    shell.keyboard.wait = wait_for_input;
    shell.keyboard.context = &shell;
    printer_init(&shell.printer, settings_format(options, console), &console->output, memory,
                 &shell.error);
    progress_line_init(&shell.progress, &console->screen, memory);
    background_listen(&shell);

    run(&shell);

    weir_listen(engine, NULL);
    editor_close(&shell.editor);
    progress_line_release(&shell.progress);
    printer_release(&shell.printer);
    messages_incident_counts(&console->messages, true);
    messages_shed_totals(&console->messages, engine);
    if (shell.has_failed) {
        return STATUS_ERROR;
    }
    return !shell.is_interactive && console->messages.tally_count > 0 ? STATUS_INCIDENTS
                                                                      : STATUS_EXACT;
}

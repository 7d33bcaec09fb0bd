#include <string.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/memory.h"
#include "cli/console.h"
#include "cli/exit_status.h"
#include "cli/options.h"
#include "cli/program.h"
#include "cli/rejects.h"
#include "cli/run.h"
#include "cli/serve.h"
#include "cli/settings.h"
#include "cli/shell/shell.h"
#include "weir.h"

/* Running out of memory leaves the error unset, and is never a mistake of usage. */
static ExitStatus fail(Console *console, const Error *error, ExitStatus status)
{
    messages_error(&console->messages, error);
    return error_is_set(error) ? status : STATUS_ERROR;
}

static ExitStatus prepare_and_run(weir *engine, const Options *options, Console *console,
                                  Arena *arena)
{
    Error error = {0};
    Program program;
    if (!program_load(&program, options, arena, &error)) {
        return fail(console, &error, STATUS_ERROR);
    }
    if (!settings_apply(engine, options, &program, console, &error)) {
        return fail(console, &error, STATUS_USAGE);
    }
    if (options->rejects_path != NULL && rejects_would_overwrite(options, &program)) {
        error_set(&error, SQLSTATE_INVALID_PARAMETER,
                  "--rejects would overwrite \"%s\", which this run uses", options->rejects_path);
        error_hint(&error, "name another file");
        return fail(console, &error, STATUS_USAGE);
    }
    if (options->file_count > 0 &&
        weir_set_stdin_files(engine, options->files, options->file_count) != WEIR_OK) {
        messages_report(&console->messages, weir_last_error(engine)->report);
        return STATUS_ERROR;
    }
    if (options->command == COMMAND_SHELL) {
        return run_shell(engine, options, console, arena->memory);
    }
    return run_program(engine, &program, options, console, arena->memory);
}

static void print(Console *console, const char *text)
{
    output_write(&console->output, text, strlen(text));
}

static ExitStatus obey(char **arguments, Console *console, Arena *arena)
{
    if (arguments[0] != NULL && strcmp(arguments[0], "serve") == 0) {
        return serve(arguments + 1, console, arena);
    }
    Error error = {0};
    Options options;
    if (!options_parse(&options, arguments, arena, &error)) {
        return fail(console, &error, STATUS_USAGE);
    }
    if (options.command == COMMAND_HELP) {
        print(console, options_help());
        return STATUS_EXACT;
    }
    if (options.command == COMMAND_VERSION) {
        print(console, "weir ");
        print(console, weir_version());
        print(console, "\n");
        return STATUS_EXACT;
    }

    weir *engine = weir_open(NULL);
    if (engine == NULL) {
        return fail(console, &error, STATUS_ERROR);
    }
    ExitStatus status = prepare_and_run(engine, &options, console, arena);
    weir_close(engine);
    return status;
}

int main(int argument_count, char **arguments)
{
    Memory memory;
    memory_init_root(&memory, allocator_of_system());
    Arena arena;
    arena_init(&arena, &memory);
    Console console;
    console_open(&console, &memory);

    ExitStatus status = obey(argument_count > 0 ? arguments + 1 : arguments, &console, &arena);

    status = console_close(&console, status);
    arena_release(&arena);
    return (int)status;
}

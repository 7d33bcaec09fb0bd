#include "cli/settings.h"

#include <stdio.h>

#include "cli/system.h"

enum {
    /* No source has more parsers than this, and no query more lanes. */
    MOST_DEFAULT_THREADS = 8,
};

OutputFormat settings_format(const Options *options, const Console *console)
{
    if (options->format != OUTPUT_DEFAULT) {
        return options->format;
    }
    return console->output.screen != NULL ? OUTPUT_TABLE : OUTPUT_CSV;
}

bool settings_redraws(const Options *options, const Console *console)
{
    return console->screen.can_show_picture && settings_format(options, console) == OUTPUT_TABLE &&
           options_setting(options, "emit") == NULL;
}

const char *settings_emit(const Options *options, const Console *console)
{
    return settings_redraws(options, console) ? "current" : "auto";
}

static bool apply(weir *engine, Setting setting, Error *error)
{
    if (setting.value == NULL || weir_set(engine, setting.name, setting.value) == WEIR_OK) {
        return true;
    }
    const weir_error *cause = weir_last_error(engine);
    if (setting.option == NULL) {
        error_set(error, cause->sqlstate, "%s", cause->message);
    } else {
        error_set(error, cause->sqlstate, "%s: %s", setting.option, cause->message);
    }
    return error_hint(error, "%s", cause->hint);
}

bool settings_apply(weir *engine, const Options *options, const Program *program,
                    const Console *console, Error *error)
{
    long cores = system_usable_cores();
    char threads[24];
    snprintf(threads, sizeof threads, "%ld",
             cores < MOST_DEFAULT_THREADS ? cores : MOST_DEFAULT_THREADS);

    const Setting defaults[] = {
        {.name = "emit", .value = settings_emit(options, console)},
        {.name = "threads", .value = threads},
        {.name = "script_name", .value = program->path},
        {.name = "directory", .value = program->directory},
    };
    for (size_t i = 0; i < sizeof defaults / sizeof defaults[0]; i++) {
        bool is_overridden = options_setting(options, defaults[i].name) != NULL;
        if (!is_overridden && !apply(engine, defaults[i], error)) {
            return false;
        }
    }
    for (size_t i = 0; i < options->setting_count; i++) {
        if (!apply(engine, options->settings[i], error)) {
            return false;
        }
    }
    return true;
}

/* The command line, parsed. All text points into the arguments or the arena. */
#ifndef WEIR_CLI_OPTIONS_H
#define WEIR_CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/error.h"

typedef enum Command {
    COMMAND_RUN,
    COMMAND_SHELL,
    COMMAND_HELP,
    COMMAND_VERSION,
} Command;

typedef enum OutputFormat {
    OUTPUT_DEFAULT,
    OUTPUT_TABLE,
    OUTPUT_CSV,
    OUTPUT_JSON_LINES,
} OutputFormat;

/* A call of `weir_set`, and the option that asked for it. */
typedef struct Setting {
    const char *option;
    const char *name;
    const char *value;
} Setting;

typedef struct Options {
    Command command;
    const char *sql; /* NULL if it is in the file `script_path` */
    const char *script_path;
    const char **files;
    size_t file_count;
    OutputFormat format;
    const char *rejects_path;
    const char *data_path;
    Setting *settings;
    size_t setting_count;
} Options;

/* `arguments` follows the program's name, and ends in NULL. */
bool options_parse(Options *options, char **arguments, Arena *arena, Error *error);

/* The last value that was given for a setting, or NULL. */
const char *options_setting(const Options *options, const char *name);

const char *options_help(void);

#endif

/* The command line of weir serve. All text points into the arguments or the arena. */
#ifndef WEIR_CLI_SERVE_OPTIONS_H
#define WEIR_CLI_SERVE_OPTIONS_H

#include "cli/options.h"
#include "server/server.h"

typedef struct ServeOptions {
    bool wants_help;
    bool wants_demo;
    Options engine; /* the script and the settings */
    const char *data_path;
    const char *files_path;
    const char *plugins_path;
    const char *allowed_peers;
    const char *allowed_variables;
    const char *addresses[DOOR_COUNT];
    const char *certificate_path;
    const char *key_path;
    Credentials secret_paths; /* the files that hold them */
    Policy policy;            /* without its secrets */
} ServeOptions;

bool serve_options_parse(ServeOptions *options, char **arguments, Arena *arena, Error *error);

const char *serve_options_help(void);

#endif

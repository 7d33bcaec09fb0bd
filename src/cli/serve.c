#include "cli/serve.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cli/program.h"
#include "cli/serve_options.h"
#include "cli/serve_output.h"
#include "cli/serve_secrets.h"
#include "cli/settings.h"
#include "server/http/assets.h"

typedef struct Serving {
    ServeOptions options;
    Program program;
    Address addresses[DOOR_COUNT];
    bool is_exposed; /* to other machines */
    Console *console;
    ServeOutput output;
} Serving;

static bool impose(weir *engine, const char *option, const char *setting, const char *value,
                   Error *error)
{
    if (weir_set(engine, setting, value != NULL ? value : "") == WEIR_OK) {
        return true;
    }
    const weir_error *cause = weir_last_error(engine);
    error_set(error, cause->sqlstate, "%s: %s", option, cause->message);
    return error_hint(error, "%s", cause->hint);
}

static bool configure(Serving *serving, weir *engine, Error *error)
{
    return settings_apply(engine, &serving->options.engine, &serving->program, serving->console,
                          error) &&
           weir_set(engine, "sync", "deferred") == WEIR_OK;
}

static bool limit_connectors(const Serving *serving, weir *engine, Error *error)
{
    const char *peers = serving->options.allowed_peers;
    const char *variables = serving->options.allowed_variables;
    bool is_exposed = serving->is_exposed;
    return ((peers == NULL && !is_exposed) ||
            impose(engine, "--allow-connect", "allow_hosts", peers, error)) &&
           ((variables == NULL && !is_exposed) ||
            impose(engine, "--allow-variables", "allow_variables", variables, error));
}

/* What was stored, and the operator's script, may use any file. The limits are for clients. */
static bool confine(Serving *serving, weir *engine, Error *error)
{
    const ServeOptions *options = &serving->options;
    char step_ms[24];
    snprintf(step_ms, sizeof step_ms, "%" PRId64, options->policy.limits.subscription_step_ms);
    return impose(engine, "--max-subscription-step", "subscription_step_ms", step_ms, error) &&
           impose(engine, "--allow-files", "allow_files", options->files_path, error) &&
           impose(engine, "--plugins", "allow_plugins", options->plugins_path, error) &&
           limit_connectors(serving, engine, error) &&
           weir_set(engine, "script_name", "query") == WEIR_OK;
}

static bool load(Serving *serving, weir *engine)
{
    const char *folder = serving->options.data_path;
    const char *sql = serving->program.sql;
    weir_handler handler = serve_output_handler(&serving->output);
    weir_listener listener = serve_output_listener(&serving->output);
    weir_listen(engine, &listener);
    if ((folder != NULL && weir_use_folder(engine, folder, &handler) != WEIR_OK) ||
        (sql != NULL && weir_run_script(engine, sql, &handler) != WEIR_OK)) {
        messages_report(&serving->console->messages, weir_last_error(engine)->report);
        return false;
    }
    return true;
}

/* Only an engine that has had a session keeps the tables current that no query reads. */
static bool expect_clients(weir *engine)
{
    weir_session *session = NULL;
    bool is_open = weir_session_open(engine, &session) == WEIR_OK;
    if (is_open) {
        weir_session_close(session);
    }
    return is_open;
}

static weir *open_engine(void *context, Error *error)
{
    Serving *serving = context;
    weir *engine = weir_open(NULL);
    if (engine == NULL) {
        return NULL;
    }
    bool is_ready = configure(serving, engine, error) &&
                    (load(serving, engine) ||
                     error_set(error, SQLSTATE_WRONG_STATE, "the server cannot run")) &&
                    confine(serving, engine, error) && expect_clients(engine);
    if (!is_ready) {
        weir_close(engine);
        return NULL;
    }
    return engine;
}

static void announce(void *context, const char *const addresses[DOOR_COUNT])
{
    Serving *serving = context;
    const char *schemes[DOOR_COUNT] = {
        [DOOR_POSTGRES] = "postgres",
        [DOOR_HTTP] = serving->options.certificate_path != NULL ? "https" : "http",
    };
    char line[256] = "weir is ready:";
    for (Door door = 0; door < DOOR_COUNT; door++) {
        size_t length = strlen(line);
        if (addresses[door] != NULL) {
            snprintf(line + length, sizeof line - length, " %s://%s", schemes[door],
                     addresses[door]);
        }
    }
    if (serving->options.data_path == NULL) {
        messages_notice(&serving->console->messages, "all state is lost when the server stops",
                        "--data DIR keeps it");
    }
    messages_report(&serving->console->messages, line);
    if (serving->options.wants_demo && addresses[DOOR_HTTP] != NULL) {
        snprintf(line, sizeof line, "the demo is running: open %s://%s in a browser",
                 schemes[DOOR_HTTP], addresses[DOOR_HTTP]);
        messages_report(&serving->console->messages, line);
    }
}

static void settle(void *context, bool is_durable)
{
    Serving *serving = context;
    serve_output_settle(&serving->output, is_durable);
}

/* Tries the settings on an empty engine, so that a mistake shows before anything is changed. */
static bool check_settings(Serving *serving, Error *error)
{
    weir *engine = weir_open(NULL);
    if (engine == NULL) {
        return false;
    }
    bool are_good = configure(serving, engine, error) && confine(serving, engine, error);
    weir_close(engine);
    return are_good;
}

static bool make_config(Serving *serving, ServerConfig *config, Arena *arena, Error *error)
{
    const ServeOptions *options = &serving->options;
    *config = (ServerConfig){
        .certificate_path = options->certificate_path,
        .key_path = options->key_path,
        .is_durable = options->data_path != NULL,
        .policy = options->policy,
        .host = {serving, open_engine, announce, settle, serve_output_listener(&serving->output)},
    };
    for (Door door = 0; door < DOOR_COUNT; door++) {
        if (strcmp(options->addresses[door], "off") == 0) {
            continue;
        }
        if (!address_parse(&serving->addresses[door], options->addresses[door], error)) {
            return false;
        }
        config->addresses[door] = &serving->addresses[door];
        serving->is_exposed |= !address_is_loopback(config->addresses[door]);
    }
    return secrets_load(&config->policy.credentials, &options->secret_paths, arena, error) &&
           server_check_exposure(config, error) && secrets_check_shared_folder(options, error) &&
           check_settings(serving, error);
}

static ExitStatus run(Serving *serving, char **arguments, Arena *arena, Error *error)
{
    ServeOptions *options = &serving->options;
    if (!serve_options_parse(options, arguments, arena, error)) {
        return STATUS_USAGE;
    }
    if (options->wants_help) {
        const char *help = serve_options_help();
        output_write(&serving->console->output, help, strlen(help));
        return STATUS_EXACT;
    }
    if (options->wants_demo) {
        options->engine.sql = asset_text("demo.sql");
    }
    ServerConfig config;
    if (!make_config(serving, &config, arena, error)) {
        return STATUS_USAGE;
    }
    bool has_served = program_load(&serving->program, &options->engine, arena, error) &&
                      server_run(&config, arena->memory, error);
    return has_served ? STATUS_EXACT : STATUS_ERROR;
}

ExitStatus serve(char **arguments, Console *console, Arena *arena)
{
    Error error = {0};
    Serving serving = {.console = console};
    serve_output_init(&serving.output, console, arena->memory);
    ExitStatus status = run(&serving, arguments, arena, &error);
    serve_output_release(&serving.output);
    if (status == STATUS_EXACT) {
        return status;
    }
    messages_error(&console->messages, &error);
    return error_is_set(&error) ? status : STATUS_ERROR;
}

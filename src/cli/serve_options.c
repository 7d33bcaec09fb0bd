#include "cli/serve_options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char HELP[] =
    "Serve Weir to PostgreSQL clients and over HTTP.\n"
    "\n"
    "Usage:\n"
    "  weir serve [SCRIPT.sql] [OPTION ...]\n"
    "\n"
    "The script runs at each start. Without --data, nothing outlasts the server.\n"
    "\n"
    "  --data DIR                       keep all state there\n"
    "  --demo                           run a demo with live meters in the place of a script\n"
    "  --listen ADDRESS|off             for PostgreSQL clients; default 127.0.0.1:7432\n"
    "  --http ADDRESS|off               for the console and the API; default 127.0.0.1:7480.\n"
    "                                   Port 0 picks a free one\n"
    "\n"
    "Access (beyond loopback, a secret is needed):\n"
    "  --password-file FILE             or WEIR_PASSWORD\n"
    "  --read-password-file FILE        or WEIR_READ_PASSWORD; for clients that only read\n"
    "  --token-file FILE                or WEIR_TOKEN; for HTTP\n"
    "  --read-token-file FILE           or WEIR_READ_TOKEN\n"
    "  --tls-cert FILE --tls-key FILE   encrypt both protocols\n"
    "  --allow-host NAME                a name by which HTTP clients may call the server\n"
    "  --allow-origin ORIGIN            a site whose pages may use it\n"
    "  --allow-files DIR                where clients' SQL may read and write files\n"
    "  --plugins DIR                    where it may load shared libraries\n"
    "  --allow-connect HOSTS            that its URIs may name: a,b:9092 or *\n"
    "  --allow-variables NAMES          that it may use as ${NAME}; both default to * on\n"
    "                                   loopback, and to none beyond\n"
    "\n"
    "Limits:\n"
    "  --max-connections N              default 500\n"
    "  --max-message SIZE               of a message or a request's body; default 64MB\n"
    "  --max-backlog SIZE               of rows that wait for a subscriber; default 64MB\n"
    "  --max-subscription-step TIME     for a subscription to compute at one go; default 5s\n"
    "  --login-timeout TIME             default 60s\n"
    "  --idle-writer-timeout TIME       for a transaction that blocks writers; default 60s\n"
    "  --idle-transaction-timeout TIME  for any other; default 1h\n"
    "  --drain-timeout TIME             for statements to end at a shutdown; default 10s\n"
    "  --keep-alive TIME                between comments to a quiet subscriber; default 15s\n"
    "\n"
    "Resources:\n"
    "  --threads N, --batch-rows N, --memory SIZE, --set NAME=VALUE   as for weir run\n"
    "\n"
    "Example:\n"
    "  weir serve --data shop & psql -h 127.0.0.1 -p 7432\n";

typedef struct Unit {
    const char *name;
    double factor;
} Unit;

/* What a number measures. */
typedef struct Measure {
    const char *example;
    const Unit *units; /* up to one without a name */
} Measure;

static const Unit NO_UNITS[] = {{"", 1}, {0}};
static const Unit SIZE_UNITS[] = {
    {"", 1},         {"B", 1},        {"KB", 0x1p10},
    {"MB", 0x1p20},  {"GB", 0x1p30},  {"KiB", 0x1p10},
    {"MiB", 0x1p20}, {"GiB", 0x1p30}, {0},
};
static const Unit TIME_UNITS[] = {
    {"ms", 1},   {"s", 1e3},     {"second", 1e3}, {"seconds", 1e3},
    {"m", 6e4},  {"min", 6e4},   {"minute", 6e4}, {"minutes", 6e4},
    {"h", 36e5}, {"hour", 36e5}, {"hours", 36e5}, {0},
};

static const Measure COUNT = {"a number", NO_UNITS};
static const Measure SIZE = {"a size such as 64MB", SIZE_UNITS};
static const Measure TIME = {"a time such as 500ms, 30s, 5min or 1h", TIME_UNITS};

/* It has one of the places for its value. */
typedef struct ServeOption {
    const char *name;
    const char **text;
    NameSet *set;
    int64_t *number;
    const Measure *measure;
    const char *setting; /* "" if the value names it */
} ServeOption;

static ServeOption find_option(ServeOptions *options, const char *argument)
{
    Limits *limits = &options->policy.limits;
    Credentials *paths = &options->secret_paths;
    const ServeOption known[] = {
        {"--data", .text = &options->data_path},
        {"--listen", .text = &options->addresses[DOOR_POSTGRES]},
        {"--http", .text = &options->addresses[DOOR_HTTP]},
        {"--password-file", .text = &paths->passwords[ROLE_WRITER]},
        {"--read-password-file", .text = &paths->passwords[ROLE_READER]},
        {"--token-file", .text = &paths->tokens[ROLE_WRITER]},
        {"--read-token-file", .text = &paths->tokens[ROLE_READER]},
        {"--tls-cert", .text = &options->certificate_path},
        {"--tls-key", .text = &options->key_path},
        {"--allow-files", .text = &options->files_path},
        {"--plugins", .text = &options->plugins_path},
        {"--allow-connect", .text = &options->allowed_peers},
        {"--allow-variables", .text = &options->allowed_variables},
        {"--allow-host", .set = &options->policy.hosts},
        {"--allow-origin", .set = &options->policy.origins},
        {"--max-connections", .number = &limits->connections, &COUNT},
        {"--max-message", .number = &limits->message_bytes, &SIZE},
        {"--max-backlog", .number = &limits->backlog_bytes, &SIZE},
        {"--max-subscription-step", .number = &limits->subscription_step_ms, &TIME},
        {"--login-timeout", .number = &limits->login_ms, &TIME},
        {"--idle-writer-timeout", .number = &limits->idle_writer_ms, &TIME},
        {"--idle-transaction-timeout", .number = &limits->idle_transaction_ms, &TIME},
        {"--drain-timeout", .number = &limits->drain_ms, &TIME},
        {"--keep-alive", .number = &limits->keep_alive_ms, &TIME},
        {"--threads", .setting = "threads"},
        {"--batch-rows", .setting = "batch_rows"},
        {"--memory", .setting = "memory"},
        {"--set", .setting = ""},
    };
    size_t length = strcspn(argument, "=");
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strlen(known[i].name) == length && memcmp(known[i].name, argument, length) == 0) {
            return known[i];
        }
    }
    return (ServeOption){0};
}

static bool take_number(const ServeOption *option, const char *value, Error *error)
{
    const char *unit_name = value + strspn(value, "0123456789. ");
    char *end;
    double number = strtod(value, &end);
    for (const Unit *unit = option->measure->units; unit->name != NULL; unit++) {
        double amount = number * unit->factor;
        if (strcasecmp(unit_name, unit->name) == 0 && end + strspn(end, " ") == unit_name &&
            amount >= 1 && amount < 0x1p48) {
            *option->number = (int64_t)amount;
            return true;
        }
    }
    return error_set(error, SQLSTATE_INVALID_PARAMETER, "%s takes %s, above 0, not \"%s\"",
                     option->name, option->measure->example, value);
}

static bool add_setting(Options *engine, Setting setting, Arena *arena)
{
    return arena_append(arena, &engine->settings, &engine->setting_count, &setting, sizeof setting);
}

static bool take_setting(Options *engine, const ServeOption *option, const char *value,
                         Arena *arena, Error *error)
{
    if (option->setting[0] != '\0') {
        return add_setting(engine, (Setting){option->name, option->setting, value}, arena);
    }
    size_t length = strcspn(value, "=");
    if (length == 0 || value[length] == '\0') {
        return error_set(error, SQLSTATE_INVALID_PARAMETER, "--set takes name=value, not \"%s\"",
                         value);
    }
    const char *name = arena_copy_text(arena, value, length);
    return name != NULL &&
           add_setting(engine, (Setting){option->name, name, value + length + 1}, arena);
}

static bool take_value(ServeOptions *options, const ServeOption *option, const char *value,
                       Arena *arena, Error *error)
{
    if (value == NULL || value[0] == '\0') {
        return error_set(error, SQLSTATE_INVALID_PARAMETER, "%s needs a value", option->name);
    }
    if (option->text != NULL) {
        *option->text = value;
        return true;
    }
    if (option->set != NULL) {
        return arena_append(arena, (void *)&option->set->names, &option->set->count,
                            (const void *)&value, sizeof value);
    }
    if (option->number != NULL) {
        return take_number(option, value, error);
    }
    return take_setting(&options->engine, option, value, arena, error);
}

/* The value of an unknown option is left out, since it may be a password. */
static bool take_operand(ServeOptions *options, const char *argument, Error *error)
{
    if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) {
        options->wants_help = true;
        return true;
    }
    if (strcmp(argument, "--demo") == 0) {
        options->wants_demo = true;
        return true;
    }
    if (argument[0] == '-') {
        error_set(error, SQLSTATE_INVALID_PARAMETER, "weir serve has no option \"%.*s\"",
                  (int)strcspn(argument, "="), argument);
        return error_hint(error, "weir serve --help lists the options");
    }
    if (options->engine.script_path != NULL) {
        return error_set(error, SQLSTATE_INVALID_PARAMETER,
                         "weir serve takes one script, but got \"%s\" and \"%s\"",
                         options->engine.script_path, argument);
    }
    options->engine.script_path = argument;
    return true;
}

/* One that a browser would never send could only be a mistake. */
static bool check_origins(NameSet origins, Error *error)
{
    for (size_t i = 0; i < origins.count; i++) {
        const char *host = strstr(origins.names[i], "://");
        if (host == NULL || strpbrk(host + 3, "/*") != NULL) {
            error_set(error, SQLSTATE_INVALID_PARAMETER, "\"%s\" is not an origin",
                      origins.names[i]);
            return error_hint(error, "write it as in --allow-origin http://localhost:3000");
        }
    }
    return true;
}

static bool check_together(const ServeOptions *options, Error *error)
{
    if ((options->certificate_path == NULL) != (options->key_path == NULL)) {
        return error_set(error, SQLSTATE_INVALID_PARAMETER,
                         "--tls-cert and --tls-key need each other");
    }
    if (options->wants_demo && options->engine.script_path != NULL) {
        error_set(error, SQLSTATE_INVALID_PARAMETER, "--demo takes the place of a script");
        return error_hint(error, "leave one of them out; the console can start the demo too");
    }
    return check_origins(options->policy.origins, error);
}

bool serve_options_parse(ServeOptions *options, char **arguments, Arena *arena, Error *error)
{
    *options = (ServeOptions){
        .addresses = {[DOOR_POSTGRES] = "127.0.0.1:7432", [DOOR_HTTP] = "127.0.0.1:7480"},
        .policy = policy_default(),
    };
    bool is_good = add_setting(&options->engine, (Setting){NULL, "emit", "changes"}, arena);
    while (is_good && *arguments != NULL) {
        const char *argument = *arguments++;
        ServeOption option = find_option(options, argument);
        if (option.name == NULL) {
            is_good = take_operand(options, argument, error);
        } else {
            const char *equals_sign = strchr(argument, '=');
            const char *value = equals_sign != NULL ? equals_sign + 1 : *arguments++;
            is_good = take_value(options, &option, value, arena, error);
        }
    }
    return is_good && check_together(options, error);
}

const char *serve_options_help(void)
{
    return HELP;
}

#include "cli/options.h"

#include <string.h>
#include <unistd.h>

typedef enum OptionKind {
    OPTION_SETTING,
    OPTION_EMIT,
    OPTION_FLAG,
    OPTION_SET,
    OPTION_FORMAT,
    OPTION_REJECTS,
    OPTION_DATA,
    OPTION_INLINE_SCRIPT,
    OPTION_HELP,
    OPTION_VERSION,
} OptionKind;

typedef struct Option {
    const char *name;
    OptionKind kind;
    const char *value_name; /* NULL if it takes no value */
    const char *setting;
} Option;

static const Option OPTIONS[] = {
    {"--format", OPTION_FORMAT, "table, csv or jsonl", NULL},
    {"--emit", OPTION_EMIT, "changes, final or none", "emit"},
    {"--time", OPTION_SETTING, "a column, or arrival", "time"},
    {"--lateness", OPTION_SETTING, "a duration", "lateness"},
    {"--until", OPTION_SETTING, "a time", "until"},
    {"--strict", OPTION_FLAG, NULL, "strict"},
    {"--rejects", OPTION_REJECTS, "a file", NULL},
    {"--threads", OPTION_SETTING, "a number", "threads"},
    {"--batch-rows", OPTION_SETTING, "a number", "batch_rows"},
    {"--memory", OPTION_SETTING, "a size", "memory"},
    {"--set", OPTION_SET, "name=value", NULL},
    {"-c", OPTION_INLINE_SCRIPT, "SQL", NULL},
    {"--help", OPTION_HELP, NULL, NULL},
    {"-h", OPTION_HELP, NULL, NULL},
    {"--version", OPTION_VERSION, NULL, NULL},
    {"--data", OPTION_DATA, "a folder", NULL},
    {"--follow", OPTION_FLAG, NULL, "follow"},
    {"--with", OPTION_SETTING, "name=value", "with"},
};

static const char HELP[] =
    "Weir keeps the answer to a SQL query current as its input arrives.\n"
    "\n"
    "Usage:\n"
    "  weir 'QUERY' [FILE ...]          run one query\n"
    "  weir run SCRIPT.sql [FILE ...]   run a script\n"
    "  weir run -c 'SQL' [FILE ...]     run a script that is given inline\n"
    "  weir shell [FILE ...]            type statements; a bare weir on a terminal does too\n"
    "  weir serve [SCRIPT.sql]          be a server; weir serve --help lists its options\n"
    "\n"
    "The files, or else standard input, are the stream `stdin`.\n"
    "To write files, use CREATE SINK name TO 'out.csv' AS query.\n"
    "\n"
    "Input:\n"
    "  --follow                    go on as the files grow or are rotated\n"
    "  --with NAME=VALUE           an option for the files, such as date_order=dmy,\n"
    "                              decimal=, encoding=latin2, root=items or regex=...\n"
    "\n"
    "Output:\n"
    "  --format table|csv|jsonl    default: table on a terminal, else csv\n"
    "  --emit changes|final|none   a relation's changes, last contents, or only a count;\n"
    "                              sinks and rules ignore it\n"
    "\n"
    "Time:\n"
    "  --time COLUMN|arrival       the time of a stream whose schema is inferred\n"
    "  --lateness DURATION         how late its rows may be, such as '5 seconds'\n"
    "  --until TIME                run the clock on through TIME at the end of input\n"
    "\n"
    "Bad input:\n"
    "  --strict                    stop at the first incident\n"
    "  --rejects FILE              keep the records that were left out\n"
    "\n"
    "Resources:\n"
    "  --data DIR                  keep state in a folder, and resume from it\n"
    "  --threads N                 default: the usable cores, up to 8\n"
    "  --batch-rows N              the most rows in a batch\n"
    "  --memory SIZE               past a size such as 512MB, the largest query stops\n"
    "\n"
    "Other:\n"
    "  --set NAME=VALUE            change any setting of the engine\n"
    "  -h, --help                  print this\n"
    "  --version                   print the version\n"
    "\n"
    "Exit status: 0 exact, 1 error, 2 usage, 3 finished with incidents.\n"
    "\n"
    "Example:\n"
    "  weir \"SELECT ISTREAM(avg(value)) FROM stdin [RANGE 1 HOUR]\" readings.csv\n";

typedef struct OptionParser {
    Options *options;
    char **next;
    Arena *arena;
    Error *error;
    const char **operands;
    size_t operand_count;
} OptionParser;

static bool equals(const char *left, const char *right)
{
    return strcmp(left, right) == 0;
}

static const Option *find_option(const char *argument)
{
    size_t length = strcspn(argument, "=");
    for (size_t i = 0; i < sizeof OPTIONS / sizeof OPTIONS[0]; i++) {
        if (strlen(OPTIONS[i].name) == length && memcmp(OPTIONS[i].name, argument, length) == 0) {
            return &OPTIONS[i];
        }
    }
    return NULL;
}

/* A query that opens with a comment starts with dashes too, but has a line after that comment. */
static bool looks_like_option(const char *argument)
{
    return argument[0] == '-' && argument[1] != '\0' && strpbrk(argument, "\r\n") == NULL;
}

static bool refuse_value(OptionParser *parser, const Option *option, const char *value)
{
    return error_set(parser->error, SQLSTATE_INVALID_PARAMETER, "%s takes %s, not \"%s\"",
                     option->name, option->value_name, value);
}

static bool add_setting(OptionParser *parser, const Option *option, const char *name,
                        const char *value)
{
    Options *options = parser->options;
    Setting setting = {.option = option->name, .name = name, .value = value};
    return arena_append(parser->arena, &options->settings, &options->setting_count, &setting,
                        sizeof setting);
}

static bool add_named_setting(OptionParser *parser, const Option *option, const char *assignment)
{
    size_t length = strcspn(assignment, "=");
    if (length == 0 || assignment[length] == '\0') {
        return refuse_value(parser, option, assignment);
    }
    const char *name = arena_copy_text(parser->arena, assignment, length);
    return name != NULL && add_setting(parser, option, name, assignment + length + 1);
}

static bool set_emit(OptionParser *parser, const Option *option, const char *value)
{
    if (!equals(value, "changes") && !equals(value, "final") && !equals(value, "none")) {
        return refuse_value(parser, option, value);
    }
    return add_setting(parser, option, option->setting, value);
}

static bool set_format(OptionParser *parser, const Option *option, const char *value)
{
    if (equals(value, "table")) {
        parser->options->format = OUTPUT_TABLE;
    } else if (equals(value, "csv")) {
        parser->options->format = OUTPUT_CSV;
    } else if (equals(value, "jsonl")) {
        parser->options->format = OUTPUT_JSON_LINES;
    } else {
        return refuse_value(parser, option, value);
    }
    return true;
}

static bool set_inline_script(OptionParser *parser, const char *sql)
{
    if (parser->options->sql != NULL) {
        error_set(parser->error, SQLSTATE_INVALID_PARAMETER, "-c is given twice");
        return error_hint(parser->error, "put all the statements in one, with \";\" between them");
    }
    parser->options->sql = sql;
    return true;
}

static bool apply_option(OptionParser *parser, const Option *option, const char *value)
{
    switch (option->kind) {
    case OPTION_SETTING:
        return add_setting(parser, option, option->setting, value);
    case OPTION_EMIT:
        return set_emit(parser, option, value);
    case OPTION_FLAG:
        return add_setting(parser, option, option->setting, "true");
    case OPTION_SET:
        return add_named_setting(parser, option, value);
    case OPTION_FORMAT:
        return set_format(parser, option, value);
    case OPTION_REJECTS:
        parser->options->rejects_path = value;
        return true;
    case OPTION_DATA:
        parser->options->data_path = value;
        return value[0] != '\0' || refuse_value(parser, option, value);
    case OPTION_INLINE_SCRIPT:
        return set_inline_script(parser, value);
    case OPTION_HELP:
        parser->options->command = COMMAND_HELP;
        return true;
    case OPTION_VERSION:
        parser->options->command = COMMAND_VERSION;
        break;
    }
    return true;
}

static bool parse_option(OptionParser *parser, const Option *option, const char *argument)
{
    const char *equals_sign = strchr(argument, '=');
    if (option->value_name == NULL) {
        if (equals_sign != NULL) {
            return error_set(parser->error, SQLSTATE_INVALID_PARAMETER, "%s takes no value",
                             option->name);
        }
        return apply_option(parser, option, "");
    }

    const char *value = equals_sign != NULL ? equals_sign + 1 : *parser->next++;
    if (value == NULL) {
        return error_set(parser->error, SQLSTATE_INVALID_PARAMETER, "%s needs a value: %s",
                         option->name, option->value_name);
    }
    return apply_option(parser, option, value);
}

static bool add_operand(OptionParser *parser, const char *operand)
{
    return arena_append(parser->arena, (void *)&parser->operands, &parser->operand_count,
                        (const void *)&operand, sizeof operand);
}

static bool parse_argument(OptionParser *parser, const char *argument)
{
    const Option *option = find_option(argument);
    if (option != NULL) {
        return parse_option(parser, option, argument);
    }
    if (looks_like_option(argument)) {
        error_set(parser->error, SQLSTATE_INVALID_PARAMETER, "unknown option \"%s\"", argument);
        return error_hint(parser->error, "weir --help lists the options");
    }
    return add_operand(parser, argument);
}

static bool parse_arguments(OptionParser *parser)
{
    bool have_options_ended = false;
    while (*parser->next != NULL) {
        const char *argument = *parser->next++;
        if (have_options_ended) {
            if (!add_operand(parser, argument)) {
                return false;
            }
        } else if (equals(argument, "--")) {
            have_options_ended = true;
        } else if (!parse_argument(parser, argument)) {
            return false;
        }
    }
    return true;
}

static const char *take_operand(OptionParser *parser)
{
    if (parser->operand_count == 0) {
        return NULL;
    }
    parser->operand_count--;
    return *parser->operands++;
}

static bool take_script(OptionParser *parser)
{
    Options *options = parser->options;
    if (options->sql != NULL) {
        return true;
    }
    options->script_path = take_operand(parser);
    if (options->script_path == NULL) {
        error_set(parser->error, SQLSTATE_INVALID_PARAMETER, "weir run needs a script");
        return error_hint(parser->error, "weir run SCRIPT.sql, or weir run -c 'SQL'");
    }
    return true;
}

static bool looks_like_script_path(const char *operand)
{
    const char *extension = strrchr(operand, '.');
    return extension != NULL && equals(extension, ".sql") && strpbrk(operand, " \t\n") == NULL;
}

static bool take_shell(OptionParser *parser)
{
    parser->options->command = COMMAND_SHELL;
    if (parser->options->rejects_path != NULL) {
        error_set(parser->error, SQLSTATE_INVALID_PARAMETER, "the shell does not take --rejects");
        return error_hint(parser->error, "the stream weir_incidents has the records");
    }
    return true;
}

static bool take_command(OptionParser *parser)
{
    const char *first = take_operand(parser);
    if (first != NULL && equals(first, "run")) {
        return take_script(parser);
    }
    if (parser->options->sql != NULL) {
        error_set(parser->error, SQLSTATE_INVALID_PARAMETER, "-c belongs to weir run");
        return error_hint(parser->error, "weir run -c 'SQL'");
    }
    if (first == NULL ? isatty(STDIN_FILENO) : equals(first, "shell")) {
        return take_shell(parser);
    }
    if (first == NULL) {
        error_set(parser->error, SQLSTATE_INVALID_PARAMETER, "there is no query to run");
        return error_hint(parser->error, "weir 'QUERY' [FILE ...]; weir --help says more");
    }
    if (equals(first, "serve")) {
        error_set(parser->error, SQLSTATE_INVALID_PARAMETER, "serve must come before its options");
        return error_hint(parser->error, "weir serve --help lists them");
    }
    if (looks_like_script_path(first)) {
        error_set(parser->error, SQLSTATE_INVALID_PARAMETER, "\"%s\" is not a query", first);
        return error_hint(parser->error, "weir run %s runs a script", first);
    }
    parser->options->sql = first;
    return true;
}

bool options_parse(Options *options, char **arguments, Arena *arena, Error *error)
{
    *options = (Options){.command = COMMAND_RUN};
    OptionParser parser = {.options = options, .next = arguments, .arena = arena, .error = error};
    if (!parse_arguments(&parser)) {
        return false;
    }
    if (options->command != COMMAND_RUN) {
        return true;
    }
    if (!take_command(&parser)) {
        return false;
    }

    bool names_standard_input = parser.operand_count == 1 && equals(parser.operands[0], "-");
    options->files = parser.operands;
    options->file_count = names_standard_input ? 0 : parser.operand_count;
    return true;
}

const char *options_setting(const Options *options, const char *name)
{
    for (size_t i = options->setting_count; i > 0; i--) {
        if (equals(options->settings[i - 1].name, name)) {
            return options->settings[i - 1].value;
        }
    }
    return NULL;
}

const char *options_help(void)
{
    return HELP;
}

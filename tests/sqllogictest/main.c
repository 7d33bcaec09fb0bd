/* Runs files in the sqllogictest format against Weir. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "views.h"

static const char USAGE[] =
    "usage: sqllogictest [OPTION ...] FILE ...\n"
    "  --views             each query is a materialized view, made before the data goes in\n"
    "  --server PROGRAM    over the PostgreSQL protocol, to a `PROGRAM serve` for each engine\n"
    "  --group N           how many such views share an engine (50)\n"
    "  --failures LIST     the records that are expected to fail\n"
    "  --line [FILE:]LINE  only the record there, after the statements before it\n"
    "  --every N           only every Nth query\n"
    "  --set NAME=VALUE    a setting of the engine; memory starts as 1GB\n"
    "  --timeout SECONDS   for each statement (30); 0 for no limit\n"
    "  --brief             one line for each failure\n"
    "  --trace             print each statement before it runs\n";

static const struct option OPTIONS[] = {
    {"views", no_argument, NULL, 'v'},
    {"group", required_argument, NULL, 'g'},
    {"failures", required_argument, NULL, 'f'},
    {"line", required_argument, NULL, 'l'},
    {"every", required_argument, NULL, 'e'},
    {"set", required_argument, NULL, 's'},
    {"timeout", required_argument, NULL, 't'},
    {"brief", no_argument, NULL, 'b'},
    {"trace", no_argument, NULL, 'r'},
    {"server", required_argument, NULL, 'w'},
    {0},
};

typedef struct Options {
    DatabaseOptions database;
    bool makes_views;
    size_t group_size;
    const char *failures;
    size_t line;           /* 0 for all */
    const char *line_file; /* NULL for the file that is run, as opposed to one that it includes */
    size_t every;
    bool is_brief;
} Options;

typedef struct Run {
    const Options *options;
    Tally *tally;
    Database database;
    RecordList statements; /* that have succeeded */
    RecordList queries;    /* that wait to be made views */
} Run;

static _Noreturn void refuse_usage(void)
{
    fputs(USAGE, stderr);
    give_up("the command line is not valid");
}

static size_t parse_number(const char *text, long least)
{
    char *end = NULL;
    long number = strtol(text, &end, 10);
    if (end == text || *end != '\0' || number < least) {
        refuse_usage();
    }
    return (size_t)number;
}

static void parse_place(char *text, Options *options)
{
    char *colon = strrchr(text, ':');
    if (colon != NULL) {
        *colon = '\0';
        options->line_file = text;
    }
    options->line = parse_number(colon != NULL ? colon + 1 : text, 1);
}

static void parse_option(int letter, char *value, Options *options)
{
    switch (letter) {
    case 'v':
        options->makes_views = true;
        break;
    case 'w':
        options->database.program = value;
        break;
    case 'g':
        options->group_size = parse_number(value, 1);
        break;
    case 'f':
        options->failures = value;
        break;
    case 'l':
        parse_place(value, options);
        break;
    case 'e':
        options->every = parse_number(value, 1);
        break;
    case 's':
        texts_add(&options->database.settings, format_text("%s", value));
        break;
    case 't':
        options->database.timeout_seconds = (unsigned)parse_number(value, 0);
        break;
    case 'b':
        options->is_brief = true;
        break;
    case 'r':
        options->database.is_tracing = true;
        break;
    default:
        refuse_usage();
    }
}

static Options parse_options(int count, char **arguments)
{
    Options options = {.database.timeout_seconds = 30, .group_size = 50, .every = 1};
    texts_add(&options.database.settings, format_text("memory=1GB"));
    for (int letter; (letter = getopt_long(count, arguments, "", OPTIONS, NULL)) != -1;) {
        parse_option(letter, optarg, &options);
    }
    if (optind == count) {
        refuse_usage();
    }
    return options;
}

static void add_record(RecordList *list, const Record *record)
{
    list->items = grow_array(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = record;
}

static void check_waiting_queries(Run *run)
{
    views_check(run->statements, run->queries, &run->options->database, run->tally);
    run->queries.count = 0;
}

static void run_record(Run *run, const Record *record)
{
    if (record->kind == RECORD_QUERY && run->options->makes_views) {
        add_record(&run->queries, record);
        if (run->queries.count == run->options->group_size) {
            check_waiting_queries(run);
        }
        return;
    }
    check_waiting_queries(run);
    Answer answer = database_run(&run->database, record, record->sql);
    tally_answer(run->tally, record, &answer, true);
    if (record->kind != RECORD_QUERY && answer.error == NULL) {
        add_record(&run->statements, record);
    }
    answer_release(&answer);
}

static size_t find_record(const Script *script, const Options *options)
{
    const char *file = options->line_file != NULL ? options->line_file : script->files.items[0];
    for (size_t index = 0; index < script->count; index++) {
        const Record *record = &script->records[index];
        if (record->line <= options->line && options->line <= record->last_line &&
            path_ends_with(record->file, file)) {
            return index;
        }
    }
    give_up("no record that is run is at %s:%zu", file, options->line);
}

static void run_script(const Script *script, const Options *options, Tally *tally)
{
    bool is_single = options->line > 0;
    size_t end = is_single ? find_record(script, options) + 1 : script->count;
    Run run = {options, tally, .database = database_open(&options->database)};
    size_t query_count = 0;
    for (size_t index = 0; index < end; index++) {
        const Record *record = &script->records[index];
        if (record->kind != RECORD_QUERY ||
            (is_single ? index + 1 == end : query_count++ % options->every == 0)) {
            run_record(&run, record);
        }
    }
    check_waiting_queries(&run);
    database_close(&run.database);
    free(run.statements.items);
    free(run.queries.items);
}

static Counts run_file(const char *path, const Options *options, const KnownFailures *known)
{
    Script script = script_read(path);
    if (script.count == 0) {
        give_up("%s has no record to run", path);
    }
    if (options->makes_views && script.records[0].dialect != DIALECT_SQLITE) {
        give_up("%s makes its own views; run it without --views", path);
    }
    known_failures_check(known, &script);
    Tally tally = {known, .is_brief = options->is_brief};
    run_script(&script, options, &tally);
    script_release(&script);
    counts_print(basename(path), tally.counts);
    return tally.counts;
}

int main(int count, char **arguments)
{
    Options options = parse_options(count, arguments);
    KnownFailures known = {0};
    if (options.failures != NULL) {
        known = known_failures_read(options.failures, options.makes_views ? "views" : "once");
    }
    Counts total = {0};
    for (int index = optind; index < count; index++) {
        counts_add(&total, run_file(arguments[index], &options, &known));
    }
    counts_print("in all", total);
    known_failures_release(&known);
    texts_release(&options.database.settings);
    return total.surprises == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#include "database.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Collector {
    const Record *record;
    Answer answer;
} Collector;

static weir *_Atomic timed_engine;

static bool collect_columns(void *context, weir_result *result)
{
    Collector *collector = context;
    collector->answer.column_count = weir_result_column_count(result);
    return !weir_result_is_continuous(result);
}

static bool collect_rows(void *context, weir_result *result, weir_rows *rows)
{
    Collector *collector = context;
    for (size_t row = 0; row < weir_rows_count(rows); row++) {
        for (size_t column = 0; column < collector->answer.column_count; column++) {
            const char *text = weir_rows_text(rows, row, column, NULL);
            if (text == NULL && !weir_rows_is_null(rows, row, column)) {
                give_up("out of memory");
            }
            answer_add(&collector->answer, collector->record,
                       weir_result_column_oid(result, column), text);
        }
    }
    return true;
}

static void interrupt_engine(int signal_number)
{
    (void)signal_number;
    weir_interrupt(timed_engine);
}

static void apply_setting(weir *engine, const char *setting)
{
    size_t name_length = strcspn(setting, "=");
    if (setting[name_length] == '\0') {
        give_up("a setting is NAME=VALUE, not \"%s\"", setting);
    }
    char *name = format_text("%.*s", (int)name_length, setting);
    if (weir_set(engine, name, setting + name_length + 1) != WEIR_OK) {
        give_up("%s", weir_last_error(engine)->message);
    }
    free(name);
}

static weir *open_engine(const DatabaseOptions *options)
{
    weir *engine = weir_open(NULL);
    if (engine == NULL) {
        give_up("out of memory");
    }
    for (size_t index = 0; index < options->settings.count; index++) {
        apply_setting(engine, options->settings.items[index]);
    }
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt_engine}, NULL);
    return engine;
}

Database database_open(const DatabaseOptions *options)
{
    Database database = {.options = options};
    if (options->program != NULL) {
        database.server =
            server_start(options->program, &options->settings, options->timeout_seconds);
    } else {
        database.engine = open_engine(options);
    }
    if (options->is_tracing) {
        puts("-- A new engine.");
    }
    return database;
}

void database_close(Database *database)
{
    if (database->engine != NULL) {
        weir_close(database->engine);
    } else {
        server_stop(&database->server);
    }
}

Answer database_run(Database *database, const Record *record, const char *sql)
{
    if (database->options->is_tracing) {
        printf("-- %s:%zu\n%s;\n", record->file, record->line, sql);
        fflush(stdout);
    }
    if (database->engine == NULL) {
        return server_ask(&database->server, record, sql);
    }
    Collector collector = {.record = record};
    weir_handler handler = {&collector, collect_columns, collect_rows, NULL};

    timed_engine = database->engine;
    alarm(database->options->timeout_seconds);
    weir_status status =
        weir_execute(database->engine, sql, record->kind == RECORD_QUERY ? &handler : NULL);
    alarm(0);

    if (status == WEIR_ERROR) {
        const weir_error *error = weir_last_error(database->engine);
        answer_fail(&collector.answer, error->sqlstate, error->message);
    }
    return collector.answer;
}

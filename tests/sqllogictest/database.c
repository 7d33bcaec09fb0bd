#include "database.h"

#include <inttypes.h>
#include <math.h>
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

/* ---- Values as text ------------------------------------------------------------------------- */

static const char *text_at(weir_rows *rows, size_t row, size_t column)
{
    const char *text = weir_rows_text(rows, row, column, NULL);
    if (text == NULL) {
        give_up("out of memory");
    }
    return *text == '\0' ? "(empty)" : text;
}

/* A fraction is cut off. A decimal is read from its text, which a double might round up. */
static int64_t integer_at(weir_type type, weir_rows *rows, size_t row, size_t column)
{
    switch (type) {
    case WEIR_REAL:
    case WEIR_DOUBLE:
        return llround(trunc(weir_rows_double(rows, row, column)));
    case WEIR_DECIMAL:
    case WEIR_TEXT:
        return strtoll(text_at(rows, row, column), NULL, 10);
    default:
        return weir_rows_int64(rows, row, column);
    }
}

static char *sqlite_value(char letter, weir_type type, weir_rows *rows, size_t row, size_t column)
{
    if (letter == 'I') {
        return format_text("%" PRId64, integer_at(type, rows, row, column));
    }
    if (letter == 'R') {
        return format_text("%.3f", weir_rows_double(rows, row, column));
    }
    char *text = format_text("%s", text_at(rows, row, column));
    for (char *next = text; *next != '\0'; next++) {
        if (*next < ' ' || *next > '~') {
            *next = '@';
        }
    }
    return text;
}

static char *value_at(const Record *record, weir_type type, weir_rows *rows, size_t row,
                      size_t column)
{
    if (weir_rows_is_null(rows, row, column)) {
        return format_text("NULL");
    }
    if (record->dialect == DIALECT_SQLITE) {
        char letter = column < strlen(record->types) ? record->types[column] : 'T';
        return sqlite_value(letter, type, rows, row, column);
    }
    if (type == WEIR_BOOLEAN) {
        return format_text("%c", weir_rows_int64(rows, row, column) != 0 ? 't' : 'f');
    }
    return format_text("%s", text_at(rows, row, column));
}

/* ---- Running -------------------------------------------------------------------------------- */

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
            weir_type type = weir_result_column_type(result, column);
            texts_add(&collector->answer.values,
                      value_at(collector->record, type, rows, row, column));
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

Database database_open(const DatabaseOptions *options)
{
    Database database = {weir_open(NULL), options};
    if (database.engine == NULL) {
        give_up("out of memory");
    }
    for (size_t index = 0; index < options->settings.count; index++) {
        apply_setting(database.engine, options->settings.items[index]);
    }
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt_engine}, NULL);
    if (options->is_tracing) {
        puts("-- A new engine.");
    }
    return database;
}

void database_close(Database *database)
{
    weir_close(database->engine);
}

Answer database_run(Database *database, const Record *record, const char *sql)
{
    if (database->options->is_tracing) {
        printf("-- %s:%zu\n%s;\n", record->file, record->line, sql);
        fflush(stdout);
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
        collector.answer.error = format_text("error %s: %s", error->sqlstate, error->message);
    }
    return collector.answer;
}

void answer_release(Answer *answer)
{
    free(answer->error);
    texts_release(&answer->values);
}

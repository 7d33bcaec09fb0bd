/*
 * Runs a query on events that are already in memory.
 *
 *   push none|changes FOLDER DECLARATIONS QUERY [INPUT FILE] ...
 *
 * Each file is first turned into record batches. With `none`, the program then prints the wall
 * seconds and CPU seconds of pushing them, and its peak bytes. With `changes` it prints the answer.
 * A sink's path starts from FOLDER.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <weir.h>

#include "../columns.h"
#include "../timing.h"

enum {
    FIRST_INPUT_ARGUMENT = 5,
    MOST_INPUTS = 3,
    MOST_COLUMNS = 16,
    LONGEST_LINE = 1024,
    NO_TIME = MOST_COLUMNS,
};

typedef struct Input {
    weir_statement *description; /* owns the columns' names */
    ColumnSpec columns[MOST_COLUMNS];
    size_t column_count;
    size_t time_column;
    Batches *batches;
    size_t pushed_count;
    weir_appender *appender;
} Input;

static _Noreturn void fail(const char *message, const char *subject)
{
    fprintf(stderr, "push: %s%s\n", message, subject);
    exit(1);
}

static void require(weir *engine, weir_status status)
{
    if (status == WEIR_ERROR) {
        fail(weir_last_error(engine)->report, "");
    }
}

/* ---- Preparing the batches ------------------------------------------------------------------ */

/* The first timestamp among the columns is the time of the event. */
static void describe(weir *engine, const char *name, Input *input)
{
    char sql[128];
    snprintf(sql, sizeof sql, "SELECT * FROM %s", name);
    require(engine, weir_prepare(engine, sql, &input->description));
    require(engine, weir_describe(input->description));
    const weir_result *result = weir_statement_result(input->description);
    input->column_count = weir_result_column_count(result);
    if (input->column_count > MOST_COLUMNS) {
        fail("there are too many columns in ", name);
    }

    input->time_column = NO_TIME;
    for (size_t i = 0; i < input->column_count; i++) {
        weir_type type = weir_result_column_type(result, i);
        ColumnSpec *column = &input->columns[i];
        *column = (ColumnSpec){weir_result_column_name(result, i), COLUMN_TEXT};
        if (type == WEIR_BIGINT) {
            column->type = COLUMN_INT64;
        } else if (type == WEIR_TIMESTAMP) {
            column->type = COLUMN_TIMESTAMP;
            input->time_column = input->time_column == NO_TIME ? i : input->time_column;
        }
    }
}

static int64_t parse_microseconds(const char *text)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%d %H:%M:%S.", &parts);
    if (rest == NULL) {
        fail("this is not a time: ", text);
    }
    return timegm(&parts) * 1000000 + strtoll(rest, NULL, 10) * 1000;
}

static void add_row(Input *input, char *line)
{
    for (size_t i = 0; i < input->column_count; i++) {
        const char *field = strsep(&line, ",\n");
        if (field == NULL || line == NULL) {
            fail("a line lacks the field ", input->columns[i].name);
        }
        if (input->columns[i].type == COLUMN_INT64) {
            batches_add_int64(input->batches, strtoll(field, NULL, 10));
        } else if (input->columns[i].type == COLUMN_TIMESTAMP) {
            batches_add_int64(input->batches, parse_microseconds(field));
        } else {
            batches_add_text(input->batches, field, strlen(field));
        }
    }
}

static void prepare(weir *engine, const char *name, const char *path, Input *input)
{
    describe(engine, name, input);
    input->batches = batches_new(input->columns, input->column_count, DEFAULT_BATCH_ROWS);
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        fail("cannot read ", path);
    }
    char line[LONGEST_LINE];
    while (fgets(line, sizeof line, file) != NULL) {
        add_row(input, line);
    }
    fclose(file);
    batches_cut(input->batches);
    require(engine, weir_appender_open(engine, name, &input->appender));
}

/* ---- Pushing them --------------------------------------------------------------------------- */

static bool has_more(const Input *input)
{
    return input->pushed_count < batches_count(input->batches);
}

static int64_t next_time(const Input *input)
{
    return column_int64s(batches_at(input->batches, input->pushed_count), input->time_column)[0];
}

static void push_next(weir *engine, Input *input)
{
    const struct ArrowArray *batch = batches_at(input->batches, input->pushed_count++);
    require(engine,
            weir_appender_commit_arrow(input->appender, batches_schema(input->batches), batch));
}

/* The batch that starts earliest goes next. */
static void push_in_time_order(weir *engine, Input *inputs, size_t input_count)
{
    for (;;) {
        Input *earliest = NULL;
        for (Input *input = inputs; input < inputs + input_count; input++) {
            if (has_more(input) && (earliest == NULL || next_time(input) < next_time(earliest))) {
                earliest = input;
            }
        }
        if (earliest == NULL) {
            return;
        }
        push_next(engine, earliest);
    }
}

static bool print_header(void *context, weir_result *result)
{
    return fputs(weir_result_csv_header(result), context) >= 0;
}

static bool print_rows(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    const char *text = weir_rows_format(rows, WEIR_CSV, NULL);
    if (text == NULL || fputs(text, context) < 0) {
        fail("cannot print the answer", "");
    }
    return true;
}

/* Unlike getrusage, this does not start from the size of the parent. */
static long peak_bytes(void)
{
    char status[4096] = "";
    FILE *file = fopen("/proc/self/status", "r");
    if (file != NULL) {
        status[fread(status, 1, sizeof status - 1, file)] = '\0';
        fclose(file);
    }
    const char *found = strstr(status, "VmHWM:");
    if (found == NULL) {
        fail("cannot read the peak memory", "");
    }
    return 1024 * strtol(found + strlen("VmHWM:"), NULL, 10);
}

static void run(weir *engine, Input *inputs, size_t input_count, bool prints_cost)
{
    double start_wall = wall_seconds();
    double start_cpu = cpu_seconds();
    push_in_time_order(engine, inputs, input_count);
    require(engine, weir_finish(engine));
    if (prints_cost) {
        double wall = wall_seconds() - start_wall;
        double cpu = cpu_seconds() - start_cpu;
        printf("%.6f %.6f %ld\n", wall, cpu, peak_bytes());
    }
}

int main(int argument_count, char **arguments)
{
    int rest_count = argument_count - FIRST_INPUT_ARGUMENT;
    if (rest_count < 2 || rest_count > 2 * MOST_INPUTS || rest_count % 2 != 0) {
        fputs("usage: push none|changes FOLDER DECLARATIONS QUERY [INPUT FILE] ...\n", stderr);
        return 2;
    }
    weir *engine = weir_open(NULL);
    if (engine == NULL) {
        fail("out of memory", "");
    }
    require(engine, weir_set(engine, "strict", "true"));
    require(engine, weir_set(engine, "emit", arguments[1]));
    require(engine, weir_set(engine, "directory", arguments[2]));
    require(engine, weir_execute(engine, arguments[3], NULL));

    static Input inputs[MOST_INPUTS];
    size_t input_count = (size_t)rest_count / 2;
    for (size_t i = 0; i < input_count; i++) {
        char **pair = arguments + FIRST_INPUT_ARGUMENT + 2 * i;
        prepare(engine, pair[0], pair[1], &inputs[i]);

        /* A table without times is there to be looked up, and is filled before the query starts. */
        while (inputs[i].time_column == NO_TIME && has_more(&inputs[i])) {
            push_next(engine, &inputs[i]);
        }
    }

    bool prints_cost = strcmp(arguments[1], "none") == 0;
    weir_handler printer = {stdout, .open = print_header, .rows = print_rows};
    require(engine, weir_execute(engine, arguments[4], prints_cost ? NULL : &printer));
    run(engine, inputs, input_count, prints_cost);

    weir_close(engine);
    for (size_t i = 0; i < input_count; i++) {
        batches_free(inputs[i].batches);
    }
    return fflush(stdout) == 0 ? 0 : 1;
}

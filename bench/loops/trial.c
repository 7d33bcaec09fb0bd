#include "trial.h"

#include <stdlib.h>

#include "random.h"
#include "timing.h"

enum {
    READING_VALUE_LIMIT = 1000000
};

_Noreturn void fail(const char *message)
{
    fprintf(stderr, "trial: %s\n", message);
    exit(1);
}

void *allocate(size_t count, size_t size)
{
    void *block = calloc(count, size);
    if (block == NULL) {
        fail("out of memory");
    }
    return block;
}

void start_clock(Trial *trial)
{
    trial->cpu_seconds = cpu_seconds();
    trial->wall_seconds = wall_seconds();
}

void stop_clock(Trial *trial)
{
    trial->wall_seconds = wall_seconds() - trial->wall_seconds;
    trial->cpu_seconds = cpu_seconds() - trial->cpu_seconds;
}

/* With printf, a check would take several times as long. */
void write_int64(FILE *file, int64_t value)
{
    char text[24];
    char *end = text + sizeof text;
    char *start = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        *--start = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (value < 0) {
        *--start = '-';
    }
    write_bytes(file, (weir_string){start, (size_t)(end - start)});
}

void write_bytes(FILE *file, weir_string value)
{
    fwrite_unlocked(value.bytes, 1, value.length, file);
    putc_unlocked(' ', file);
}

void require(const Trial *trial, weir_status status)
{
    if (status == WEIR_ERROR) {
        fail(weir_last_error(trial->engine)->report);
    }
}

void open_engine(Trial *trial)
{
    trial->engine = weir_open(NULL);
    if (trial->engine == NULL) {
        fail("out of memory");
    }
    require(trial, weir_set(trial->engine, "strict", "true"));
}

void only_count_when_timed(const Trial *trial)
{
    if (trial->answer.file == NULL) {
        require(trial, weir_set(trial->engine, "emit", "none"));
    }
}

/* No workload's answer has a NULL or a fraction, and only a last column is other than a number. */
static bool take_rows(void *context, weir_result *result, weir_rows *rows)
{
    Answer *answer = context;
    size_t last = weir_result_column_count(result) - 1;
    weir_type last_type = weir_result_column_type(result, last);
    bool ends_in_bytes = last_type == WEIR_TEXT || last_type == WEIR_BYTEA;
    size_t number_count = ends_in_bytes ? last : last + 1;
    size_t row_count = weir_rows_count(rows);
    for (size_t row = 0; row < row_count; row++) {
        for (size_t column = 0; column < number_count; column++) {
            answer_int64(answer, weir_rows_int64(rows, row, column));
        }
        if (ends_in_bytes) {
            weir_string value;
            value.bytes = weir_rows_bytes(rows, row, last, &value.length);
            answer_bytes(answer, value);
        }
        answer_end_row(answer);
    }
    return true;
}

/* A change of two copies of a row is one row to a subscriber, but counts as two. */
static void take_count(void *context, weir_result *result)
{
    Answer *answer = context;
    weir_result_kind kind = weir_result_get_kind(result);
    if (kind == WEIR_RESULT_COUNT || kind == WEIR_RESULT_CHANGES) {
        answer->row_count = weir_result_row_count(result);
    }
}

void execute(Trial *trial, const char *sql)
{
    weir_handler handler = {&trial->answer, .rows = take_rows, .close = take_count};
    require(trial, weir_execute(trial->engine, sql, &handler));
}

weir_appender *open_appender(const Trial *trial, const char *input)
{
    weir_appender *appender;
    require(trial, weir_appender_open(trial->engine, input, &appender));
    return appender;
}

void commit_batch(const Trial *trial, weir_appender *appender, const Batches *batches, size_t index)
{
    require(trial, weir_appender_commit_arrow(appender, batches_schema(batches),
                                              batches_at(batches, index)));
}

void finish_engine(Trial *trial)
{
    require(trial, weir_finish(trial->engine));
    stop_clock(trial);
    weir_close(trial->engine);
    trial->engine = NULL;
}

void time_stream(Trial *trial, const char *input)
{
    weir_appender *appender = open_appender(trial, input);
    start_clock(trial);
    for (size_t i = 0; i < batches_count(trial->inputs[0]); i++) {
        commit_batch(trial, appender, trial->inputs[0], i);
    }
    finish_engine(trial);
}

Batches *generate_readings(size_t row_count, ReadingShape shape)
{
    static const ColumnSpec COLUMNS[READING_COLUMNS] = {
        {"ts", COLUMN_TIMESTAMP},
        {"k", COLUMN_INT64},
        {"v", COLUMN_INT64},
    };
    Random random = {shape.seed};
    Batches *readings = batches_new(COLUMNS, READING_COLUMNS, DEFAULT_BATCH_ROWS);
    for (size_t row = 0; row < row_count; row++) {
        int64_t instant = (int64_t)(row / shape.rows_per_instant);
        batches_add_int64(readings, FIRST_TIME_US + instant * shape.step_us);
        batches_add_int64(readings, (int64_t)random_below(&random, shape.key_count));
        batches_add_int64(readings, (int64_t)random_below(&random, READING_VALUE_LIMIT));
    }
    batches_cut(readings);
    return readings;
}

#include "support/sending.h"

#include <ftw.h>
#include <stdio.h>

enum {
    MOST_OPTIONS = 8,
    MOST_ROWS = 64,
};

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

int sending_tear_down(void **state)
{
    const Harness *harness = *state;
    assert_int_equal(nftw(harness->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    return harness_tear_down(state);
}

ResultShape sending_shape(void)
{
    static const char *const names[] = {"k", "v"};
    static const Type types[] = {{.kind = TYPE_TEXT}, {.kind = TYPE_BIGINT}};
    return (ResultShape){WEIR_RESULT_STREAM, names, {types, 2}, 2, .clock = TIME_INTEGER};
}

Target *sending_open_shape(Harness *harness, const char *name, const char *const *options,
                           ResultShape shape)
{
    static const Script script = {"test.sql", "here", 4, .first_line = 1};
    Place place = {&script, 0};
    AstOption given[MOST_OPTIONS];
    AstTarget ast = {{name, place}, given, 0};
    for (; options != NULL && options[0] != NULL; options += 2) {
        given[ast.option_count++] = (AstOption){{options[0], place}, {options[1], place}};
    }
    weir_handler handler = recording_handler(&harness->output);
    TargetRequest request = {&ast, &shape, &handler, NULL};
    error_clear(&harness->engine->error);
    return target_check(harness->engine, &request) ? target_open(harness->engine, &request) : NULL;
}

Target *sending_open(Harness *harness, const char *name, const char *const *options)
{
    return sending_open_shape(harness, name, options, sending_shape());
}

bool sending_write(Target *target, const SentRow *rows, size_t count, Error *error)
{
    assert_non_null(target);
    assert_in_range(count, 1, MOST_ROWS);
    String keys[MOST_ROWS];
    bool nulls[MOST_ROWS];
    int64_t values[MOST_ROWS];
    int64_t times[MOST_ROWS];
    int64_t weights[MOST_ROWS];
    for (size_t i = 0; i < count; i++) {
        nulls[i] = rows[i].key == NULL;
        keys[i] = string_of(rows[i].key, nulls[i] ? 0 : strlen(rows[i].key));
        values[i] = rows[i].value;
        times[i] = rows[i].time;
        weights[i] = rows[i].weight;
    }
    Vector columns[] = {{type_of(TYPE_TEXT), .values = keys, .nulls = nulls},
                        {type_of(TYPE_BIGINT), .values = values}};
    return target_write(target, &(Batch){count, columns, 2, {times, 0}, {weights, 0}}, error);
}

void sending_send(Target *target, const char *key, int64_t value)
{
    Error error = {0};
    assert_true(sending_write(target, &(SentRow){0, key, value, 1}, 1, &error));
}

void sending_finish(Target *target)
{
    Error error = {0};
    assert_non_null(target);
    if (!target_flush(target, &error)) {
        fail_msg("%s", error.message);
    }
    target_close(target);
}

void sending_assert_error(const Error *error, const char *words)
{
    char report[4096];
    error_render(error, report, sizeof report);
    if (strstr(report, words) == NULL || error->hint[0] == '\0') {
        fail_msg("expected \"%s\" and a hint in:\n%s", words, report);
    }
}

void sending_assert_refused(Harness *harness, const char *name, const char *const *options,
                            const char *words)
{
    assert_null(sending_open(harness, name, options));
    sending_assert_error(&harness->engine->error, words);
}

const char *sending_read(const Harness *harness, const char *name)
{
    static char text[TRANSCRIPT_BYTES];
    FILE *file = fopen(harness_path(harness, name), "r");
    if (file == NULL) {
        return NULL;
    }
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    assert_int_equal(fclose(file), 0);
    return text;
}

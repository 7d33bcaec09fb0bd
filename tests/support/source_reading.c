#include "support/source_reading.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "format/writer.h"

static void *resize_or_fail(void *context, void *block, size_t size)
{
    Reading *reading = context;
    if (size > 0 && ++reading->allocation_count == reading->failing_allocation) {
        return NULL;
    }
    return allocator_of_system().resize(NULL, block, size);
}

int reading_set_up(void **state)
{
    Reading *reading = test_calloc(1, sizeof *reading);
    memory_init_root(&reading->memory, (Allocator){resize_or_fail, reading});
    memory_init_root(&reading->test_memory, allocator_of_system());
    arena_init(&reading->arena, &reading->test_memory);
    buffer_init(&reading->transcript, &reading->test_memory);

    const char *parent = getenv("TMPDIR");
    char *folder = arena_format(&reading->arena, "%s/weir-XXXXXX", parent ? parent : "/tmp");
    reading->config = (SourceConfig){
        .memory = &reading->memory,
        .locations = reading->locations,
        .directory = mkdtemp(folder),
        .options = reading->options,
        .threads = 1,
    };
    reading->max_rows = 1024;
    *state = reading;
    return reading->config.directory == NULL;
}

int reading_tear_down(void **state)
{
    Reading *reading = *state;
    reading_reset(reading);
    bool has_leaked = memory_used_bytes(&reading->memory) > 0;
    rmdir(reading->config.directory);
    buffer_release(&reading->transcript);
    arena_release(&reading->arena);
    test_free(reading);
    return has_leaked;
}

static const char *path_of(Reading *reading, size_t index)
{
    return arena_format(&reading->arena, "%s/%zu", reading->config.directory, index + 1);
}

static void remove_files(Reading *reading)
{
    reading_close(reading);
    while (reading->config.location_count > 0) {
        unlink(path_of(reading, --reading->config.location_count));
    }
}

void reading_reset(Reading *reading)
{
    remove_files(reading);
    reading->config.option_count = 0;
}

const char *reading_add_path(Reading *reading)
{
    size_t index = reading->config.location_count++;
    assert_true(index < READING_MAX_FILES);
    reading->locations[index] = arena_format(&reading->arena, "%zu", index + 1);
    return path_of(reading, index);
}

void reading_add_bytes(Reading *reading, const char *bytes, size_t length)
{
    FILE *file = fopen(reading_add_path(reading), "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
}

void reading_add_text(Reading *reading, const char *text)
{
    reading_add_bytes(reading, text, strlen(text));
}

void reading_add_option(Reading *reading, const char *name, const char *value)
{
    assert_true(reading->config.option_count < READING_MAX_OPTIONS);
    reading->options[reading->config.option_count++] = (SourceOption){name, value, {0}};
}

bool reading_open(Reading *reading)
{
    reading_close(reading);
    error_clear(&reading->error);
    buffer_clear(&reading->transcript);
    reading->has_ended = false;
    reading->source = source_open(&reading->config, &reading->error);
    return reading->source != NULL;
}

void reading_close(Reading *reading)
{
    if (reading->source != NULL) {
        reading->source->class->close(reading->source);
        reading->source = NULL;
    }
}

static TypeName short_name(Type type)
{
    TypeName name = type_name(type);
    name.text[strcspn(name.text, " ")] = '\0';
    return type.kind == TYPE_TIMESTAMPTZ ? (TypeName){"timestamptz"} : name;
}

const char *reading_infer(Reading *reading, const InferenceRequest *request)
{
    InferenceRequest all = {.checks_all = true};
    if (!reading->source->class->infer(reading->source, request == NULL ? &all : request,
                                       &reading->arena, &reading->inferred,
                                       &reading->inferred_count, &reading->error)) {
        return NULL;
    }
    Buffer *text = &reading->transcript;
    buffer_clear(text);
    for (size_t i = 0; i < reading->inferred_count; i++) {
        const InferredField *field = &reading->inferred[i];
        buffer_format(text, "%s%s:%s", i == 0 ? "" : " ", field->name,
                      short_name(field->type).text);
    }
    return buffer_text(text);
}

static Field field_of(char *word)
{
    char *colon = strchr(word, ':');
    *colon = '\0';
    Field field = {word + strspn(word, "-?"), type_of(TYPE_BOOLEAN), .is_needed = *word != '-',
                   .is_optional = *word == '?'};
    while (strcmp(short_name(field.type).text, colon + 1) != 0) {
        assert_int_not_equal(field.type.kind, TYPE_INTERVAL);
        field.type = type_of(field.type.kind + 1);
    }
    return field;
}

static void add_field(Reading *reading, Field field)
{
    arena_append(&reading->arena, &reading->fields, &reading->field_count, &field, sizeof field);
}

bool reading_start(Reading *reading, const char *fields)
{
    reading->field_count = 0;
    if (fields == NULL) {
        for (size_t i = 0; i < reading->inferred_count; i++) {
            const InferredField *field = &reading->inferred[i];
            add_field(reading, (Field){field->name, field->type, .is_needed = true});
        }
    } else {
        char *words = arena_copy_text(&reading->arena, fields, strlen(fields));
        while (words != NULL) {
            add_field(reading, field_of(strsep(&words, " ")));
        }
    }
    return reading->source->class->start(reading->source, reading->fields, reading->field_count,
                                         &reading->error);
}

static void transcribe_rows(Reading *reading, const Arrival *arrival)
{
    const bool *continues = arrival->continues_record;
    assert_true(arrival->count > 0 && (continues == NULL || !continues[0]));
    bool ends_in_pair = continues != NULL && continues[arrival->count - 1];
    assert_true(arrival->count - ends_in_pair <= reading->max_rows);
    size_t width = 0;
    for (size_t i = 0; i < reading->field_count; i++) {
        width += reading->fields[i].is_needed;
    }
    ArenaMark mark = arena_mark(&reading->arena);
    Vector *slices = arena_allocate(&reading->arena, width * sizeof *slices);
    for (size_t row = 0; row < arrival->count; row++) {
        for (size_t i = 0; i < width; i++) {
            slices[i] = vector_slice(&arrival->columns[i], row);
        }
        Record record = reading->source->class->record(reading->source, row);
        buffer_format(&reading->transcript, "%zu%c ", (size_t)record.line,
                      continues != NULL && continues[row] ? '&' : ':');
        write_csv_rows(&reading->transcript, slices, width, 1);
    }
    arena_rewind(&reading->arena, mark);
}

const char *reading_drain(Reading *reading)
{
    Source *source = reading->source;
    buffer_clear(&reading->transcript);
    Arrival arrival;
    while (source->class->read(source, reading->max_rows, &arrival, &reading->error)) {
        if (arrival.kind == ARRIVAL_ROWS) {
            transcribe_rows(reading, &arrival);
        } else if (arrival.kind == ARRIVAL_MALFORMED) {
            assert_true(strlen(arrival.cure) > 0);
            buffer_format(&reading->transcript, "%zu! %s\n", (size_t)arrival.record.line,
                          arrival.cause);
        } else {
            reading->has_ended = arrival.kind == ARRIVAL_END;
            return buffer_text(&reading->transcript);
        }
    }
    return NULL;
}

const char *reading_run(Reading *reading, const char *fields)
{
    bool is_started = reading_open(reading) &&
                      (fields != NULL || reading_infer(reading, NULL) != NULL) &&
                      reading_start(reading, fields);
    const char *transcript = is_started ? reading_drain(reading) : NULL;
    return transcript != NULL ? transcript : reading->error.message;
}

const char *reading_run_text(Reading *reading, const char *text, const char *fields)
{
    remove_files(reading);
    reading_add_text(reading, text);
    return reading_run(reading, fields);
}

void reading_sweep(Reading *reading, const char *fields)
{
    reading->allocation_count = 0;
    reading->failing_allocation = 0;
    const char *first = reading_run(reading, fields);
    assert_true(reading->has_ended);
    const char *expected = arena_copy_text(&reading->arena, first, strlen(first));

    long count = reading->allocation_count;
    for (long failing = 1; failing <= count; failing++) {
        reading->allocation_count = 0;
        reading->failing_allocation = failing;
        const char *transcript = reading_run(reading, fields);
        assert_string_equal(transcript, reading->has_ended ? expected : "");
        reading_close(reading);
        assert_int_equal(memory_used_bytes(&reading->memory), 0);
    }
}

void assert_has_text(const char *text, const char *part)
{
    if (strstr(text, part) == NULL) {
        fail_msg("\"%s\" is not in \"%s\"", part, text);
    }
}

size_t draw(uint64_t *seed, size_t count)
{
    *seed += UINT64_C(0x2545F4914F6CDD1D);
    return hash_word(0, hash_word(0, *seed)) % count;
}

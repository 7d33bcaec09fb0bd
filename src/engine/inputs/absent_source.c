#include "engine/inputs/input.h"

typedef struct AbsentSource {
    Source source;
    Error error;
} AbsentSource;

static bool infer(Source *source, const InferenceRequest *request, Arena *arena,
                  InferredField **fields, size_t *count, Error *error)
{
    (void)request;
    (void)arena;
    *fields = NULL;
    *count = 0;
    *error = ((AbsentSource *)source)->error;
    return error_set(error, SQLSTATE_UNDEFINED_FILE, "the files of `stdin` are not given");
}

static bool start(Source *source, const Field *fields, size_t count, Error *error)
{
    const AbsentSource *absent = (AbsentSource *)source;
    (void)fields;
    (void)count;
    if (error_is_set(&absent->error)) {
        *error = absent->error;
    }
    return !error_is_set(&absent->error);
}

static bool read_nothing(Source *source, size_t max_rows, Arrival *arrival, Error *error)
{
    (void)source;
    (void)max_rows;
    (void)error;
    *arrival = (Arrival){.kind = ARRIVAL_END};
    return true;
}

static bool seek(Source *source, const char *position, size_t length, Error *error)
{
    (void)position;
    (void)length;
    return start(source, NULL, 0, error);
}

static void close_source(Source *source)
{
    memory_free(source);
}

/* No arrival of it has a record or a position. */
static const SourceClass ABSENT = {
    .infer = infer, .start = start, .read = read_nothing, .seek = seek, .close = close_source};

Source *absent_source_create(Memory *memory, const Error *error)
{
    AbsentSource *absent = memory_allocate(memory, sizeof *absent);
    if (absent == NULL) {
        return NULL;
    }
    *absent = (AbsentSource){{&ABSENT, .descriptor = -1}, *error};
    return &absent->source;
}

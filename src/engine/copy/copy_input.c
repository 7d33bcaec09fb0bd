#include "engine/copy/copy_input.h"

#include "engine/copy/options.h"
#include "engine/prepared/prepared.h"

enum {
    SMALL_SHARE = 32, /* of the memory limit */
    MOST_GIBIBYTES = 4,
    FEED_BYTES = 1 << 20, /* between two looks at the interrupt */
};

static bool add_column(CopyInput *copy, const InputSchema *schema, size_t field, bool is_listed)
{
    const Column *declared = &schema->columns[field];
    CopyColumn column = {
        .name = arena_copy_text(&copy->arena, declared->name, strlen(declared->name)),
        .type = declared->type,
        .is_listed = is_listed,
        .refuses_null = declared->is_not_null || field == schema->time_column,
        .has_default = declared->default_value != NULL,
    };
    return column.name != NULL && arena_append(&copy->arena, &copy->style.columns,
                                               &copy->style.column_count, &column, sizeof column);
}

static bool add_listed_column(CopyInput *copy, const Input *input, AstName name)
{
    Error *error = &copy->engine->error;
    size_t field;
    if (!input_find_field(input, name, "COPY", &field)) {
        return false;
    }
    const Column *column = &input->schema.columns[field];
    if (column->computed != NULL) {
        error_at(error, name.place, SQLSTATE_INVALID_COLUMN_REFERENCE,
                 "column \"%s\" is computed, and COPY cannot fill it", name.text);
        return error_hint(error, "leave it out");
    }
    for (size_t i = 0; i < copy->style.column_count; i++) {
        if (strcmp(copy->style.columns[i].name, column->name) == 0) {
            error_at(error, name.place, SQLSTATE_DUPLICATE_COLUMN,
                     "column \"%s\" specified more than once", name.text);
            return error_hint(error, "list each column once");
        }
    }
    return add_column(copy, &input->schema, field, true);
}

static bool add_columns(CopyInput *copy, const Input *input, const AstStatement *statement)
{
    const InputSchema *schema = &input->schema;
    AstNames listed = statement->columns;
    bool is_done = true;
    for (size_t i = 0; is_done && i < listed.count; i++) {
        is_done = add_listed_column(copy, input, listed.items[i]);
    }
    for (size_t i = 0; is_done && listed.count == 0 && i < schema->column_count; i++) {
        is_done = schema->columns[i].computed != NULL || add_column(copy, schema, i, false);
    }
    if (is_done && copy->style.column_count == 0) {
        Error *error = &copy->engine->error;
        error_at(error, statement->name.place, SQLSTATE_WRONG_OBJECT_TYPE,
                 "\"%s\" has no columns that COPY could fill", schema->name);
        return error_hint(error, "declare it with a list of columns");
    }
    return is_done;
}

static size_t bytes_held_by_all(const CopyInput *copy)
{
    size_t bytes = memory_used_bytes(&copy->memory);
    for (const weir_statement *statement = copy->engine->statements; statement != NULL;
         statement = statement->next) {
        const CopyInput *other = statement->copy_input;
        bytes += other != NULL && other != copy ? memory_used_bytes(&other->memory) : 0;
    }
    return bytes;
}

static bool refuse_more(const CopyInput *copy)
{
    Error *error = &copy->engine->error;
    error_detail(error, "it had come to row %zu, and a COPY holds all its rows until its end",
                 copy->rows.count);
    return error_hint(error, "send the rows in several smaller COPY statements");
}

/*
 * The input will take the rows while they are still held here, so they count twice. Past the limit
 * it is the COPY that fails, and no query is stopped for it. A small one is like an INSERT.
 */
static bool check_size(const CopyInput *copy)
{
    weir *engine = copy->engine;
    size_t limit = engine->settings.memory_bytes;
    if (memory_used_bytes(&copy->memory) > (size_t)MOST_GIBIBYTES << 30) {
        error_set(&engine->error, SQLSTATE_LIMIT_EXCEEDED,
                  "COPY %s: the rows take more than the limit of %d GiB", copy->reader.subject,
                  MOST_GIBIBYTES);
        return refuse_more(copy);
    }
    size_t held_bytes = limit == SIZE_MAX ? 0 : bytes_held_by_all(copy);
    if (held_bytes > limit / SMALL_SHARE &&
        memory_used_bytes(&engine->state_memory) + 2 * held_bytes > limit) {
        error_set(&engine->error, SQLSTATE_OUT_OF_MEMORY,
                  "COPY %s: the rows do not fit within the memory limit of %zu bytes",
                  copy->reader.subject, limit);
        return refuse_more(copy);
    }
    return true;
}

static bool hold_rows(void *context, const Batch *rows)
{
    CopyInput *copy = context;
    return row_buffer_append(&copy->rows, rows) && check_size(copy);
}

static bool prepare(CopyInput *copy, const AstStatement *statement)
{
    weir *engine = copy->engine;
    CopyStyle *style = &copy->style;
    const Input *input = input_find(engine, statement->name);
    if (input == NULL || !copy_options_read(&statement->copy, style, &engine->error) ||
        !add_columns(copy, input, statement) ||
        !copy_options_force(&statement->copy, style, &engine->error)) {
        return false;
    }
    const char *name = input->schema.name;
    name = arena_copy_text(&copy->arena, name, strlen(name));
    style->null_text = arena_copy_text(&copy->arena, style->null_text, strlen(style->null_text));
    if (name == NULL || style->null_text == NULL ||
        !copy_reader_init(&copy->reader, style, name, (BatchVisitor){hold_rows, copy},
                          &engine->memory)) {
        return false;
    }
    row_buffer_init(&copy->rows, copy->reader.type, &copy->memory);
    return true;
}

CopyInput *copy_input_create(const Execution *execution)
{
    weir *engine = execution->engine;
    CopyInput *copy = memory_allocate_zeroed(&engine->memory, 1, sizeof *copy);
    if (copy == NULL) {
        return NULL;
    }
    copy->engine = engine;
    memory_init_child(&copy->memory, &engine->memory);
    arena_init(&copy->arena, &engine->memory);
    if (!prepare(copy, execution->statement)) {
        copy_input_free(copy);
        return NULL;
    }
    return copy;
}

void copy_input_free(CopyInput *input)
{
    if (input != NULL) {
        row_buffer_release(&input->rows);
        copy_reader_release(&input->reader);
        arena_release(&input->arena);
        memory_free(input);
    }
}

bool copy_input_write(CopyInput *input, const char *bytes, size_t length)
{
    weir *engine = input->engine;
    bool is_done = true;
    for (size_t offset = 0; is_done && offset < length; offset += FEED_BYTES) {
        size_t taken = length - offset < FEED_BYTES ? length - offset : FEED_BYTES;
        is_done = engine_check_interrupt(engine) &&
                  copy_reader_feed(&input->reader, bytes + offset, taken, &engine->error);
    }
    return is_done;
}

bool copy_input_end(CopyInput *input)
{
    weir *engine = input->engine;
    if (!copy_reader_finish(&input->reader, &engine->error)) {
        return false;
    }
    input->has_ended = true;
    if (input->reader.has_text_after_marker) {
        engine_notice(engine, "in CSV, a value of \\. needs quotes",
                      "COPY %s: line %llu is \\. and ends the data, so what follows it is ignored",
                      input->reader.subject, (unsigned long long)input->reader.line - 1);
    }
    return true;
}

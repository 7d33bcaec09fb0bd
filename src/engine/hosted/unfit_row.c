/* A row that the host has appended, and that is left out for one of its values. */
#include "engine/hosted/hosted.h"

#include <stdio.h>

#include "format/writer.h"

struct UnfitRow {
    char message[sizeof((Error *)NULL)->message + 128]; /* on the first such value */
    Type types[];                                       /* of the values as they are */
};

bool unfit_row_note(UnfitRow **row, const Input *input, size_t field, Type type, Value *value,
                    Arena *arena)
{
    const InputSchema *schema = &input->schema;
    Error *error = &input->engine->error;
    if (*row == NULL) {
        *row = arena_allocate(arena, sizeof **row + schema->column_count * sizeof(Type));
        if (*row == NULL) {
            return false;
        }
        snprintf((*row)->message, sizeof(*row)->message, "column \"%.100s\": %s",
                 schema->columns[field].name, error->message);
        for (size_t i = 0; i < schema->column_count; i++) {
            (*row)->types[i] = schema->columns[i].type;
        }
    }
    error_clear(error);
    (*row)->types[field] = type.kind == TYPE_UNKNOWN ? type_of(TYPE_TEXT) : type;
    return type_storage((*row)->types[field]) != STORAGE_STRING ||
           string_keep(&value->as.string, arena);
}

static bool write_record(const UnfitRow *row, const Input *input, const Value *values, Buffer *text)
{
    const InputSchema *schema = &input->schema;
    Arena *scratch = &input->engine->scratch;
    const char **names = arena_allocate(scratch, schema->column_count * sizeof *names);
    Vector *columns = arena_allocate(scratch, schema->column_count * sizeof *columns);
    bool is_done = names != NULL && columns != NULL;
    size_t count = 0;
    for (size_t i = 0; is_done && i < schema->column_count; i++) {
        names[count] = schema->columns[i].name;
        is_done = vector_of_constant(&columns[count], row->types[i], &values[i], 1, scratch);
        count += schema->columns[i].computed == NULL;
    }
    if (is_done) {
        write_json_rows(text, names, columns, count, 1);
    }
    return is_done && !text->failed;
}

bool unfit_row_report(const UnfitRow *row, Input *input, const Value *values)
{
    weir *engine = input->engine;
    ArenaMark mark = arena_mark(&engine->scratch);
    Buffer text;
    buffer_init(&text, &engine->memory);
    bool is_done = write_record(row, input, values, &text);
    if (is_done) {
        input->counters.malformed_rows++;
        engine_report_written_row(engine,
                                  (weir_incident){"malformed", input->schema.name,
                                                  .message = row->message,
                                                  .hint = "give a value of the column's type"},
                                  (weir_string){text.bytes, text.length - 1});
    }
    buffer_release(&text);
    arena_rewind(&engine->scratch, mark);
    return is_done && (engine->health == ENGINE_WELL || engine_refuse_input(engine));
}

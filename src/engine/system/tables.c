/* Finding a system relation, and making a table of one. */
#include "engine/system/tables.h"

#include <assert.h>

#include "data/array.h"

static const SystemRelation *const LISTS[] = {
    MONITORING_TABLES, OPERATOR_TABLES, DEFINITION_TABLES, RELATION_TABLES,
    FUNCTION_TABLES,   SESSION_TABLES,  TYPE_TABLES,       CATALOG_VIEWS,
    SERVER_VIEWS,      EMPTY_CATALOGS,  INFORMATION_VIEWS, NULL,
};

const SystemRelation *system_relation_at(size_t position)
{
    for (const SystemRelation *const *list = LISTS; *list != NULL; list++) {
        for (const SystemRelation *relation = *list; relation->name != NULL; relation++) {
            if (position-- == 0) {
                return relation;
            }
        }
    }
    return NULL;
}

const SystemRelation *system_relation_find(const char *name)
{
    Schema wanted = schema_take_prefix(&name);
    wanted = wanted == SCHEMA_PUBLIC ? SCHEMA_CATALOG : wanted;
    for (const SystemRelation *const *list = LISTS; *list != NULL; list++) {
        for (const SystemRelation *relation = *list; relation->name != NULL; relation++) {
            const char *own = relation->name;
            if (schema_take_prefix(&own) == wanted && strcmp(own, name) == 0) {
                return relation;
            }
        }
    }
    return NULL;
}

bool system_table_describe(const SystemRelation *relation, InputSchema *schema, Arena *arena,
                           Error *error)
{
    const AstStatement *statement = system_relation_parse(relation, arena, error);
    size_t count = statement == NULL ? 0 : statement->input.column_count;
    Column *columns = statement == NULL ? NULL : arena_allocate(arena, count * sizeof *columns);
    for (size_t i = 0; columns != NULL && i < count; i++) {
        const AstColumn *column = &statement->input.columns[i];
        columns[i] = (Column){column->name.text, .type = column->type};
    }
    schema->name = relation->name;
    schema->is_table = true;
    schema->time_column = NO_COLUMN;
    schema->columns = columns;
    schema->column_count = columns == NULL ? 0 : count;
    return columns != NULL;
}

bool system_add_row(SystemRows *rows, const Value *values, size_t count)
{
    const InputSchema *schema = &rows->table->schema;
    assert(count == schema->column_count);
    ArenaMark mark = arena_mark(rows->arena);
    Vector *columns = arena_allocate(rows->arena, count * sizeof *columns);
    bool is_done = columns != NULL;
    for (size_t i = 0; is_done && i < count; i++) {
        is_done =
            vector_of_constant(&columns[i], schema->columns[i].type, &values[i], 1, rows->arena);
    }
    is_done =
        is_done && table_store_add(&rows->table->table,
                                   &(Batch){1, columns, count, .weights.all = 1}, rows->arena);
    arena_rewind(rows->arena, mark);
    return is_done;
}

const char *take_text(Buffer *buffer, Arena *arena)
{
    const char *text =
        buffer_text(buffer) == NULL ? NULL : arena_copy_text(arena, buffer->bytes, buffer->length);
    buffer_release(buffer);
    return text;
}

bool make_array(Type type, const Value *elements, size_t count, Arena *arena, Value *array)
{
    Buffer buffer;
    buffer_init(&buffer, arena->memory);
    for (size_t i = 0; i < count; i++) {
        array_append(&buffer, type, &elements[i]);
    }
    size_t length = buffer.length;
    const char *bytes = take_text(&buffer, arena);
    *array = bytes == NULL ? value_null() : value_of_string(bytes, length);
    return bytes != NULL;
}

static bool fill(Input *table, const SystemRelation *relation)
{
    weir *engine = table->engine;
    Arena arena;
    arena_init(&arena, &engine->memory);
    SystemRows rows = {engine, table, &arena, sequencer_read_clock(&engine->sequencer)};
    bool is_done = relation->fill(&rows);
    arena_release(&arena);
    table->schema.estimated_rows = table->table.rows.count;
    return is_done;
}

Input *system_table_create(weir *engine, const SystemRelation *relation)
{
    Input *table = input_create(engine, relation->name);
    if (table == NULL) {
        return NULL;
    }
    /* A look at the engine must not make it stop a view for want of memory. */
    memory_init_child(&table->memory, &engine->memory);
    bool is_done = system_table_describe(relation, &table->schema, &table->arena, &engine->error) &&
                   input_open_whole(table) && (relation->fill == NULL || fill(table, relation)) &&
                   catalog_add_passing_input(&engine->catalog, &table->schema);
    return is_done ? table : NULL;
}

bool system_note_view_columns(Definition *view, AstNames aliases, const BoundQuery *bound)
{
    Column *columns = arena_allocate(&view->arena, bound->visible_count * sizeof *columns);
    if (columns == NULL) {
        return false;
    }
    for (size_t i = 0; i < bound->visible_count; i++) {
        const char *name = i < aliases.count ? aliases.items[i].text : bound->names[i];
        Type type = bound->outputs.items[i]->type;
        columns[i] = (Column){arena_copy_text(&view->arena, name, strlen(name)),
                              .type = type.kind == TYPE_UNKNOWN ? type_of(TYPE_TEXT) : type};
        if (columns[i].name == NULL) {
            return false;
        }
    }
    view->columns = columns;
    view->column_count = bound->visible_count;
    return true;
}
